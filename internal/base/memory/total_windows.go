package memory

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func total() int64 {
	// MEMORYSTATUSEX
	var status struct {
		length, load  uint32
		totalPhysical uint64
		_             [6]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	call := windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")
	_, _, _ = call.Call(uintptr(unsafe.Pointer(&status))) // the total stays zero on failure
	return int64(status.totalPhysical)
}
