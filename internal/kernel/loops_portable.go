package kernel

import (
	"math"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// These are the portable twins of the generated loops, which check no bounds. The first slice
// gives the length, except as noted, and a destination may be a source.

// negligible is the size below which a kernel's value becomes zero, since products of smaller
// numbers soon turn subnormal and stall a factorisation.
const negligible = 1e-100

// coordinateGroup is the most coordinates that addSquares and addWeightedSquares take.
const coordinateGroup = 4

func flushed(v float64) float64 {
	if math.Abs(v) < negligible {
		return 0
	}
	return v
}

// decayed is exp(−z), or zero where that is negligible.
func decayed(z float64) float64 { return math.Exp(decayExponent(z)) }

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
		dst[i] = flushed(x[i] * y[i])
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

// roots is scratch for the Matérn profiles, which take s a batch at a time.
type roots struct{ z, e [rootBatch]float64 }

const rootBatch = 64

// of returns z = √(scale·s) and exp(−z) for the first batch of s.
func (r *roots) of(s []float64, scale float64) (z, e []float64) {
	n := min(len(s), rootBatch)
	z, e = r.z[:n], r.e[:n]
	for i := range z {
		z[i] = math.Sqrt(min(scale*s[i], 1e8))
	}
	decayGo(e, z, 1)
	return z, e
}

func matern12Go(k, slope, s []float64) {
	var r roots
	for lo := 0; lo < len(s); lo += rootBatch {
		z, e := r.of(s[lo:], 1)
		for i, z := range z {
			apart := s[lo+i] > nearZero
			if k[lo+i] = e[i]; len(slope) == 0 {
				continue
			}
			if slope[lo+i] = 0; apart {
				slope[lo+i] = -0.5 * e[i] / z
			}
		}
	}
}

func matern32Go(k, slope, s []float64) {
	var r roots
	for lo := 0; lo < len(s); lo += rootBatch {
		z, e := r.of(s[lo:], 3)
		for i, z := range z {
			if k[lo+i] = e[i] * (1 + z); len(slope) > 0 {
				slope[lo+i] = -1.5 * e[i]
			}
		}
	}
}

func matern52Go(k, slope, s []float64) {
	var r roots
	for lo := 0; lo < len(s); lo += rootBatch {
		z, e := r.of(s[lo:], 5)
		for i, z := range z {
			if k[lo+i] = e[i] * (1 + z*(1+z*(1.0/3))); len(slope) > 0 {
				slope[lo+i] = -5.0 / 6 * e[i] * (1 + z)
			}
		}
	}
}
