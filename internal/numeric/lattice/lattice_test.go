package lattice

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestIntegralsAreFarBetterThanRandomPoints(t *testing.T) {
	const n = 4096
	for _, dimensions := range []int{1, 3, 8, 40} {
		// Π(1 + c·(3u² − 1)) has the mean 1, and the variance (1 + 0.8c²)^d − 1.
		c, mean := 1/float64(dimensions), 0.0
		columns := New(n, dimensions).Folded(rand.New(rand.NewPCG(1, 1)))
		for i := range n {
			product := 1.0
			for _, u := range columns {
				product *= 1 + c*(3*u[i]*u[i]-1)
			}
			mean += product / n
		}
		if random := math.Sqrt((math.Pow(1+0.8*c*c, float64(dimensions)) - 1) / n); math.Abs(mean-1) > random/20 {
			t.Errorf("in %d dimensions the error is %.2g, where random points have %.2g", dimensions, mean-1, random)
		}
	}
}

func TestEachSliceHasOnePoint(t *testing.T) {
	for _, column := range New(64, 5).Shifted(rand.New(rand.NewPCG(2, 1))) {
		seen := map[int]bool{}
		for _, u := range column {
			if seen[int(64*u)] = true; u <= 0 || u >= 1 {
				t.Fatalf("%g is not inside", u)
			}
		}
		if len(seen) != 64 {
			t.Errorf("%d slices have a point", len(seen))
		}
	}
}
