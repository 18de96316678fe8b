//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// acquire locks the file of that name, which it makes if need be. It fails with errBusy rather than wait,
// and returns no file if the file system has no locks.
func acquire(name string) (*os.File, error) {
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		_ = file.Chmod(0o666) // for other users of the folder, whatever the umask
	} else if errors.Is(err, fs.ErrExist) {
		file, err = os.OpenFile(name, os.O_RDWR|unix.O_NOFOLLOW, 0)
		if errors.Is(err, fs.ErrPermission) { // Its mode is not set yet, and only NFS needs it open for writing.
			file, err = os.OpenFile(name, os.O_RDONLY|unix.O_NOFOLLOW, 0)
		}
		if errors.Is(err, fs.ErrNotExist) { // Its holder has just removed it.
			return nil, errBusy
		}
	}
	if err != nil {
		return nil, err
	}
	switch err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); {
	case err == nil && isNamed(file):
		return file, nil
	case err == nil, errors.Is(err, unix.EWOULDBLOCK), errors.Is(err, unix.EINTR):
		_ = file.Close()
		return nil, errBusy
	}
	release(file)
	return nil, nil
}

// isNamed reports whether an open file still has its name, which the last holder removes.
func isNamed(file *os.File) bool {
	open, errOpen := file.Stat()
	named, errNamed := os.Lstat(file.Name())
	return errOpen == nil && errNamed == nil && os.SameFile(open, named)
}

// release removes the name first, so that whoever locks this file next sees that it is out of use.
func release(file *os.File) { _, _ = os.Remove(file.Name()), file.Close() }

// requireReplaceable foresees the refusals that only the final rename would meet.
func requireReplaceable(target string) error {
	old, errOld := os.Stat(target)
	dir, errDir := os.Stat(filepath.Dir(target))
	if errOld != nil || errDir != nil {
		return nil
	}
	if mounts, _ := os.ReadFile("/proc/self/mountinfo"); isMountPoint(target, string(mounts)) {
		return errors.New("it is mounted as a single file, so it cannot be replaced whole; mount its folder, or choose another name")
	}
	mayReplace := []uint32{0, old.Sys().(*syscall.Stat_t).Uid, dir.Sys().(*syscall.Stat_t).Uid}
	if dir.Mode()&fs.ModeSticky != 0 && !slices.Contains(mayReplace, uint32(os.Geteuid())) {
		return errors.New("it is another user's, in a folder where only its owner may replace it")
	}
	return nil
}

var mountEscapes = strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`)

// isMountPoint looks in the fifth field of Linux's table of mounts.
func isMountPoint(path, mounts string) bool {
	path = mountEscapes.Replace(path)
	for line := range strings.Lines(mounts) {
		if fields := strings.SplitN(line, " ", 6); len(fields) == 6 && fields[4] == path {
			return true
		}
	}
	return false
}
