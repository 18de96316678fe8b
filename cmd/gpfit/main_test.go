package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// top is the top of the module.
var top, _ = filepath.Abs(filepath.Join("..", ".."))

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"gpfit": main})
}

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("DATA", filepath.Join(top, "testdata"))
			env.Setenv("GPFIT_CPU", os.Getenv("GPFIT_CPU"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": statusCommand, "near": nearCommand},
	})
}

// statusCommand is "status N ARGS…", which runs gpfit and wants the exit status N, with no stack trace.
func statusCommand(ts *testscript.TestScript, _ bool, args []string) {
	if got := strconv.Itoa(exitStatus(ts.Exec("gpfit", args[1:]...))); got != args[0] {
		ts.Fatalf("exit status %s, want %s", got, args[0])
	}
	if text := ts.ReadFile("stderr"); strings.Contains(text, "goroutine ") || strings.Contains(text, "in gpfit itself") {
		ts.Fatalf("it crashed")
	}
}

// nearCommand is "near PATH WANT TOLERANCE", for a number in the JSON on standard output.
func nearCommand(ts *testscript.TestScript, _ bool, args []string) {
	want, errWant := strconv.ParseFloat(args[1], 64)
	tolerance, errTolerance := strconv.ParseFloat(args[2], 64)
	ts.Check(errors.Join(errWant, errTolerance))
	if got := object(ts.ReadFile("stdout")).number(args[0]); !(math.Abs(got-want) <= tolerance) {
		ts.Fatalf("%s = %v, want %v ± %v", args[0], got, want, tolerance)
	}
}

func exitStatus(err error) int {
	var exit *exec.ExitError
	switch {
	case err == nil:
		return 0
	case errors.As(err, &exit):
		return exit.ExitCode()
	}
	return -1
}

// object is the text of a JSON object.
type object string

// number follows a path such as trend/0/sd or trend/term=date/sd. It is NaN if no number is there.
func (o object) number(path string) float64 {
	var value any
	if err := json.Unmarshal([]byte(o), &value); err != nil {
		return math.NaN()
	}
	for key := range strings.SplitSeq(path, "/") {
		fields, _ := value.(map[string]any)
		list, _ := value.([]any)
		value = fields[key]
		for i, item := range slices.Backward(list) {
			field, want, _ := strings.Cut(key, "=")
			if fields, _ := item.(map[string]any); key == strconv.Itoa(i) || fields[field] == want {
				value = item
			}
		}
	}
	if v, ok := value.(float64); ok {
		return v
	}
	return math.NaN()
}

// workspace is a folder in which a test runs the command.
type workspace struct {
	*testing.T
	dir string
}

func newWorkspace(t *testing.T) workspace { return workspace{t, t.TempDir()} }

func (w workspace) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// command takes words with spaces between them, and then further arguments as they are.
func (w workspace) command(words string, more ...string) *exec.Cmd {
	cmd := exec.Command("gpfit", append(strings.Fields(words), more...)...)
	cmd.Dir = w.dir
	return cmd
}

// run wants the command to succeed, and returns its standard output.
func (w workspace) run(words string, more ...string) object {
	w.Helper()
	cmd := w.command(words, more...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		w.Fatalf("%v: %v\n%s", cmd.Args, err, &stderr)
	}
	return object(out)
}

func (w workspace) write(name, text string) {
	w.Helper()
	w.check(os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o644))
}

func (w workspace) read(path string) string {
	w.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.dir, path)
	}
	text, err := os.ReadFile(path)
	w.check(err)
	return string(text)
}

// columns reads a CSV file's numbers by name. The name "" has all cells, row by row.
func (w workspace) columns(path string) map[string][]float64 {
	w.Helper()
	records, err := csv.NewReader(strings.NewReader(w.read(path))).ReadAll()
	w.check(err)
	columns := map[string][]float64{}
	for _, record := range records[1:] {
		for j, cell := range record {
			v, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				v = math.NaN()
			}
			columns[records[0][j]], columns[""] = append(columns[records[0][j]], v), append(columns[""], v)
		}
	}
	return columns
}

func (w workspace) near(what string, got, want, tolerance float64) {
	w.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		w.Errorf("%s = %.12g, want %.12g ± %g", what, got, want, tolerance)
	}
}

func (w workspace) allNear(what string, got, want []float64, tolerance float64) {
	w.Helper()
	if len(got) != len(want) || len(want) == 0 {
		w.Fatalf("%s has %d values, want %d", what, len(got), len(want))
	}
	for i := 0; i < len(want) && !w.Failed(); i++ {
		w.near(what+" "+strconv.Itoa(i), got[i], want[i], tolerance)
	}
}

func each[T, U any](list []T, f func(T) U) (out []U) {
	for _, v := range list {
		out = append(out, f(v))
	}
	return out
}
