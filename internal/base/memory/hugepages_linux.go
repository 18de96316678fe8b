package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for 2 MB pages under a large array, which spares most page faults and TLB misses.
func preferHugePages[T any](x []T) {
	const worthwhile = 4 << 20
	size := len(x) * int(unsafe.Sizeof(x[0]))
	if size < worthwhile {
		return
	}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&x[0])), size)
	page := os.Getpagesize()
	bytes = bytes[-uintptr(unsafe.Pointer(&x[0]))%uintptr(page):]
	_ = unix.Madvise(bytes[:len(bytes)/page*page], unix.MADV_HUGEPAGE) // only advice
}
