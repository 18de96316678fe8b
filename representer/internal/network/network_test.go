package network

import (
	"math"
	"testing"

	"github.com/gpfit/gpfit/representer/internal/convex"
	"github.com/gpfit/gpfit/representer/internal/space"
)

func TestForwardFollowsTheFormula(t *testing.T) {
	x := []float64{-1, 0.5, 2}
	first := convex.Problem{L: &space.Basis{Phi: [][]float64{x}, N: 3, Q: 1}, H: []float64{1, 1, 1}}
	got, err := Forward(t.Context(), first, []Layer{
		{space.Function{C: []float64{2}}, []float64{0.1}},
		{hiddenRows([]float64{0.3}, 1, 1, true).L.Adjoint([]float64{5}), []float64{-1}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for i, x := range x {
		gap := math.Tanh(2*x+0.1) - math.Tanh(0.3)
		if want := 5*math.Exp(-gap*gap/2) - 1; math.Abs(got[i]-want) > 1e-12 {
			t.Errorf("row %d: got %g, want %g", i, got[i], want)
		}
	}
}
