package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/internal/numeric/simd/simdtest"
)

func TestLoopsMatchTheirTwins(t *testing.T) {
	type routine = func(out, extra, x, y []float64)
	type profile = func(k, slope, s []float64)
	withSlope := func(f profile) routine { return func(k, slope, s, _ []float64) { f(k, slope, s) } }
	alone := func(f profile) routine { return func(k, _, s, _ []float64) { f(k, nil, s) } }
	twins := map[string][2]routine{
		"scaledDifference": {func(d, _, x, y []float64) { scaledDifference(d, x, y, 3) }, func(d, _, x, y []float64) { scaledDifferenceGo(d, x, y, 3) }},
		"scaledOffset":     {func(d, _, x, _ []float64) { scaledOffset(d, x, 2, 3) }, func(d, _, x, _ []float64) { scaledOffsetGo(d, x, 2, 3) }},
		"flushedProduct":   {func(d, _, x, y []float64) { flushedProduct(d, x, y) }, func(d, _, x, y []float64) { flushedProductGo(d, x, y) }},
		"dot3":             {func(d, _, x, y []float64) { fill(d, dot3(x, y, y)) }, func(d, _, x, y []float64) { fill(d, dot3Go(x, y, y)) }},
		"decay":            {func(d, _, x, _ []float64) { decay(d, x, 2) }, func(d, _, x, _ []float64) { decayGo(d, x, 2) }},
		"logOnePlus":       {func(d, _, x, _ []float64) { logOnePlus(d, x, 2) }, func(d, _, x, _ []float64) { logOnePlusGo(d, x, 2) }},
	}
	for name, f := range map[string][2]profile{
		"rbf": {squaredExponential, squaredExponentialGo}, "matern12": {matern12, matern12Go},
		"matern32": {matern32, matern32Go}, "matern52": {matern52, matern52Go},
	} {
		twins[name], twins[name+" alone"] = [2]routine{withSlope(f[0]), withSlope(f[1])}, [2]routine{alone(f[0]), alone(f[1])}
	}
	simdtest.EachPath(t, func(t *testing.T) {
		rng := newRand()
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
		rng := newRand()
		for n := range 19 {
			a, b, scale, w := randomPoints(rng, 3, 5).X, randomPoints(rng, n+2, 5).X, uniform(rng, 4, 1, 2), uniform(rng, n, -1, 1)
			for d := range b {
				b[d] = simdtest.Guarded(t, b[d])
			}
			for count := 1; count <= coordinateGroup; count++ {
				coords := []int{4, 0, 2, 1}[:count]
				got, want := simdtest.Guarded(t, w), slices.Clone(w)
				addSquares(got, scale, a, b, coords, 1, 2)
				addSquaresGo(want, scale, a, b, coords, 1, 2)
				expectClose(t, fmt.Sprint("addSquares ", n, count), got, want, 1e-14)
				got, want = simdtest.Guarded(t, scale[:count]), slices.Clone(scale[:count])
				addWeightedSquares(got, simdtest.Guarded(t, w), a, b, coords, 1, 2)
				addWeightedSquaresGo(want, w, a, b, coords, 1, 2)
				expectClose(t, fmt.Sprint("addWeightedSquares ", n, count), got, want, 1e-13)
			}
		}
	})
}
