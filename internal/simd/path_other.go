//go:build !amd64 || purego

package simd

func supported() []Path { return []Path{Portable} }
