//go:build !linux

package memory

func preferHugePages[T int32 | int64 | float64]([]T) {}
