package memory

import "golang.org/x/sys/unix"

func total() int64 {
	bytes, _ := unix.SysctlUint64("hw.memsize") // zero on failure
	return int64(bytes)
}
