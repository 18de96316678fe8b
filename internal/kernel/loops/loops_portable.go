// Package loops holds the vector loops that kernels are made of. They are generated, and check no
// bounds; their portable twins in this file say what each computes. The first slice gives the
// length, except as noted, and a destination may be a source.
package loops

import (
	"math"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// Saved models' predictions depend on negligible and NearZero, which the generator also holds.
const (
	// negligible is the size below which a kernel's value becomes zero, since products of smaller
	// numbers soon turn subnormal and stall a factorisation.
	negligible = 1e-100
	// NearZero is the r² below which derivatives that are infinite at zero count as zero.
	NearZero = 1e-90
	// CoordinateGroup is the most coordinates that AddSquares, AddWeightedSquares and StripSquares take.
	CoordinateGroup = 4
	// rootBatch is the scratch that the portable Matérn profiles keep on the stack.
	rootBatch = 64
)

// Flushed is v, or zero where that is negligible.
func Flushed(v float64) float64 {
	if math.Abs(v) < negligible {
		return 0
	}
	return v
}

// Decayed is exp(−z), or zero where that is negligible.
func Decayed(z float64) float64 { return math.Exp(decayExponent(z)) }

func decayExponent(z float64) float64 {
	if z > 230 {
		return math.Inf(-1)
	}
	return -z
}

func scaledDifferenceGo(dst, x, y []float64, scale float64) {
	for i := range dst {
		dst[i] = scale * (x[i] - y[i])
	}
}

func scaledOffsetGo(dst, x []float64, origin, scale float64) {
	for i := range dst {
		dst[i] = scale * (x[i] - origin)
	}
}

func flushedProductGo(dst, x, y []float64) {
	for i := range dst {
		dst[i] = Flushed(x[i] * y[i])
	}
}

func dot3Go(x, y, z []float64) (sum float64) {
	for i := range x {
		sum += x[i] * y[i] * z[i]
	}
	return sum
}

// addSquaresGo adds Σ_c (scale_c·Δ_c)² to r2, between point i of a and the points of b from j.
func addSquaresGo(r2, scale []float64, a, b [][]float64, coords []int, i, j int) {
	for c, d := range coords {
		point, s := a[d][i], scale[c]
		for n, x := range b[d][j:][:len(r2)] {
			u := (point - x) * s
			r2[n] += u * u
		}
	}
}

// addWeightedSquaresGo adds Σ w·Δ_c² to sums[c], between point i of a and len(w) points of b from j.
func addWeightedSquaresGo(sums, w []float64, a, b [][]float64, coords []int, i, j int) {
	for c, d := range coords {
		point, sum := a[d][i], 0.0
		for n, x := range b[d][j:][:len(w)] {
			sum += w[n] * (point - x) * (point - x)
		}
		sums[c] += sum
	}
}

// stripSquaresGo sets a strip r2 to the squared distances between simd.Strip points of x from i, and its points from j.
func stripSquaresGo(r2 []float64, x [][]float64, i, j int) {
	clear(r2)
	for _, column := range x {
		points := (*[simd.Strip]float64)(column[i:])
		for n, other := range column[j:][:len(r2)/simd.Strip] {
			sums := (*[simd.Strip]float64)(r2[n*simd.Strip:])
			for lane, point := range points {
				sums[lane] += (point - other) * (point - other)
			}
		}
	}
}

// decayGo and the profiles go through simd.Exp, which arm64 has in assembly.
func decayGo(dst, x []float64, rate float64) {
	for i := range dst {
		dst[i] = decayExponent(rate * x[i])
	}
	simd.Exp(dst, dst)
}

func logOnePlusGo(dst, x []float64, scale float64) {
	for i := range dst {
		dst[i] = math.Log1p(min(scale*x[i], 1e300))
	}
}

// The profiles set k = φ(s) and, unless slope is empty, slope = φ′(s), for len(s) elements.

func squaredExponentialGo(k, slope, s []float64) {
	decayGo(k[:len(s)], s, 0.5)
	scaledOffsetGo(slope, k, 0, -0.5)
}

func matern12Go(k, slope, s []float64) { maternGo(k, slope, s, 1) }
func matern32Go(k, slope, s []float64) { maternGo(k, slope, s, 3) }
func matern52Go(k, slope, s []float64) { maternGo(k, slope, s, 5) }

func maternGo(k, slope, s []float64, twiceNu int) {
	var zs, es [rootBatch]float64
	for lo := 0; lo < len(s); lo += rootBatch {
		n := min(len(s)-lo, rootBatch)
		for i, v := range s[lo:][:n] {
			zs[i] = math.Sqrt(min(float64(twiceNu)*v, 1e8))
		}
		decayGo(es[:n], zs[:n], 1)
		for i, z := range zs[:n] {
			e, phi, byS := es[i], es[i], 0.0
			switch {
			case twiceNu == 5:
				phi, byS = e*(1+z*(1+z*(1.0/3))), -5.0/6*e*(1+z)
			case twiceNu == 3:
				phi, byS = e*(1+z), -1.5*e
			case len(slope) > 0 && s[lo+i] > NearZero:
				byS = -0.5 * e / z
			}
			if k[lo+i] = phi; len(slope) > 0 {
				slope[lo+i] = byS
			}
		}
	}
}
