//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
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

// startWriting starts an endless run, and returns once its output is under way. A wrapper, such as nohup, may run it.
func (w workspace) startWriting(wrapper ...string) *exec.Cmd {
	words := append(wrapper, strings.Fields("gpfit "+endless+" --out out.csv --plot out.png")...)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = w.dir
	w.check(cmd.Start())
	w.Cleanup(func() { _ = cmd.Process.Kill() })
	for deadline := time.Now().Add(time.Minute); len(w.names()) == 2; time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("no output was started")
		}
	}
	return cmd
}

// endOf tells an exit from a death by a signal.
func endOf(err error) string { return fmt.Sprint(err) }

func TestSignalLeavesTheOldOutputAndEndsTheProcess(t *testing.T) {
	w := withModel(t)
	// A child inherits a signal that is ignored, but not one that is caught.
	caught := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		signal.Notify(caught, s)
		cmd := w.startWriting()
		signal.Stop(caught)
		w.check(cmd.Process.Signal(s))
		if got := endOf(cmd.Wait()); got != "signal: "+s.String() {
			t.Errorf("%v: %s", s, got)
		}
		w.wantUntouched()
	}
}

// A shell's background jobs start with SIGINT ignored, and nohup adds SIGHUP.
func TestSignalsThatWereIgnored(t *testing.T) {
	w := withModel(t)
	cmd := w.startWriting("sh", "-c", `trap "" HUP INT; exec "$@"`, "sh")
	w.check(cmd.Process.Signal(syscall.SIGHUP))
	w.check(cmd.Process.Signal(syscall.SIGINT))
	if got := endOf(cmd.Wait()); got != "exit status 130" {
		t.Error(got)
	}
	w.wantUntouched()
}

func TestSignalEndsAWriteToAFullPipe(t *testing.T) {
	w := withModel(t)
	w.check(syscall.Mkfifo(filepath.Join(w.dir, "pipe.csv"), 0o600))
	cmd := w.command(endless + " --out pipe.csv")
	w.check(cmd.Start())
	pipe, err := os.Open(filepath.Join(w.dir, "pipe.csv"))
	w.check(err)
	defer func() { w.check(pipe.Close()) }()
	_, err = pipe.Read(make([]byte, 1))
	w.check(err)
	w.check(cmd.Process.Signal(syscall.SIGTERM))
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	if got := endOf(cmd.Wait()); got != "signal: terminated" {
		t.Error(got)
	}
}

func TestMountedOutputIsRefusedAtTheStart(t *testing.T) {
	w := withModel(t)
	mounted := func(words string) ([]byte, error) {
		cmd := exec.Command("unshare", "-rm", "sh", "-c", "mount --bind out.csv out.csv && "+words)
		cmd.Dir = w.dir
		return cmd.CombinedOutput()
	}
	if out, err := mounted("true"); err != nil {
		t.Skipf("cannot mount: %v %s", err, out)
	}
	// The model is not even looked for.
	if out, err := mounted("gpfit predict absent --out out.csv"); exitStatus(err) != statusFailed || !bytes.Contains(out, []byte("mount its folder")) {
		t.Errorf("%v: %s", err, out)
	}
	w.wantUntouched()
}

func TestKillLeavesTheOldOutput(t *testing.T) {
	w := withModel(t)
	cmd := w.startWriting()
	w.check(cmd.Process.Kill())
	if cmd.Wait() == nil || w.read("out.csv") != "old" {
		t.Error("the old output is gone")
	}
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	w := withModel(t)
	links := t.TempDir()
	for _, name := range []string{"o.parquet", "o.arrow", "o.csv", "o.png"} {
		w.check(os.Symlink("/dev/stdout", filepath.Join(links, name)))
	}
	for _, words := range []string{
		endless, endless + " --out - --plot out.png", "inspect m", "inspect m --json",
		"predict m --out @/o.parquet", "predict m --out @/o.arrow", "predict m --out @/o.csv", "predict m --plot @/o.png",
		"fit --x t --y east --model - " + filepath.Join(top, "testdata", "planar.csv"),
	} {
		reader, writer, err := os.Pipe()
		w.check(err)
		w.check(reader.Close())
		cmd := w.command(strings.ReplaceAll(words, "@", links))
		var stderr bytes.Buffer
		cmd.Stdout, cmd.Stderr = writer, &stderr
		if got := exitStatus(cmd.Run()); got != 141 || strings.Contains(stderr.String(), "error") {
			t.Errorf("%s: exit status %d: %s", words, got, &stderr)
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
