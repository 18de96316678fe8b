package learn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/solver"
)

// informs reports whether a stage's information is to stand for the loss's curvature. On few cells it is far
// from that, and where each row has its own noise, the slopes of many parameters may outweigh the stage itself.
func (l *learner) informs(stage solver.Stage) bool {
	entries := float64(len(l.gradient.Noise) * (len(l.vars) - len(l.params)))
	return stage.Informs && l.cells >= MixtureCells && entries <= min(mostSlopeEntries, stage.Cost/slopeEntryCost)
}

// informed is loss that also sets o.information, and a curvature for the optimiser. It leaves that alone if
// the information is of no use.
func (l *learner) informed(o *optimum, proximal bool) func(theta, grad, curvature []float64) (float64, error) {
	loss, n := l.loss(o.stage), len(l.vars)
	return func(theta, grad, curvature []float64) (float64, error) {
		info := &solver.Information{Slopes: l.noiseSlopes(theta, o.stage.Rows), Matrix: make([]float64, n*n)}
		l.gradient.Information = info
		value, err := loss(theta, grad)
		if l.gradient.Information = nil; err != nil || !finite(value) {
			return value, err
		}
		if proximal {
			value += l.proximalPenalty(o, theta, grad, 1)
		}
		if !finite(floats.Sum(info.Matrix)) {
			return value, nil
		}
		l.addPenaltyCurvature(info.Matrix, theta, 1/o.stage.Share)
		o.information, o.informedAt = info.Matrix, slices.Clone(theta)
		copy(curvature, info.Matrix)
		// Where the loss levels off as c·exp(θ), its curvature is its slope, while the information falls as the square of that.
		for i, v := range l.variables(theta) {
			curvature[i*n+i] += (min(math.Abs(grad[i])*v.Step, plateauCurvature/o.stage.Share) + leastCurvature) / (v.Step * v.Step)
		}
		return value, nil
	}
}

// noiseSlopes returns the derivative of the noise's blocks by each of its parameters.
func (l *learner) noiseSlopes(theta []float64, rows []int32) (slopes [][]float64) {
	own := slices.Clone(theta[len(l.params):])
	if len(own) == 0 {
		return nil
	}
	here := slices.Clone(l.Noise.Blocks(own, nil, rows).Blocks)
	for j, x := range own {
		own[j] += jacobianStep
		slope := floats.SubTo(make([]float64, len(here)), l.Noise.Blocks(own, nil, rows).Blocks, here)
		floats.Scale(1/jacobianStep, slope)
		own[j], slopes = x, append(slopes, slope)
	}
	return slopes
}

// addPenaltyCurvature adds that of the user's priors and the guide and, with a weight, the diagonal of the noise's penalty's.
func (l *learner) addPenaltyCurvature(h, theta []float64, weight float64) {
	n, split := len(theta), len(l.params)
	for i, prior := range l.userPriors {
		h[i*n+i] += prior.Precision
	}
	l.guide.addCurvature(h, theta)
	own, here := slices.Clone(theta[split:]), make([]float64, n-split)
	l.Noise.Penalty(here, own, weight)
	for j, x := range own {
		there := make([]float64, len(own))
		own[j] += jacobianStep
		l.Noise.Penalty(there, own, weight)
		own[j] = x
		h[(split+j)*(n+1)] += math.Abs(there[j]-here[j]) / jacobianStep
	}
}
