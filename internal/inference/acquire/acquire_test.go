package acquire

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// E(z + e)₊ = φ(z)·∫ t·exp(zt − t²/2) dt over t > 0, whose integral does not underflow.
func TestLogExcessMatchesQuadrature(t *testing.T) {
	for _, z := range []float64{3, 0, -1, -8, -24.9, -25.1, -40, -1e3, -1e7} {
		integral := quad.Fixed(func(t float64) float64 { return t * math.Exp(z*t-t*t/2) }, 0, 60/max(-z, 4), 200, nil, 0)
		want := -z*z/2 - math.Log(2*math.Pi)/2 + math.Log(integral)
		if got := logExcess(z); !(math.Abs(got-want) < 1e-9+1e-15*z*z) {
			t.Errorf("at %g: %.15g, want %.15g", z, got, want)
		}
	}
}

func TestClimbFindsATiltedPeakAFaceAndALabel(t *testing.T) {
	cube := Cube{{}, {}, {}, {Cells: 4}, {Cells: 1000, Ordered: true}}
	score := func(x []float64) float64 {
		a, b, c := x[0]+x[1]-0.9, x[0]-x[1]-0.3, x[4]-0.2505
		return -400*a*a - 10*b*b + 3*x[2] - math.Abs(x[3]-0.625) - 50*c*c
	}
	start := cube.Snap([]float64{0.1, 0.9, 0.4, 0, 0.8})
	peaks := []Peak{{start, score(start)}}
	c := Climber{Cube: cube, Delta: 1e-5, Stride: 0.05, Steps: 30, Score: func(points [][]float64) ([]float64, error) { return arrays.Map(points, score), nil }}
	if err := c.Climb(peaks); err != nil {
		t.Fatal(err)
	}
	if x := peaks[0].X; x[2] != 1 || x[3] != 0.625 || score(x) < 3-0.01 || peaks[0].Score != score(x) {
		t.Errorf("reached %v, want 0.6, 0.3, 1, 0.625 and 0.25, with a score of 3", peaks[0])
	}
}

func TestPoolScoresAgainOnlyTheLeaders(t *testing.T) {
	scores, asked := arrays.Map(arrays.Sequence[int](1000), func(i int) float64 { return float64(i) }), 0
	pool := NewPool(len(scores), func(which []int) ([]float64, error) {
		asked += len(which)
		return arrays.Gather(scores, which), nil
	})
	if best, _, _ := pool.Best(2); !slices.Equal(best, []int{999, 998}) {
		t.Errorf("the first round gives %v", best)
	}
	for i := 900; i < 1000; i++ {
		scores[i] = []float64{0, math.Inf(-1), math.NaN()}[i%3]
	}
	if best, own, _ := pool.Best(2); !slices.Equal(best, []int{899, 898}) || own[0] != 899 || asked > 1300 {
		t.Errorf("the second round gives %v, after %d scores", best, asked)
	}
}
