package atomicfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// lockPoll is how often a waiter tries again. A blocking lock could not be interrupted.
	lockPoll = 10 * time.Millisecond
	// maxStem leaves room within the 255 bytes of a name. Targets that agree so far share a lock.
	maxStem = 200
)

var errBusy = errors.New("the lock is held")

// lock is the system's lock on a file beside the target, so it ends with its process. It is not on
// the target, which may not exist, is replaced by the rename, and on some systems could then not be read.
type lock struct {
	// file is nil on a file system that has no locks.
	file *os.File
	// stem starts the names of the lock's file and of its holders' temporary files.
	stem string
	// found is the target when the lock was taken, or nil if there was none.
	found fs.FileInfo
}

// Lock keeps other callers of Lock from the path until Commit or Abort. Call it before the first Write,
// and before reading content that the new content depends on. A wait is reported to progress, which may be nil.
func (f *File) Lock(ctx context.Context, progress func(stage string, fraction float64)) error {
	for f.err == nil && f.lock == nil && !f.inPlace {
		if err := f.tryLock(); !errors.Is(err, errBusy) {
			return f.fail(err)
		}
		if progress != nil {
			progress("waiting for another writer of "+f.path, 0)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockPoll):
		}
	}
	return f.err
}

func (f *File) tryLock() error {
	// A link may lead elsewhere by now.
	now := File{path: f.path}
	if err := now.resolve(); err != nil {
		return err
	}
	f.target = now.target
	dir, name := filepath.Split(f.target)
	l := &lock{stem: dir + hiddenPrefix + strings.ToValidUTF8(name[:min(len(name), maxStem)], "") + "."}
	var err error
	if l.file, err = acquire(l.stem + "lock"); err != nil {
		return err
	}
	if l.file != nil {
		// A holder gives the file a byte, and removes it when it is done, so one that has a byte was a killed holder's.
		if info, err := l.file.Stat(); err == nil && info.Size() > 0 {
			l.removeLeftovers()
		}
		_ = l.file.Truncate(1) // If that fails, only a leftover may stay.
	}
	l.found, _ = os.Stat(f.target)
	f.lock = l
	return nil
}

// removeLeftovers deletes what a holder was writing when it was killed.
func (l *lock) removeLeftovers() {
	dir, stem := filepath.Split(l.stem)
	entries, _ := os.ReadDir(dir) // A leftover that stays does no harm.
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), stem)
		if random, temporary := strings.CutSuffix(rest, temporarySuffix); ours && temporary && len(random) == randomLength {
			_ = os.Remove(dir + entry.Name())
		}
	}
}

// requireUnchanged notices a writer that the lock did not stop, such as cp.
func (l *lock) requireUnchanged(target string) error {
	now, _ := os.Stat(target)
	if now == nil || l.found != nil && os.SameFile(now, l.found) && now.Size() == l.found.Size() && now.ModTime().Equal(l.found.ModTime()) {
		return nil
	}
	return errors.New("another program changed it meanwhile, and that change was kept; try again")
}

func (f *File) unlock() {
	if f.lock != nil && f.lock.file != nil {
		release(f.lock.file)
	}
	f.lock = nil
}
