//go:build !linux && !darwin && !windows

package memory

func total() int64 { return 0 }
