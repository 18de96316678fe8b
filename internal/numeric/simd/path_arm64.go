//go:build !purego

package simd

// Every arm64 processor that Go supports has NEON.
func supported() []Path { return []Path{Portable, NEON} }

// Only these two routines have NEON variants. The generated _other.go files forward the rest.

func exp(dst, x []float64) {
	switch Active() {
	case NEON:
		expNEON(dst, x)
	default:
		expGo(dst, x)
	}
}

//go:noescape
func expNEON(dst, x []float64)

func tileSub(c [][]float64, cCol int, a [][]float64, aCol int, b []float64, next *float64, nextStep int) {
	switch Active() {
	case NEON:
		tileSubNEON(c, cCol, a, aCol, b, next, nextStep)
	default:
		tileSubGo(c, cCol, a, aCol, b, next, nextStep)
	}
}

//go:noescape
func tileSubNEON(c [][]float64, cCol int, a [][]float64, aCol int, b []float64, next *float64, nextStep int)
