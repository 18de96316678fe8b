package atomicfile

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// acquire opens the file of that name, which it makes if need be, and shares it with nobody.
// It fails with errBusy rather than wait.
func acquire(name string) (*os.File, error) {
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateFile(wide, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, windows.FILE_ATTRIBUTE_NORMAL, 0)
	switch {
	// Access is denied to a file that is being removed.
	case errors.Is(err, windows.ERROR_SHARING_VIOLATION), errors.Is(err, windows.ERROR_ACCESS_DENIED):
		return nil, errBusy
	case err != nil:
		return nil, err
	}
	return os.NewFile(uintptr(handle), name), nil
}

// release closes the file first, since an open one cannot be removed. Nor can it if the next holder has it by then.
func release(file *os.File) { _, _ = file.Close(), os.Remove(file.Name()) }

func requireReplaceable(string) error { return nil }
