package learn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/kernel"
)

// estimates returns the result's values, with standard errors by the delta method: J·H⁻¹·Jᵀ, where
// H is the Hessian of the loss in the parameters that are not at a bound.
func (l *learner) estimates(best *optimum, r *Result) ([]Estimate, error) {
	ofKernel := r.Kernel.Values()
	out := arrays.Map(slices.Concat(ofKernel, r.Noise.Values()), func(v kernel.Value) Estimate { return Estimate{v, math.NaN()} })
	if len(best.Grad) == 0 || l.Rough {
		return out, nil
	}
	vars := l.variables(best.X)
	h, err := l.curvature(best)
	if h == nil {
		return out, err
	}
	n := len(vars)
	l.hessian = slices.Clone(h)
	jacobian := l.jacobian(best.X, vars, ofKernel)
	for i := range vars {
		if l.bound(best.X, i) != 0 {
			for j := range n {
				h[i*n+j], h[j*n+i] = 0, 0
			}
			jacobian.SetCol(i, make([]float64, len(out)))
		}
	}
	curvatures, directions := newton.Eigen(h, vars)
	var loadings mat.Dense
	loadings.Mul(jacobian, directions)
	for k := range out {
		if !out[k].Fixed {
			out[k].SD = standardError(loadings.RawRowView(k), curvatures)
		}
	}
	return out, nil
}

// curvature measures the Hessian where that is cheap or asked for. Otherwise it takes the information, if that is at
// hand or cheap, or else returns nil.
func (l *learner) curvature(best *optimum) (_ []float64, err error) {
	n := len(best.X)
	switch cost := float64(l.coupled(best.stage)) * best.stage.Cost; {
	case l.StandardErrors || cost <= measuredBudget:
	case best.information != nil && l.within(nearOptimum, best.informedAt, best.X):
		return slices.Clone(best.information), nil
	case l.informs(best.stage) && best.stage.Cost <= errorBudget:
		best.information = nil
		_, err = l.informed(best, false)(best.X, make([]float64, n), make([]float64, n*n))
		return slices.Clone(best.information), err
	case cost > errorBudget:
		return nil, nil
	}
	l.progress.begin("standard errors", 1, len(l.vars))
	at := &best.Point
	if l.leaps(best.stage) {
		if at, err = newton.At(l.loss(best.stage), best.X); err != nil || !finite(at.Value) {
			return nil, err
		}
	}
	return l.hessianAt(best.stage, at)
}

// standardError is NaN for a value that moves with no direction, or with an undetermined one.
func standardError(loadings, curvatures []float64) float64 {
	var variance, total, undetermined float64
	for j, loading := range loadings {
		total += loading * loading
		if curvatures[j] > leastCurvature {
			variance += loading * loading / curvatures[j]
		} else {
			undetermined += loading * loading
		}
	}
	if undetermined >= undeterminedShare*total {
		return math.NaN()
	}
	return math.Sqrt(variance)
}

// jacobian returns the derivatives of the values by θ, measured in steps. ofKernel are the kernel's at θ.
func (l *learner) jacobian(theta []float64, vars []newton.Variable, ofKernel []kernel.Value) *mat.Dense {
	ofNoise := l.noiseAt(theta).Values()
	out := mat.NewDense(len(ofKernel)+len(ofNoise), len(vars), nil)
	set := func(first, i int, here, there []kernel.Value) {
		for k, v := range there {
			out.Set(first+k, i, (v.Value-here[k].Value)/jacobianStep)
		}
	}
	var moved []float64
	for i, v := range vars {
		if moved = raised(moved, theta, []int{i}, jacobianStep*v.Step); i < len(l.params) {
			set(0, i, ofKernel, l.passing.glance(l, moved).Values())
		} else {
			set(len(ofKernel), i, ofNoise, l.noiseAt(moved).Values())
		}
	}
	return out
}

// bound returns -1 or 1 if element i is at its lower or upper bound, and otherwise 0.
func (l *learner) bound(theta []float64, i int) int {
	switch v := l.vars[i]; {
	case theta[i] <= v.Lower+boundSlack:
		return -1
	case theta[i] >= v.Upper-boundSlack:
		return 1
	}
	return 0
}
