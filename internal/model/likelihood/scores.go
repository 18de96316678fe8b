package likelihood

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/inference/learn/newton"
)

// Scores sums, over a sample, the gradient g of log Z by the free parameters, and then g·gᵀ, which estimates
// the curvature. Those of several samples add up.
func (t *Fitting) Scores(s Sample) []float64 {
	n := len(t.free)
	ends := make([][2]*Family, n)
	for j := range ends {
		for side := range ends[j] {
			moved := t.Theta()
			moved[j] += differenceStep * float64(2*side-1)
			ends[j][side] = t.at(moved)
		}
	}
	sums, g := make([]float64, n+n*n), make([]float64, n)
	for i := range s.Len {
		for j, f := range ends {
			g[j] = (f[1].Match(s.At(i)).LogZ - f[0].Match(s.At(i)).LogZ) / (2 * differenceStep)
		}
		floats.Add(sums[:n], g)
		for j, v := range g {
			floats.AddScaled(sums[n+j*n:][:n], v, g)
		}
	}
	return sums
}

// Score takes one step of Newton's by the sum of all the rows' Scores, of at most one in each parameter. It returns
// the largest change that the rows can tell.
func (t *Fitting) Score(sums []float64) (moved float64) {
	n, start := len(t.free), t.Theta()
	vars, curvature := slices.Clone(t.vars), sums[n:]
	for j, v := range vars {
		vars[j].Lower, vars[j].Upper = max(v.Lower, start[j]-1), min(v.Upper, start[j]+1)
	}
	loss := func(theta, grad []float64) (value float64, _ error) {
		step := floats.SubTo(make([]float64, n), theta, start)
		for j := range grad {
			bend := floats.Dot(curvature[j*n:][:n], step)
			value, grad[j] = value+step[j]*(bend/2-sums[j]), bend-sums[j]
		}
		return value, nil
	}
	// A quadratic cannot fail.
	p, _ := newton.At(loss, start)
	p.Curvature = slices.Clone(curvature)
	_, _ = newton.Descend(loss, vars, p, newton.Settings{Tolerance: ownTolerance, Evaluations: ownEvaluations})
	for j, change := range floats.SubTo(start, p.X, start) {
		if change*change*curvature[j*n+j] > 1 {
			moved = max(moved, change, -change)
		}
	}
	t.Move(p.X)
	return moved
}
