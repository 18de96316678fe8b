package learn

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/solver"
)

// Tails is a likelihood with heavy tails, as a weight that divides a row's noise. square is eᵀS⁻¹e over
// the row's observed cells, where e is its prediction error and S its predictive covariance. chance
// is that of the row's being an outlier.
type Tails func(square float64, cells int) (weight, chance float64)

// learnRobustly alternates between weighing the rows and learning under those weights.
func (l *learner) learnRobustly() (*optimum, error) {
	best := startingAt(l.start)
	var err error
	if len(l.vars) > 0 {
		if best, err = l.learn(); err != nil {
			return nil, err
		}
	}
	for round := range robustRounds {
		l.progress.begin("weighing rows", 0.2, typicalDescent)
		change, err := l.reweigh(best.X, round == 0 && len(l.vars) > 0)
		switch {
		case err != nil:
			return nil, err
		case len(l.vars) == 0:
		case round == 1:
			// The outliers may have led the first fit to the wrong optimum altogether.
			best, err = l.learn()
		default:
			best.rivals = nil
			err = l.descend(best, best.stage, descent{Settings: newton.Settings{Tolerance: max(reweighTolerance, l.tolerance(best.stage)), Evaluations: reweighEvaluations}})
		}
		if err != nil {
			return nil, err
		}
		if (change < settledWeights || l.Rough) && round > 1 {
			break
		}
	}
	if len(l.vars) > 0 {
		err = l.polish(best, best.stage)
	}
	return best, err
}

// residual is how a row compares with its prediction from the others, under its unweighted noise.
type residual struct {
	square float64 // eᵀS⁻¹e
	share  float64 // of S that is the row's own noise
	cells  int
}

// reweigh sets the weights for the model at θ, and returns the root mean square change of their
// logs. With rescale, errors are measured against their median, as outliers still inflate σ².
func (l *learner) reweigh(theta []float64, rescale bool) (float64, error) {
	before := slices.Clone(l.weight)
	for range reweighPasses {
		residuals, err := l.residuals(theta)
		if err != nil {
			return 0, err
		}
		scale := 1.0
		if rescale {
			scale = min(medianScale(residuals), 1)
		}
		for i, s := range residuals {
			weight, chance := l.Tails(s.square/scale, s.cells)
			excess := 1/weight - 1
			// To widen S by the excess, a clear outlier's noise must grow by more, the less of S it is.
			excess *= 1 + math.Pow(chance, clearOutlierPower)*(1/s.share-1)
			l.weight[i] = max(1/(1+excess), LeastWeight)
		}
		l.Noise = l.Noise.Weighted(l.weight)
	}
	sum := 0.0
	for i, w := range l.weight {
		sum += math.Pow(math.Log(w/before[i]), 2)
	}
	return math.Sqrt(sum / float64(len(before))), nil
}

// medianScale is the factor on S that puts half the rows below the median of their χ².
func medianScale(residuals []residual) float64 {
	ratios := make([]float64, len(residuals))
	for i, s := range residuals {
		d := float64(s.cells)
		root := 1 - 2/(9*d) // Wilson and Hilferty's approximation
		ratios[i] = s.square / (d * root * root * root)
	}
	slices.Sort(ratios)
	return max(ratios[len(ratios)/2], LeastWeight)
}

// leaveOneOut returns the blocks A_ii and z̄ = A(Y − Hβ) at θ, and the noise without its jitter.
func (l *learner) leaveOneOut(theta []float64) (a, z []float64, n *solver.Noise, err error) {
	m := l.kernelAt(theta)
	n = l.Noise.Blocks(theta[len(l.params):], nil, nil)
	_, err = WithJitter(m, l.Data, l.jitter, func(jitter []float64) error {
		conditional, err := l.solver.Condition(l.ctx, m, n.PlusDiagonal(jitter))
		if err != nil {
			return err
		}
		gram, logDet, err := conditional.Gram(l.ctx)
		if err != nil {
			return err
		}
		diagonal, err := conditional.LeaveOneOut(l.ctx, l.Data.Columns(), nil)
		if err != nil {
			return err
		}
		beta, _ := solver.Profile(gram, logDet, l.cells)
		a, z = diagonal.A, slices.Clone(diagonal.Solved[0])
		for k, b := range beta {
			for cell, v := range diagonal.Solved[k+1] {
				z[cell] -= b * v
			}
		}
		return nil
	})
	return a, z, n, err
}

func (l *learner) residuals(theta []float64) ([]residual, error) {
	a, z, n, err := l.leaveOneOut(theta)
	if err != nil {
		return nil, err
	}
	q, out := l.Data.Q, make([]residual, l.Data.Rows())
	return out, parallel.Chunks(l.ctx, len(out), chunkRows, func(_, lo, hi int) error {
		s, e := make([]float64, q*q), make([]float64, q)
		for i := lo; i < hi; i++ {
			copy(s, a[i*q*q:])
			out[i] = rowResidual(s, e, z[i*q:][:q], n.Row(i), l.weight[i])
		}
		return nil
	})
}

// rowResidual takes A_ii in s, and e as scratch. The row's error is e = A_ii⁻¹z̄_i, with covariance
// A_ii⁻¹ under the weighted noise, and S = A_ii⁻¹ − (1 − weight)·noise without the weight.
func rowResidual(s, e, z, noise []float64, weight float64) residual {
	q, unknown := len(z), residual{share: 1, cells: 1}
	clear(e)
	if !solver.BlockInverse(s, e, q) {
		return unknown
	}
	var out residual
	for k, v := range s {
		if z[k/q] != 0 && z[k%q] != 0 {
			s[k] = v - (1-weight)*noise[k]
		}
		e[k/q] += v * z[k%q]
	}
	if !solver.BlockInverse(s, make([]float64, q), q) {
		return unknown
	}
	for k, v := range s {
		out.square += e[k/q] * v * e[k%q]
		out.share += v * weight * noise[k]
		if k/q == k%q && v > 0 {
			out.cells++
		}
	}
	if out.cells == 0 {
		return unknown
	}
	out.share = max(out.share/float64(out.cells), LeastWeight)
	return out
}
