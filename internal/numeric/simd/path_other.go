//go:build !(amd64 || arm64) || purego

package simd

func supported() []Path { return []Path{Portable} }
