package convex

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// thresholding solves (10) in closed form. In S_proj(A) the variables are f(x) at the observed
// points, and each meets only its own rows: their count c, and the sum s of their targets.
type thresholding struct {
	Problem
	l *space.Integers
}

func (t *thresholding) Solve(ctx context.Context, lambda float64, _ Stop) (*Solution, error) {
	n, q := t.l.Dims()
	y, present := make([]float64, n*q), make([]float64, n*q)
	for i, targets := range t.Y {
		for o, v := range targets {
			if !math.IsNaN(v) {
				y[o*n+i], present[o*n+i] = v, 1
			}
		}
	}
	s, c := t.l.Adjoint(y).C, t.l.Adjoint(present).C
	ridge, tau := 0.0, 0.0
	switch t.Penalty {
	case L2:
		ridge = lambda
	case L1:
		tau = lambda / 2
	case L1Squared:
		tau = squaredThreshold(lambda, s, c)
	}
	f := space.Function{Points: t.l.Project(), C: make([]float64, len(s))}
	for k := range s {
		f.C[k] = ratio(shrink(s[k], tau), c[k]+ridge)
	}
	F, err := t.l.Apply(ctx, f)
	if err != nil {
		return nil, err
	}
	loss, g, err := t.gradient(F)
	if err != nil {
		return nil, err
	}
	conditions := quadratic{penalty: t.Penalty, lambda: lambda, w: f.C, grad: t.l.Adjoint(g).C,
		floor: slices.Repeat([]float64{roundoff * largest(s)}, len(s))}
	return &Solution{f, make([]float64, q), loss, t.Penalty.Value(f.C), largest(conditions.violations()), 1, len(s)}, nil
}

// squaredThreshold solves τ = λ‖f‖₁ = λ Σ max(0, |s| − τ)/c, taking in the largest |s| first.
func squaredThreshold(lambda float64, s, c []float64) (tau float64) {
	order := arrays.Sequence[int](len(s))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(s[b]), math.Abs(s[a])) })
	numerator, denominator := 0.0, 1/lambda
	for _, k := range order {
		if math.Abs(s[k]) <= tau {
			break
		}
		numerator, denominator = numerator+math.Abs(s[k])/c[k], denominator+1/c[k]
		tau = numerator / denominator
	}
	return tau
}
