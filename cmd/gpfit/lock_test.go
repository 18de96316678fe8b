//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func withSmallModel(t *testing.T) workspace {
	t.Parallel()
	w := newWorkspace(t)
	w.write("d.csv", "x,y\n-1,1\n-2,3\n-3,2\n")
	w.run("fit d.csv --x x --y y --kernel matern32(variance=1,length=2) --noise-var 0.1 --model m")
	w.check(os.Symlink("m", filepath.Join(w.dir, "link")))
	return w
}

// startUntil starts a command, and returns its standard input once it has logged a stage.
func (w workspace) startUntil(words, stage string) (*exec.Cmd, io.WriteCloser) {
	w.Helper()
	cmd := w.command(words + " --verbose")
	stdin, err := cmd.StdinPipe()
	w.check(err)
	log, err := cmd.StderrPipe()
	w.check(err)
	w.check(cmd.Start())
	w.Cleanup(func() { _ = cmd.Process.Kill() })
	for lines := bufio.NewScanner(log); !strings.Contains(lines.Text(), stage); {
		if !lines.Scan() {
			w.Fatalf("%s ended before %q", words, stage)
		}
	}
	return cmd, stdin
}

func TestWritersOfAModelTakeTurns(t *testing.T) {
	w := withSmallModel(t)
	w.write("b.csv", "x,y\n5,5\n")
	for words, rows := range map[string]float64{"update link b.csv --model link": 5, "fit b.csv --x x --y y --model m": 1} {
		w.run("fit d.csv --x x --y y --model m")
		holder, data := w.startUntil("update m - --model m", "reading")
		interrupted, _ := w.startUntil(words, "waiting")
		w.check(interrupted.Process.Signal(syscall.SIGTERM))
		if got := endOf(interrupted.Wait()); got != "signal: terminated" {
			t.Errorf("%s: a wait ended with %s", words, got)
		}
		waiter, _ := w.startUntil(words, "waiting")
		w.near("rows for a reader", w.run("inspect m --json").number("rows"), 3, 0)
		_, err := io.WriteString(data, "x,y\n4,4\n")
		w.check(err)
		w.check(data.Close())
		w.check(holder.Wait())
		w.check(waiter.Wait())
		w.near(words, w.run("inspect m --json").number("rows"), rows, 0)
	}
}

func TestUpdatesSurviveEachOtherAndKills(t *testing.T) {
	w := withSmallModel(t)
	const writers = 8
	updates := 50
	if testing.Short() {
		updates = 5
	}
	inputs := newWorkspace(t)
	for x := range writers*updates + 1 {
		inputs.write(fmt.Sprint(x), fmt.Sprintf("x,y\n%d,1\n", x))
	}
	done := make([]bool, writers*updates)
	var all sync.WaitGroup
	for writer := range writers {
		all.Go(func() {
			random, model, usual := rand.New(rand.NewPCG(1, uint64(writer))), []string{"m", "link"}[writer%2], time.Duration(0)
			for k := range updates {
				x := writer*updates + k
				cmd, started := w.command("update --quiet --model", model, model, filepath.Join(inputs.dir, fmt.Sprint(x))), time.Now()
				var stderr strings.Builder
				cmd.Stderr = &stderr
				if err := cmd.Start(); err != nil {
					t.Error(err)
					return
				}
				doomed := k > 0 && random.IntN(3) == 0
				if doomed {
					time.Sleep(time.Duration(random.Float64() * float64(usual)))
					_ = cmd.Process.Kill() // It may have ended.
				}
				err := cmd.Wait()
				if done[x] = err == nil; !doomed {
					usual = time.Since(started)
				}
				if err != nil && (!doomed || endOf(err) != "signal: killed") {
					t.Errorf("update %d: %v: %s", x, err, &stderr)
				}
				if out, err := w.command("inspect m").CombinedOutput(); err != nil {
					t.Errorf("the model does not open: %s", out)
				}
			}
		})
	}
	all.Wait()

	w.run("update m --model m", filepath.Join(inputs.dir, fmt.Sprint(len(done))))
	if names := w.names(); !slices.Equal(names, []string{"d.csv", "link", "m"}) {
		t.Errorf("files are left: %v", names)
	}
	w.run("inspect m --coefficients z.csv")
	held, killed := w.columns("z.csv")["x"], 0
	for x, ok := range done {
		if !ok {
			killed++
		} else if !slices.Contains(held, float64(x)) {
			t.Errorf("the row of update %d is lost", x)
		}
	}
	if t.Logf("%d of %d updates were killed, and the model has %d rows", killed, len(done), len(held)); killed == 0 {
		t.Error("no kill came in time")
	}
}
