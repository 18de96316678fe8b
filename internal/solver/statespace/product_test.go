package statespace

import (
	"slices"
	"testing"

	"github.com/gpfit/gpfit/internal/numeric/simd/simdtest"
)

// Small whole numbers make every path exact.
func TestMultiplyAdd(t *testing.T) {
	rng := seeded()
	random := func(n int) []float64 {
		x := make([]float64, n)
		for i := range x {
			x[i] = float64(rng.IntN(5) - 2)
		}
		return x
	}
	simdtest.EachPath(t, func(t *testing.T) {
		for i := range 8 * 18 {
			rows, inner, cols := i%8, i%5, i/8
			if i%71 == 0 {
				rows, inner, cols = 100, 1, 70
			}
			a, b, want := random(rows*inner), random(inner*cols), random(rows*cols)
			got := simdtest.Guarded(t, want)
			multiplyAdd(got, -2, simdtest.Guarded(t, a), simdtest.Guarded(t, b), rows, inner, cols)
			for at := range want {
				for k := range inner {
					want[at] -= 2 * a[at/cols*inner+k] * b[k*cols+at%cols]
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%d×%d times %d×%d is wrong", rows, inner, inner, cols)
			}
		}
	})
}
