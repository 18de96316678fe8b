package loops

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/numeric/simd/simdtest"
)

func TestLoopsMatchTheirTwins(t *testing.T) {
	type routine = func(out, extra, x, y []float64)
	type profile = func(k, slope, s []float64)
	withSlope := func(f profile) routine { return func(k, slope, s, _ []float64) { f(k, slope, s) } }
	alone := func(f profile) routine { return func(k, _, s, _ []float64) { f(k, nil, s) } }
	twins := map[string][2]routine{
		"scaledDifference": {func(d, _, x, y []float64) { ScaledDifference(d, x, y, 3) }, func(d, _, x, y []float64) { scaledDifferenceGo(d, x, y, 3) }},
		"scaledOffset":     {func(d, _, x, _ []float64) { ScaledOffset(d, x, 2, 3) }, func(d, _, x, _ []float64) { scaledOffsetGo(d, x, 2, 3) }},
		"flushedProduct":   {func(d, _, x, y []float64) { FlushedProduct(d, x, y) }, func(d, _, x, y []float64) { flushedProductGo(d, x, y) }},
		"dot3":             {func(d, _, x, y []float64) { copy(d, []float64{Dot3(x, y, y)}) }, func(d, _, x, y []float64) { copy(d, []float64{dot3Go(x, y, y)}) }},
		"decay":            {func(d, _, x, _ []float64) { Decay(d, x, 2) }, func(d, _, x, _ []float64) { decayGo(d, x, 2) }},
		"logOnePlus":       {func(d, _, x, _ []float64) { LogOnePlus(d, x, 2) }, func(d, _, x, _ []float64) { logOnePlusGo(d, x, 2) }},
	}
	for name, f := range map[string][2]profile{
		"rbf": {SquaredExponential, squaredExponentialGo}, "matern12": {Matern12, matern12Go},
		"matern32": {Matern32, matern32Go}, "matern52": {Matern52, matern52Go},
	} {
		twins[name], twins[name+" alone"] = [2]routine{withSlope(f[0]), withSlope(f[1])}, [2]routine{alone(f[0]), alone(f[1])}
	}
	simdtest.EachPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for name, twin := range twins {
			for n := range rootBatch + 10 {
				x, y := uniform(rng, n, 0, 9), uniform(rng, n, 0, 9)
				copy(x, []float64{0, 1e-120, 1e-20, 1e7})
				var results [2][]float64
				for i, f := range twin {
					out, extra := simdtest.Guarded(t, y), simdtest.Guarded(t, y)
					f(out, extra, simdtest.Guarded(t, x), simdtest.Guarded(t, y))
					results[i] = slices.Concat(out, extra)
				}
				for i, want := range results[1] {
					if got := results[0][i]; !(math.Abs(got-want) <= 4e-15*math.Abs(want)) {
						t.Fatalf("%s of %d: element %d is %g, want %g", name, n, i, got, want)
					}
				}
			}
		}
	})
}

func TestDistanceLoopsMatchTheirTwins(t *testing.T) {
	simdtest.EachPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for n := range 19 {
			a, b, scale, w := make([][]float64, 5), make([][]float64, 5), uniform(rng, 4, 1, 2), uniform(rng, n, -1, 1)
			for d := range b {
				a[d], b[d] = uniform(rng, 3, 0, 4), simdtest.Guarded(t, uniform(rng, n+2, 0, 4))
			}
			for count := 1; count <= CoordinateGroup; count++ {
				coords := []int{4, 0, 2, 1}[:count]
				got, want := simdtest.Guarded(t, w), slices.Clone(w)
				AddSquares(got, scale, a, b, coords, 1, 2)
				addSquaresGo(want, scale, a, b, coords, 1, 2)
				expectClose(t, fmt.Sprint("addSquares ", n, count), got, want, 1e-14)
				got, want = simdtest.Guarded(t, scale[:count]), slices.Clone(scale[:count])
				AddWeightedSquares(got, simdtest.Guarded(t, w), a, b, coords, 1, 2)
				addWeightedSquaresGo(want, w, a, b, coords, 1, 2)
				expectClose(t, fmt.Sprint("addWeightedSquares ", n, count), got, want, 1e-13)
				x := b[:count]
				if n >= simd.Strip {
					got, want = simdtest.Guarded(t, make([]float64, n*simd.Strip)), make([]float64, n*simd.Strip)
					StripSquares(got, x, 1, 2)
					stripSquaresGo(want, x, 1, 2)
					expectClose(t, fmt.Sprint("stripSquares ", n, count), got, want, 1e-14)
				}
			}
		}
	})
}

func uniform(rng *rand.Rand, n int, lo, hi float64) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = lo + (hi-lo)*rng.Float64()
	}
	return x
}

func expectClose(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
