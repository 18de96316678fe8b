// Package atomicfile writes a file so that its path holds either the old content or all of the new.
package atomicfile

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gpfit/gpfit/internal/base/message"
)

// The parts of a temporary file's name.
const (
	hiddenPrefix    = ".gpfit-"
	randomLength    = 12
	temporarySuffix = ".tmp"
	probeName       = hiddenPrefix + "probe" + temporarySuffix
)

// writebackBytes is about the most that is left for Commit to sync: some milliseconds of a disk.
const writebackBytes = 16 << 20

// File is an output under way. It is not safe for concurrent use.
type File struct {
	path     string // as given, for messages
	target   string // with links followed
	inPlace  bool   // a pipe, device or open descriptor, which a rename cannot replace
	file     *os.File
	unsynced int   // bytes since the last startWriteback
	lock     *lock // nil unless Lock has been called
	err      error // the first failure, or fs.ErrClosed
}

// Create checks that path can be written. Nothing stays on disk before the first Write, so a
// process that is killed while it computes leaves nothing behind. Call Commit or Abort when done.
func Create(path string) (*File, error) {
	f := &File{path: path}
	if err := f.resolve(); err != nil {
		return nil, f.fail(err)
	}
	if !f.inPlace {
		if err := requireReplaceable(f.target); err != nil {
			return nil, f.fail(err)
		}
		if err := f.probe(); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// probe makes and removes an empty file. Its name is fixed, so the next probe removes one that a kill left.
func (f *File) probe() error {
	name := filepath.Join(filepath.Dir(f.target), probeName)
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		_ = file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		// Windows also refuses a name that another process is removing, so a name of its own has the last word.
		defer f.discard()
		return f.open()
	}
	_ = os.Remove(name) // Another probe may have done so.
	return nil
}

// WriteLocked replaces path with what write produces, unless that fails. write runs under [File.Lock].
func WriteLocked(ctx context.Context, path string, progress func(string, float64), write func(io.Writer) error) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Abort()
	if err := f.Lock(ctx, progress); err != nil {
		return err
	}
	if err := write(f); err != nil {
		return err
	}
	return f.Commit()
}

// Same reports whether two paths name one regular file, or would once it is written.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil && (!infoA.Mode().IsRegular() || os.SameFile(infoA, infoB)) {
		return infoA.Mode().IsRegular()
	}
	// The names decide, since another writer may have replaced the file between the two looks.
	fa, fb := File{path: a}, File{path: b}
	return fa.resolve() == nil && fb.resolve() == nil && fa.target == fb.target
}

// InPlace reports whether the path is a pipe, device or open descriptor. Writes to those may block, and cannot be undone.
func (f *File) InPlace() bool { return f.inPlace }

// resolve follows links one at a time, since the last may dangle or be a descriptor like /dev/stdout.
func (f *File) resolve() error {
	info, err := os.Stat(f.path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err == nil && info.IsDir(), f.path == "", os.IsPathSeparator(f.path[len(f.path)-1]):
		return errors.New("it is a folder")
	case err == nil && !info.Mode().IsRegular():
		f.target, f.inPlace = f.path, true
		return nil
	case err == nil && info.Mode().Perm()&0o222 == 0:
		return errors.New("it is read-only")
	}
	for next := f.path; ; {
		dir, name := filepath.Split(next)
		if dir, err = filepath.EvalSymlinks(dir + "."); err != nil {
			return errors.New("its folder does not exist")
		}
		if dir, err = filepath.Abs(dir); err != nil {
			return err
		}
		f.target = filepath.Join(dir, name)
		f.inPlace = dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/")
		if next, err = os.Readlink(f.target); err != nil || f.inPlace {
			return nil
		}
		if !filepath.IsAbs(next) {
			next = dir + string(filepath.Separator) + next
		}
	}
}

func (f *File) open() (err error) {
	if f.err != nil || f.file != nil {
		return f.err
	}
	if f.inPlace {
		f.file, err = os.OpenFile(f.target, os.O_WRONLY|os.O_APPEND, 0)
		return f.fail(err)
	}
	old, statErr := os.Stat(f.target)
	mode := fs.FileMode(0o666)
	if statErr == nil {
		mode = old.Mode().Perm()
	}
	stem := filepath.Join(filepath.Dir(f.target), hiddenPrefix)
	if f.lock != nil {
		stem = f.lock.stem
	}
	f.file, err = os.OpenFile(stem+rand.Text()[:randomLength]+temporarySuffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil && statErr == nil {
		_ = f.file.Chmod(mode) // undoes the umask, on file systems that have modes
	}
	return f.fail(err)
}

// fail records err under the path that the user knows, so that a later Commit fails too.
func (f *File) fail(err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	f.err = message.Errorf("cannot-write", "cannot write %s: %w", f.path, err)
	return f.err
}

// Write appends to the new content.
func (f *File) Write(p []byte) (int, error) {
	if err := f.open(); err != nil {
		return 0, err
	}
	n, err := f.file.Write(p)
	if f.unsynced += n; f.unsynced >= writebackBytes && !f.inPlace {
		f.unsynced = 0
		startWriteback(f.file)
	}
	return n, f.fail(err)
}

// Commit syncs the new content and puts it in place. It fails if any Write did.
func (f *File) Commit() error {
	defer f.Abort()
	if err := f.open(); err != nil {
		return err
	}
	if f.inPlace {
		return f.fail(f.file.Close())
	}
	if err := f.file.Sync(); err != nil {
		return f.fail(err)
	}
	if err := f.file.Close(); err != nil {
		return f.fail(err)
	}
	if f.lock != nil {
		if err := f.lock.requireUnchanged(f.target); err != nil {
			return f.fail(err)
		}
	}
	if err := os.Rename(f.file.Name(), f.target); err != nil {
		return f.fail(err)
	}
	f.file = nil
	// Not every system can sync a folder, and either name holds a whole file.
	if dir, err := os.Open(filepath.Dir(f.target)); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return nil
}

// Abort drops the new content, and any lock. It does nothing after Commit, so it can be deferred.
func (f *File) Abort() {
	f.discard()
	f.unlock()
	if f.err == nil {
		_ = f.fail(fs.ErrClosed)
	}
}

func (f *File) discard() {
	if f.file == nil {
		return
	}
	_ = f.file.Close()
	if !f.inPlace {
		_ = os.Remove(f.file.Name())
	}
	f.file = nil
}
