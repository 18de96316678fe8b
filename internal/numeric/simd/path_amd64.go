//go:build !purego

package simd

import "golang.org/x/sys/cpu"

func supported() []Path {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return []Path{Portable}
	case !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ || !cpu.X86.HasAVX512VL:
		return []Path{Portable, AVX2}
	}
	return []Path{Portable, AVX2, AVX512}
}
