//go:build !(amd64 || arm64) || purego

package simd

func supported() []Path { return []Path{Portable} }

// The generated _other.go files leave out the two routines that path_arm64.go also has.

func exp(dst, x []float64) {
	expGo(dst, x)
}

func tileSub(c [][]float64, cCol int, a [][]float64, aCol int, b []float64, next *float64, nextStep int) {
	tileSubGo(c, cCol, a, aCol, b, next, nextStep)
}
