package simd

// The routines in this file work on len(x) elements and panic if another argument is shorter.
// A destination may be one of the sources, but must not overlap one otherwise.

// span is the most elements given to one assembly call, which Go cannot preempt.
const span = 1 << 15

// inSpans calls do on consecutive ranges of at most span that cover [0, n).
func inSpans(n int, do func(lo, hi int)) {
	for lo := 0; lo < n; lo += span {
		do(lo, min(n, lo+span))
	}
}

func checkLen(x []float64, others ...[]float64) {
	for _, s := range others {
		if len(s) < len(x) {
			panic("simd: slice is too short")
		}
	}
}

// Exp sets dst = eˣ. It gives zero for x < −708, so that no result is subnormal.
func Exp(dst, x []float64) {
	checkLen(x, dst)
	inSpans(len(x), func(lo, hi int) { exp(dst[lo:], x[lo:hi]) })
}

// Sqrt sets dst = √x.
func Sqrt(dst, x []float64) {
	checkLen(x, dst)
	inSpans(len(x), func(lo, hi int) { sqrt(dst[lo:], x[lo:hi]) })
}

// SinCos sets sin = sin x and cos = cos x.
func SinCos(sin, cos, x []float64) {
	const reducible = 1 << 40 // the limit of the vector argument reduction
	checkLen(x, sin, cos)
	inSpans(len(x), func(lo, hi int) {
		if maxAbs(x[lo:hi]) > reducible {
			sinCosGo(sin[lo:], cos[lo:], x[lo:hi])
		} else {
			sinCos(sin[lo:], cos[lo:], x[lo:hi])
		}
	})
}

// Scale sets dst = a·x.
func Scale(dst []float64, a float64, x []float64) {
	checkLen(x, dst)
	inSpans(len(x), func(lo, hi int) { scale(dst[lo:], a, x[lo:hi]) })
}

// Axpy sets dst += a·x.
func Axpy(dst []float64, a float64, x []float64) {
	checkLen(x, dst)
	inSpans(len(x), func(lo, hi int) { axpy(dst[lo:], a, x[lo:hi]) })
}

// Mul sets dst = x·y, element by element.
func Mul(dst, x, y []float64) {
	checkLen(x, dst, y)
	inSpans(len(x), func(lo, hi int) { mul(dst[lo:], x[lo:hi], y[lo:]) })
}

// MulAdd sets dst += x·y, element by element.
func MulAdd(dst, x, y []float64) {
	checkLen(x, dst, y)
	inSpans(len(x), func(lo, hi int) { mulAdd(dst[lo:], x[lo:hi], y[lo:]) })
}

// SubRows sets dst −= Σ weights[j]·table[starts[j]:], with the bits of an Axpy for each in turn. No such row may overlap dst.
func SubRows(dst, weights, table []float64, starts []int) {
	whole := len(dst) / Strip * Strip
	for j, start := range starts {
		if row := table[start:][:len(dst)]; whole < len(dst) {
			axpy(dst[whole:], -weights[j], row[whole:])
		}
	}
	subRows(dst[:whole], weights[:len(starts)], table, starts)
}

// SubTableRows is SubRows for rows of a table that is as wide as dst, by their numbers.
func SubTableRows(dst, weights, table []float64, rows []int32) {
	var room [64]int
	for len(rows) > 0 {
		starts, furthest := room[:min(len(rows), len(room))], uint32(0)
		for j, row := range rows[:len(starts)] {
			starts[j], furthest = int(row)*len(dst), max(furthest, uint32(row))
		}
		if len(dst)%Strip == 0 {
			subRows(dst, weights[:len(starts)], table[:(int(furthest)+1)*len(dst):len(table)], starts)
		} else {
			SubRows(dst, weights, table, starts)
		}
		weights, rows = weights[len(starts):], rows[len(starts):]
	}
}

// Dot returns Σ x·y.
func Dot(x, y []float64) (total float64) {
	checkLen(x, y)
	inSpans(len(x), func(lo, hi int) { total += dot(x[lo:hi], y[lo:]) })
	return total
}

// Sum returns Σ x.
func Sum(x []float64) (total float64) {
	inSpans(len(x), func(lo, hi int) { total += sum(x[lo:hi]) })
	return total
}
