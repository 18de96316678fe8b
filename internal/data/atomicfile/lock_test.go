//go:build unix

package atomicfile

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

func locked(t *testing.T, path, content string) *File {
	t.Helper()
	f, err := Create(path)
	check(t, err)
	t.Cleanup(f.Abort)
	check(t, f.Lock(t.Context(), func(string, float64) { t.Fatal("the lock is not free") }))
	_, err = io.WriteString(f, content)
	check(t, err)
	return f
}

func TestLockedIncrementsAreAllKept(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, strings.Repeat("é", 127)), filepath.Join(t.TempDir(), "link")
	check(t, os.Symlink(target, link))
	var all errgroup.Group
	for i := range 40 {
		path := []string{target, link}[i%2]
		all.Go(func() error {
			return WriteLocked(t.Context(), path, nil, func(w io.Writer) error {
				old, _ := os.ReadFile(path)
				n, _ := strconv.Atoi(string(old))
				_, err := io.WriteString(w, strconv.Itoa(n+1))
				return err
			})
		})
	}
	check(t, all.Wait())
	holds(t, target, "40", 1)
}

func TestWaitingEndsWithTheContext(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	holder := locked(t, path, "first")
	ctx, cancel := context.WithCancel(t.Context())
	if err := WriteLocked(ctx, path, func(string, float64) { cancel() }, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	check(t, holder.Commit())
	holds(t, path, "first", 1)
}

func TestOnlyAKilledHoldersFilesAreRemoved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	killed, neighbour := locked(t, path, "part"), locked(t, path+".2", "other")
	check(t, killed.file.Close(), killed.lock.file.Close()) // which is all that the system does
	check(t, locked(t, path, "whole").Commit(), neighbour.Commit())
	holds(t, path, "whole", 2)
}

func TestAChangeWithoutTheLockIsKept(t *testing.T) {
	for name, change := range map[string]func(path string) error{
		"renamed over": func(path string) error { return put(path, "theirs") },
		"copied over":  func(path string) error { return os.WriteFile(path, []byte("theirs"), 0o666) },
	} {
		path := filepath.Join(t.TempDir(), "out")
		check(t, put(path, "old"))
		f := locked(t, path, "ours")
		check(t, change(path))
		if err := f.Commit(); err == nil || !strings.Contains(err.Error(), "changed it meanwhile") {
			t.Errorf("%s: %v", name, err)
		}
		holds(t, path, "theirs", 1)
	}
}

func TestMountPointsAreFound(t *testing.T) {
	const mounts = "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n" + `30 21 8:1 /a.csv /my\040data/o.csv rw - ext4 /dev/sda1 rw` + "\n"
	for path, want := range map[string]bool{"/my data/o.csv": true, "/a.csv": false, "/my data/o": false} {
		if isMountPoint(path, mounts) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

// An update that took its own model for another file would read it without the lock, and lose others' rows.
func TestAFileIsItselfWhileItIsReplaced(t *testing.T) {
	dir := t.TempDir()
	path, link, next := filepath.Join(dir, "out"), filepath.Join(dir, "link"), filepath.Join(dir, "next")
	check(t, put(path, "old"), os.Symlink(path, link))
	ctx, stop := context.WithCancel(t.Context())
	var writer errgroup.Group
	writer.Go(func() (err error) {
		for err == nil && ctx.Err() == nil {
			err = errors.Join(os.WriteFile(next, nil, 0o666), os.Rename(next, path))
		}
		return err
	})
	mistaken := 0
	for range 10000 {
		if !Same(path, path) || !Same(path, link) {
			mistaken++
		}
	}
	stop()
	if check(t, writer.Wait()); mistaken > 0 {
		t.Errorf("it was taken for another file %d times", mistaken)
	}
}
