//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func put(path, content string) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	_, err = io.WriteString(f, content)
	return errors.Join(err, f.Commit())
}

// holds checks a file's content, and the number of files in its folder.
func holds(t *testing.T, path, want string, files int) {
	t.Helper()
	content, err := os.ReadFile(path)
	entries, errDir := os.ReadDir(filepath.Dir(path))
	check(t, err, errDir)
	if string(content) != want || len(entries) != files {
		t.Errorf("got %q among %d files, want %q among %d", content, len(entries), want, files)
	}
}

func TestOldContentStaysUntilCommit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	check(t, put(path, "old"))
	for _, outcome := range []string{"old", "new"} {
		f, err := Create(path)
		check(t, err)
		holds(t, path, "old", 1)
		_, err = io.WriteString(f, "new")
		check(t, err)
		holds(t, path, "old", 2)
		if outcome == "new" {
			check(t, f.Commit())
		}
		f.Abort()
		if f.Commit() == nil {
			t.Error("Commit worked after Abort")
		}
		holds(t, path, outcome, 1)
	}
}

func TestFullDiskLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	var old unix.Rlimit
	check(t, put(path, "old"), unix.Getrlimit(unix.RLIMIT_FSIZE, &old))
	f, err := Create(path)
	check(t, err, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: old.Max}))
	_, err = f.Write(make([]byte, 2<<20))
	check(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &old))
	if err == nil || !strings.Contains(err.Error(), path) || f.Commit() == nil {
		t.Errorf("the write gave %v, and Commit did not fail", err)
	}
	holds(t, path, "old", 1)
}

func TestLinksAndPermissionsAreKept(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	check(t, os.Symlink("target", link))
	if !Same(link, target) || Same(link, filepath.Join(dir, "other")) {
		t.Error("Same does not see where a dangling link leads")
	}
	check(t, put(link, "first"), os.Chmod(target, 0o662), put(link, "second"))
	holds(t, target, "second", 2)
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o662 || !Same(link, target) {
		t.Errorf("%v, %v", info, err)
	}
}

func TestUnwritablePathsAreFoundAtOnce(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(dir+"/locked", nil, 0o444))
	for path, cause := range map[string]string{
		dir: "folder", dir + "/new/": "folder", dir + "/absent/out": "does not exist", dir + "/locked": "read-only", dir + "/locked/out": "not a directory",
	} {
		if _, err := Create(path); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestPipesAndDescriptorsAreWrittenInPlace(t *testing.T) {
	dir := t.TempDir()
	check(t, unix.Mkfifo(dir+"/pipe", 0o600))
	done := make(chan error)
	go func() { done <- put(dir+"/pipe", "through") }()
	holds(t, dir+"/pipe", "through", 1)
	check(t, <-done)

	// As with /dev/stdout when the shell appends to a file.
	log, err := os.Create(dir + "/log")
	check(t, err)
	_, err = log.WriteString("before ")
	check(t, err, put(fmt.Sprintf("/dev/fd/%d", log.Fd()), "after"), log.Close())
	holds(t, dir+"/log", "before after", 2)
}

func TestAKilledProbeIsRemoved(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, probeName), nil, 0o666), put(filepath.Join(dir, "out"), "new"))
	holds(t, filepath.Join(dir, "out"), "new", 1)
}
