package inference

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
)

// The prior is exp(−|a − b|), and the noise has this variance.
const noiseVar = 0.25

func series(t *testing.T, x, y []float64) Problem {
	t.Helper()
	sites := &kernel.Sites{X: [][]float64{x}}
	expr, _ := kernel.Parse("matern12(variance=1, length=1)")
	m, err := kernel.Bind(expr, kernel.Setting{
		Space: kernel.Space{Inputs: []kernel.Input{{Name: "x"}}}, Outputs: []string{"y"}, Unit: 1, Variance: []float64{1}, Sites: sites,
	})
	if err != nil {
		t.Fatal(err)
	}
	data := &solver.Data{Sites: sites, Q: 1, Y: y}
	return Problem{Problem: auto.Problem{Data: data, Name: auto.Any}, Kernel: m, Noise: solver.Identity(1, noiseVar), Cells: len(y), EvidenceShift: 3}
}

func conditioned(t *testing.T, p Problem) *Posterior {
	t.Helper()
	post, err := Condition(t.Context(), auto.New(p.Problem), p, 0, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return post
}

func TestEvidenceIsUnderTheNoiseHoweverItIsReached(t *testing.T) {
	x, y := []float64{0, 0.5, 2, 2.25}, []float64{1, 0.3, -1, -0.4}
	k := mat.NewSymDense(4, nil)
	for i, a := range x {
		for j, b := range x {
			k.SetSym(i, j, math.Exp(-math.Abs(a-b))+noiseVar*float64(arith.Bit(i == j)))
		}
	}
	law, _ := distmv.NewNormal(make([]float64, 4), k, nil)
	for _, lambda := range []float64{0, 2} {
		first, all := series(t, x[:2], y[:2]), series(t, x, y)
		first.Lambda, all.Lambda = lambda, lambda
		whole := conditioned(t, all)
		extended, extendErr := conditioned(t, first).Extend(t.Context(), all, false)
		restored, restoreErr := Restore(t.Context(), all, whole.Solution())
		if extendErr != nil || restoreErr != nil {
			t.Fatal(extendErr, restoreErr)
		}
		for name, post := range map[string]*Posterior{"whole": whole, "extended": extended, "restored": restored} {
			if got, want := post.Solution().LogEvidence, law.LogProb(y)+3; math.Abs(got-want) > 1e-12 || (post.Ridge != nil) != (lambda > 0) {
				t.Errorf("λ = %v, %s: the evidence is %v, want %v", lambda, name, got, want)
			}
		}
	}
}

func TestSimultaneousWidthRunsFromPointwiseToSidak(t *testing.T) {
	post := conditioned(t, series(t, []float64{0, 1}, []float64{1, 2}))
	// Ten rows at one place are one row, and ten far apart are independent.
	for gap, want := range map[float64]float64{0: 1.96, 50: distuv.UnitNormal.Quantile((1 + math.Pow(0.95, 0.1)) / 2)} {
		at := floats.Span(make([]float64, 10), 100, 100+9*gap)
		f := kriging.Query{Sites: &kernel.Sites{X: [][]float64{at}}, Summand: solver.All}
		moments, err := post.Moments(t.Context(), f, true, false)
		if err != nil {
			t.Fatal(err)
		}
		widths, err := (&Average{Best: post}).Simultaneous(t.Context(), f, MarginalsOf(moments), Wanted{Latent: true}, 0.95, 1)
		if err != nil || math.Abs(widths.SDs[Latent][0]-want) > 0.05 {
			t.Errorf("rows %v apart: got %v, %v; want %v", gap, widths.SDs[Latent], err, want)
		}
	}
}
