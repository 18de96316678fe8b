package dense

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// runsAlongQueries reports whether the model's rows are too few to fill vectors, and the sites many. That adds
// the terms of a mean in another order, so it is not for coefficients whose rounding would show.
func (p *predictor) runsAlongQueries(sites int) bool {
	return p.outputs() == 1 && len(p.metrics) == 0 && p.size <= fewRows && sites >= manySites &&
		!slices.ContainsFunc(p.solved, func(z []float64) bool { return !(simd.Dot(z, z) < largeCoefficients) })
}

// predictAlongQueries adds to the moments from kᵀ, which has a long row for each of the model's.
func (p *predictor) predictAlongQueries(ctx context.Context, m *solver.Moments, summands kernel.Sum, cells axis) error {
	starts := arrays.Map(arrays.Sequence[int](p.size), func(r int) int { return r * queryRun })
	var unit unitFactor
	if m.V != nil && p.size <= substitutedRows {
		unit = newUnitFactor(p.factor)
	}
	// The variance of a lone summand goes onto the results, which are fewer than the covariances.
	lone, scale := len(summands) == 1 && (m.V == nil || unit.steps != nil), 1.0
	if lone = lone && summands[0].B[0] > 1/largeCoefficients && summands[0].B[0] < largeCoefficients; lone {
		scale = summands[0].B[0]
		unit.scaleForms(scale * scale)
	}
	negated := arrays.Map(p.solved, func(z []float64) []float64 { return floats.ScaleTo(make([]float64, len(z)), -scale, z) })
	return parallel.Chunks(ctx, cells.size, queryTask, func(_, lo, hi int) (err error) {
		e := borrowEvaluator()
		defer e.release()
		e.w = arrays.Resized(e.w, (p.size+formRows)*queryRun)
		for ; lo < hi && err == nil; lo += queryRun {
			k := packed.Block{J: lo, Rows: p.size, Cols: min(queryRun, hi-lo), Stride: queryRun, Data: e.w}
			if lone {
				w := e.window(k, p.axis, cells)
				summands[0].Block(k.Data, k.Stride, w.a, w.b, &e.kernel)
			} else {
				e.covariance(k, summands, p.axis, cells)
			}
			for v, weights := range negated {
				simd.SubRows(m.Means[v][lo:][:k.Cols], weights, k.Data, starts)
			}
			if unit.steps != nil {
				unit.subForms(m.V[lo:][:k.Cols], k)
			} else if m.V != nil {
				err = p.factor.SubForms(ctx, m.V[lo:][:k.Cols], k)
			}
		}
		return err
	})
}

// scaleForms multiplies D⁻¹.
func (u unitFactor) scaleForms(scale float64) {
	step := 0
	inSteps(u.groups, func(i, j int) {
		if i == j {
			u.steps[step] *= scale
		}
		step++
	})
}
