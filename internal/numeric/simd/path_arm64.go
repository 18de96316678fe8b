//go:build !purego

package simd

// Every arm64 processor that Go supports has NEON.
func supported() []Path { return []Path{Portable, NEON} }
