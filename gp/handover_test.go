package gp_test

import (
	"math"
	"testing"

	"github.com/gpfit/gpfit/gp"
)

// The start needs few states, and the answer more than the state-space solver takes.
func TestAutoLearnsPastTheLimitOnStates(t *testing.T) {
	const kernel = "periodic(variance=0.1, period=24, length~20) * matern52(length=900)"
	rng := seeded(1)
	x := tabulate(800, func(i int) float64 { return (float64(i) + rng.Float64()) / 4 })
	y := mapped(x, func(x float64) float64 {
		return math.Exp(-2*math.Pow(math.Sin(math.Pi*x/24)/0.08, 2)) + 0.02*rng.NormFloat64()
	})
	evidence := func(s gp.Solver) float64 {
		return fitted(t, gp.Series(x, y), fixed(gp.Options{Solver: s}, kernel, 4e-4)).Summary().LogEvidence
	}
	nearly(t, "log evidence", evidence(gp.Auto), evidence(gp.Dense), 1e-5)
}
