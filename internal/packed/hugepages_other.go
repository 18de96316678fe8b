//go:build !linux

package packed

func preferHugePages([]float64) {}
