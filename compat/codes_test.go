package compat_test

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	fitXY    = " --x x --y y --kernel 'rbf(variance=1, length=1)' --noise-var 0.1"
	fitThree = "fit three.csv" + fitXY + " --model m"
)

// series has y at x = 0, 1, ….
func series(rows int, y func(x float64) float64) string {
	var text strings.Builder
	text.WriteString("x,y")
	for x := range rows {
		fmt.Fprintf(&text, " / %d,%.4f", x, y(float64(x)))
	}
	return text.String()
}

// scatter is noise of sd 0.7 that is the same on every run.
func scatter(x float64) float64 { return math.Sin(1e3 * x * x) }

// signals are inputs that call for a warning or an exit status however a fit is found. The table is in.csv,
// and the last of the commands is judged.
var signals = []struct {
	code     string
	status   int
	table    string
	commands []string
}{
	{"ignored-files", 0, "", []string{"fit folder" + fitXY}},
	{"open-stream", 0, "", []string{"fit open.arrows" + fitXY}},
	{"short-year", 0, "x,y / 13/01/20,1 / 14/01/20,3 / 15/01/20,2", []string{"fit in.csv --date-order dmy" + fitXY}},
	{"stray-text", 0, strings.Replace(series(300, scatter), " / 7,", " / seven,", 1), []string{"fit in.csv --x x --y y" + fixedLabel}},
	{"not-utf8", 0, "x,note / 1,caf\xe9", []string{fitThree, "predict m --at in.csv"}},
	{"skipped-rows", 0, "x,y / 1,1 / ,3 / 3,2", []string{"fit in.csv" + fitXY}},
	{"missing-cells", 0, "x,y,z / 1,1,2 / 2,3, / 3,2,1", []string{"fit in.csv --x x --y y,z" + fixedCurve}},
	{"bad-rows", 0, "x,y,s / 1,1,1 / 2,3,-1 / 3,2,1", []string{"fit in.csv --y-sd s --skip-bad-rows" + fitXY}},
	{"dropped-term", 0, "", []string{fitThree + " --step x=10"}},
	{"constant-output", 0, "x,y / 1,2 / 2,2 / 3,2", []string{"fit in.csv --x x --y y"}},
	{"jitter", 0, "x,y / 1,1 / 1,1 / 3,2", []string{"fit in.csv --x x --y y --kernel 'rbf(variance=1, length=1)' --noise-var 0"}},
	{"conflicting-rows", 0, "x,y / 1,1 / 1,2 / 3,2", []string{"fit in.csv --x x --y y --kernel 'rbf(variance=1, length=1)' --noise-var 0"}},
	{"extreme-value", 0, series(60, scatter) + " / 60,-9999", []string{"fit in.csv --x x --y y"}},
	{"poor-fit", 0, series(60, scatter), []string{"fit in.csv --x x --y y --kernel 'rbf(variance=0.001, length~10[9:11])' --noise-var 1e-4"}},
	{"stale-parameters", 0, series(60, math.Sin), []string{"fit three.csv --x x --y y --model m", "update m in.csv --on-duplicate keep --model m"}},
	{"at-bound", 0, series(60, func(x float64) float64 { return math.Sin(x/15) + 0.05*scatter(x) }),
		[]string{"fit in.csv --x x --y y --kernel 'rbf(length~2[1:3])'"}},
	{"all-noise", 0, series(60, func(x float64) float64 { return math.Cos(math.Pi * x) }),
		[]string{"fit in.csv --x x --y y --kernel 'rbf(length~10[5:20])'"}},
	{"not-converged", 0, "", []string{"learn testdata/rings.csv --x x,y --y class --lambda 0.001 --kernel 'rbf(length=1)' --max-iterations 1"}},
	{"lambda-at-bound", 0, series(40, func(x float64) float64 { return 2 * x }), []string{"learn in.csv --x x --y y --features linear"}},
	{"no-intercept", 0, "x,y,d / 1,1,x / 2,3,x / 3,2,x", []string{"learn in.csv --x x --y y --derivative-column d --lambda 0.1 --kernel 'rbf(length=1)'"}},
	{"far-query", 0, series(30, math.Sin), []string{"fit in.csv --x x --y y --model m", "predict m --grid x=1e6"}},
	{"no-query-errors", 0, "x,y,s / 1,1,1 / 2,3,1 / 3,2,1", []string{"fit in.csv --y-sd s --model m" + fitXY, "predict m --at three.csv"}},
	{"no-query-labels", 0, "", []string{"fit mixed.csv --x x --y y --noise-by k --model m", "predict m --at three.csv"}},
	{"unseen-label", 0, "k / new", []string{"fit mixed.csv --x k --y y --model m" + fixedLabel, "predict m --at in.csv"}},
	{"skipped-queries", 0, "x,z / 1,1 / ,2", []string{fitThree, "predict m --at in.csv"}},
	{"iterative-coefficients", 0, "", []string{"fit large.csv --x a,b --y u --solver vecchia --model m" + fixedMap, "inspect m --coefficients z.csv"}},
	{"unused-query", 0, "", []string{fitThree + " --grid x=1"}},
	{"failed-group", 3, "k,x,y / a,1,1 / a,2,3 / b,1,inf", []string{"fit in.csv --by k" + fitXY}},
	{"unchecked-group", 3, "k,x,y / a,1,1 / a,2,3 / a,3,2 / b,1,1", []string{"fit in.csv --by k --model m" + fitXY, "check m --holdout last:1"}},

	{"", 1, "", []string{"fit absent.csv" + fitXY}},
	{"", 1, "", []string{"fit three.csv --x x --y absent"}},
	{"", 1, "x,y / 1,1 / 2,high / 3,2", []string{"fit in.csv" + fitXY}},
	{"", 1, "x,y / 1,1 / 2,inf / 3,2", []string{"fit in.csv" + fitXY}},
	{"", 1, "x,y / 1,-1 / 2,1 / 3,2", []string{"fit in.csv --log" + fitXY}},
	{"", 1, "", []string{"fit large.csv --x a,b --y u --solver dense --max-memory 5MB" + fixedMap}},
	{"", 1, "", []string{"predict three.csv"}},
	{"", 1, "z / 1", []string{fitThree, "predict m --at in.csv"}},
	{"", 1, "", []string{fitThree, "update m three.csv --model m"}},
	{"", 1, "k,x / 9,1", []string{"fit keys.csv --by k --model m" + fitXY, "predict m --at in.csv"}},
	{"", 2, "", []string{"fit three.csv --x x"}},
	{"", 2, "", []string{fitThree + " --no-such-flag"}},
	{"", 2, "", []string{"fit three.csv --x x --y y --kernel 'rbf('"}},
	{"", 2, "", []string{"fit three.csv --x x --y y --noise-var -1"}},
	{"", 2, "", []string{"fit three.csv --x x --y y --solver none"}},
	{"", 2, "", []string{fitThree, "predict m --level 2"}},
	{"", 2, "", []string{fitThree, "predict m --json"}},
	{"", 2, "", []string{fitThree, "sample m"}},
	{"", 2, "", []string{"learn three.csv --x x --y y --penalty l1 --kernel rbf"}},
}

func TestWarningCodesAndExitStatusesStay(t *testing.T) {
	eachRelease(t, func(t *testing.T, p pair) {
		tables := inputs(t, p)
		for _, s := range signals {
			t.Run(fmt.Sprint(s.code, "/", s.status), func(t *testing.T) {
				t.Parallel()
				var outcomes []outcome
				last := len(s.commands) - 1
				for _, version := range []tree{p.released, p.today} {
					d := newDesk(t, version.binary, tables...)
					write(t, filepath.Join(d.dir, "in.csv"), lines(s.table))
					for _, args := range s.commands[:last] {
						d.succeed(args)
					}
					o := d.run(forPrograms(s.commands[last]))
					if o.status != s.status || s.code != "" && !slices.Contains(o.codes(), s.code) {
						t.Fatalf("%s: %s ended with %d:\n%s", version.name, s.commands[last], o.status, o.stderr)
					}
					outcomes = append(outcomes, o)
				}
				was, is := outcomes[0], outcomes[1]
				report(t, s.commands[last], outcomeDifferences(was, is, sameShape))
				report(t, s.commands[last], differences("the log", was.logged(s.code), is.logged(s.code), sameShape))
			})
		}
	})
}

// logged is the line of the warning with that code, or of the error if there is no code.
func (o outcome) logged(code string) any {
	for _, entry := range o.log {
		if entry["code"] == code || code == "" && entry["level"] == "error" {
			return entry
		}
	}
	return nil
}

// A shell reports 128 plus the signal, whether a program exits with that or dies of the signal.
func TestSignalsKeepTheirExitStatuses(t *testing.T) {
	eachRelease(t, func(t *testing.T, p pair) {
		for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
			d := newDesk(t, p.today.binary, inputs(t, p)...)
			d.succeed(fitThree)
			cmd := exec.CommandContext(t.Context(), d.binary, "predict", "m", "--grid", "x=0..9/1e-7", "--out", "o.csv")
			cmd.Dir = d.dir
			check(t, cmd.Start())
			for deadline := time.Now().Add(time.Minute); len(d.files()) == 1 && time.Now().Before(deadline); {
				time.Sleep(5 * time.Millisecond)
			}
			check(t, cmd.Process.Signal(signal))
			err := cmd.Wait()
			status := cmd.ProcessState.Sys().(syscall.WaitStatus)
			if status.ExitStatus() != want && 128+int(status.Signal()) != want {
				t.Errorf("%v ends the command with %v, not with %d", signal, err, want)
			}
		}
	})
}
