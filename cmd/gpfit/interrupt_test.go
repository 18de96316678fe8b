//go:build unix

package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// endless is a query that no test waits for the end of.
const endless = "predict m --grid t=0..9/1e-7"

func withModel(t *testing.T) workspace {
	t.Parallel()
	w := newWorkspace(t)
	w.run("fit --x t --y east --model m", filepath.Join(top, "testdata", "planar.csv"))
	w.write("out.csv", "old")
	return w
}

func (w workspace) names() []string {
	entries, err := os.ReadDir(w.dir)
	w.check(err)
	return each(entries, fs.DirEntry.Name)
}

func (w workspace) wantUntouched() {
	w.Helper()
	if w.read("out.csv") != "old" || !slices.Equal(w.names(), []string{"m", "out.csv"}) {
		w.Errorf("the old output is changed, or a file is left: %v", w.names())
	}
}

// startWriting starts an endless run, and returns once its output is under way.
func (w workspace) startWriting() *exec.Cmd {
	cmd := w.command(endless + " --out out.csv --plot out.png")
	w.check(cmd.Start())
	w.Cleanup(func() { _ = cmd.Process.Kill() })
	for deadline := time.Now().Add(time.Minute); len(w.names()) == 2; time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("no output was started")
		}
	}
	return cmd
}

func TestSignalLeavesTheOldOutput(t *testing.T) {
	w := withModel(t)
	for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		cmd := w.startWriting()
		w.check(cmd.Process.Signal(signal))
		if got := exitStatus(cmd.Wait()); got != want {
			t.Errorf("%v: exit status %d, want %d", signal, got, want)
		}
		w.wantUntouched()
	}
}

func TestKillLeavesTheOldOutput(t *testing.T) {
	w := withModel(t)
	cmd := w.startWriting()
	w.check(cmd.Process.Kill())
	if cmd.Wait() == nil || w.read("out.csv") != "old" {
		t.Error("the old output is gone")
	}
}

func TestClosedPipeFails(t *testing.T) {
	w := withModel(t)
	for _, words := range []string{endless, endless + " --out - --plot out.png", "inspect m", "inspect m --json"} {
		reader, writer, err := os.Pipe()
		w.check(err)
		w.check(reader.Close())
		cmd := w.command(words)
		cmd.Stdout = writer
		if got := exitStatus(cmd.Run()); got != statusFailed {
			t.Errorf("%s: exit status %d", words, got)
		}
		w.check(writer.Close())
	}
	w.wantUntouched()
}

// A limit on the size of files makes writes fail as a full disk does.
func TestFullDiskLeavesTheOldOutput(t *testing.T) {
	w := withModel(t)
	for _, words := range []string{
		"predict m --out out.csv", "predict m --out out.parquet", "predict m --plot out.svg",
		`fit "$0" --x t --y east --model out.csv`,
	} {
		cmd := exec.Command("sh", "-c", "ulimit -f 1; gpfit "+words, filepath.Join(top, "testdata", "planar.csv"))
		var stderr bytes.Buffer
		cmd.Dir, cmd.Stderr = w.dir, &stderr
		if got := exitStatus(cmd.Run()); got != statusFailed || !strings.Contains(stderr.String(), "out.") {
			t.Errorf("%s: exit status %d: %s", words, got, &stderr)
		}
		w.wantUntouched()
	}
}
