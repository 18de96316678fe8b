//go:build !linux

package memory

func preferHugePages[T int64 | float64]([]T) {}
