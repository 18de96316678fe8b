package learn

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/kernel"
)

func guideOf(spans ...float64) guide {
	params := []kernel.Param{{Role: kernel.Variance}, {Role: kernel.Period, Span: 1}, {Role: kernel.Length, Span: 1, Bounded: true}}
	for _, span := range spans {
		params = append(params, kernel.Param{Role: kernel.Length, Span: span})
	}
	return newGuide(params)
}

func TestTheGuidesSlopesAgreeWithDifferences(t *testing.T) {
	g, theta := guideOf(1, 30, 0.2), []float64{-1, 0.3, -4, -2, 3, 1}
	n := len(theta)
	energy := func(theta []float64) float64 { return g.energy(theta, make([]float64, n)) }
	grad, h := make([]float64, n), make([]float64, n*n)
	g.energy(theta, grad)
	g.addCurvature(h, theta)
	if want := fd.Gradient(nil, energy, theta, nil); !floats.EqualApprox(grad, want, 1e-5) || grad[1] != 0 || grad[2] != 0 {
		t.Errorf("the gradient is %v, want %v, and none for a period or a bounded length", grad, want)
	}
	var want mat.SymDense
	if fd.Hessian(&want, energy, theta, nil); !mat.EqualApprox(mat.NewDense(n, n, h), &want, 1e-2) {
		t.Errorf("the curvature is %v, want %v", h, want)
	}
}

func TestTheGuideKnowsNoUnitsAndNeverPullsHard(t *testing.T) {
	grad := make([]float64, 5)
	plain := guideOf(1, 1).energy([]float64{0, 0, 0, -1, 2}, grad)
	if scaled := guideOf(1, 1000).energy([]float64{0, 0, 0, -1, 2 + math.Log(1000)}, grad); math.Abs(scaled-plain) > 1e-12 {
		t.Errorf("other units cost %v in place of %v", scaled, plain)
	}
	clear(grad)
	if guideOf(1, 1).energy([]float64{-500, 0, 0, -900, 20}, grad); !(floats.Norm(grad, math.Inf(1)) < 3) {
		t.Errorf("far out the gradient is %v", grad)
	}
}
