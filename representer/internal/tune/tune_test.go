package tune

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpfit/gpfit/representer/internal/convex"
	"github.com/gpfit/gpfit/representer/internal/space"
)

func TestLassoPathStartsWhereEveryWeightIsZero(t *testing.T) {
	// The largest gradient at zero is 2·|φᵀy| = 2·14.
	p := convex.Problem{L: &space.Basis{Phi: [][]float64{{1, 0, 0}, {1, 2, 3}}, N: 3, Q: 1}, Y: [][]float64{{1}, {2}, {3}},
		H: []float64{1, 1, -1}, Loss: convex.Squared{}, Penalty: convex.L1}
	lambdas, err := Lambdas(t.Context(), p, 2)
	if err != nil || math.Abs(lambdas[0]-28) > 1e-9 || math.Abs(lambdas[2]-2.8) > 1e-9 {
		t.Errorf("got %v and %v", lambdas, err)
	}
}

func TestChooseFindsTheFrequencyAndTheNoise(t *testing.T) {
	const n = 400
	rng := rand.New(rand.NewPCG(1, 1))
	wave := func(i int, stretch float64) float64 { return math.Sin(float64(i) / 10 / stretch) }
	y, ones := make([][]float64, n), make([]float64, n)
	for i := range y {
		y[i], ones[i] = []float64{wave(i, 2) + 0.1*rng.NormFloat64()}, 1
	}
	choice, err := Choose(t.Context(), Search{Stretches: []float64{8, 4, 2, 1}, Memory: 1 << 30, Progress: quiet,
		At: func(stretch float64) convex.Problem {
			phi := make([]float64, n)
			for i := range phi {
				phi[i] = wave(i, stretch)
			}
			return convex.Problem{L: &space.Basis{Phi: [][]float64{phi}, N: n, Q: 1}, Y: y, H: ones, Loss: convex.Squared{}}
		}})
	if err != nil || choice.Stretch != 2 || math.Abs(choice.Score-0.01) > 0.002 {
		t.Errorf("got %+v and %v", choice, err)
	}
}
