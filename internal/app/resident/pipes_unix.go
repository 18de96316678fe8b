//go:build unix

package resident

import (
	"cmp"
	"os"

	"golang.org/x/sys/unix"
)

// Pipes takes standard input and output for the server alone, so that no path such as /dev/stdout reaches them.
func Pipes() (in, out *os.File, err error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = null.Close() }() // Nothing was written to it.
	take := func(standard int) (*os.File, error) {
		own, err := unix.Dup(standard)
		if err == nil {
			// A goroutine that waits in a system call keeps a processor from the work for up to 10 ms.
			err = cmp.Or(unix.SetNonblock(own, true), unix.Dup2(int(null.Fd()), standard))
		}
		return os.NewFile(uintptr(own), "the client's pipe"), err
	}
	in, errIn := take(unix.Stdin)
	out, errOut := take(unix.Stdout)
	return in, out, cmp.Or(errIn, errOut)
}
