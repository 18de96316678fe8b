package model

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/lattice"
	"github.com/gpfit/gpfit/internal/solver"
)

// A gaussianRule averages over independent standard Gaussians. Its weights sum to one.
type gaussianRule struct {
	// deviates has a column for each Gaussian, with an entry for each node.
	deviates [][]float64
	weights  []float64
}

// The rule of level 0 only serves to judge that of level 1, whose nodes also put a tail's chance within about a tenth.
const lineNodes, lineGrowth, cubeNodes, cubeGrowth = 48, 3, 256, 4

// ruleNodes counts those of a level.
func ruleNodes(dimensions, level int) int {
	switch dimensions {
	case 0:
		return 1
	case 1:
		return lineNodes * int(math.Pow(lineGrowth, float64(level)))
	}
	return max(cubeNodes, 8<<bits.Len(uint(dimensions))) * int(math.Pow(cubeGrowth, float64(level)))
}

// newGaussianRule returns a rule that shares no node with that of another level, so that two do not miss the same ripple.
func newGaussianRule(dimensions, level int) gaussianRule {
	n := ruleNodes(dimensions, level)
	r := gaussianRule{arrays.Zeros(dimensions, n), make([]float64, n)}
	switch dimensions {
	case 0:
	case 1: // the trapezoid rule, which reaches further at each level in case the tails matter
		reach := float64(6 + level)
		for i, z := range floats.Span(r.deviates[0], -reach, reach) {
			r.weights[i] = -z * z / 2
		}
	default:
		// Nodes from a wider Gaussian see the tails, and fade towards the cube's faces as a lattice needs. This width
		// costs about a third of the nodes in any dimension.
		width := 1 + math.Pow(float64(dimensions), -0.75)
		for d, column := range lattice.New(n, dimensions).Shifted(rand.New(rand.NewPCG(uint64(level), 1))) {
			for i, u := range column {
				z := distuv.UnitNormal.Quantile(u)
				r.deviates[d][i] = width * z
				r.weights[i] -= (width*width - 1) * z * z / 2
			}
		}
	}
	total := floats.LogSumExp(r.weights)
	r.weights = arrays.Map(r.weights, func(log float64) float64 { return math.Exp(log - total) })
	r.whiten()
	return r
}

// whiten makes the nodes' mean and covariance exact, and with them the moments of any linear function.
func (r gaussianRule) whiten() {
	k, weighted := len(r.deviates), make([]float64, len(r.weights))
	cov, root := make([]float64, k*k), make([]float64, k*k)
	for a, column := range r.deviates {
		floats.AddConst(-floats.Dot(column, r.weights), column)
		floats.MulTo(weighted, column, r.weights)
		for b, other := range r.deviates[:a+1] {
			cov[a*k+b] = floats.Dot(weighted, other)
		}
	}
	solver.BlockRoot(root, cov, k)
	for a, column := range r.deviates {
		for b, other := range r.deviates[:a] {
			floats.AddScaled(column, -root[a*k+b], other)
		}
		floats.Scale(1/root[a*k+a], column)
	}
}
