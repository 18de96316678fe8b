package learn

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel"
)

// weakPriors returns a Gaussian prior for each element of θ, for the average over θ. They are set by the
// spacing, span and variance of the data, and take no part in the search for the best θ. The precision is
// zero where the loss has a prior or a penalty already.
func (l *learner) weakPriors(best []float64) []kernel.Prior {
	priors := make([]kernel.Prior, 0, len(best))
	for i, p := range l.params {
		centre, sd := p.Typical, shapeSD
		switch {
		case p.Prior.Given():
			sd = math.Inf(1)
		case p.Role == kernel.Variance:
			sd = varianceSD
		case p.Role == kernel.Period:
			centre, sd = best[i], periodSD
		case p.Role == kernel.Length && p.Span > 0:
			centre, sd = l.scales.Length(p, lengthReach), max(lengthSD, (l.scales.Length(p, 1)-l.scales.Length(p, 0))/2)
		}
		priors = append(priors, kernel.Prior{Centre: centre, Precision: 1 / (sd * sd)})
	}
	for _, p := range l.Noise.Params() {
		priors = append(priors, p.Prior)
	}
	return priors
}

// energy returns −log of the priors' density at θ, up to a constant, and adds its gradient to grad unless that is nil.
func energy(priors []kernel.Prior, theta, grad []float64) (sum float64) {
	for i, p := range priors {
		gap := theta[i] - p.Centre
		if sum += p.Precision * gap * gap / 2; grad != nil {
			grad[i] += p.Precision * gap
		}
	}
	return sum
}

// levels lists the elements of θ that, raised alike, scale K + N as a whole. It is nil unless every variance
// is free, with no bounds or prior of the user's.
func (l *learner) levels(theta []float64) (levels []int) {
	for i, p := range l.params {
		if p.Role == kernel.Variance && (p.Bounded || p.Prior.Given()) {
			return nil
		} else if p.Role == kernel.Variance {
			levels = append(levels, i)
		}
	}
	for j, p := range l.Noise.Params() {
		if p.Level {
			levels = append(levels, len(l.params)+j)
		}
	}
	entries := func(theta []float64) []float64 {
		all := slices.Clone(l.Noise.Blocks(theta[len(l.params):], nil, nil).Blocks)
		for _, c := range l.passing.glance(l, theta).Summands() {
			all = append(all, c.B...)
		}
		return all
	}
	doubles := func(a, b float64) bool { return math.Abs(b-2*a) <= 1e-9*math.Abs(b) }
	if l.Noise.StatesErrors() || !slices.EqualFunc(entries(theta), entries(raised(nil, theta, levels, math.Ln2)), doubles) {
		return nil
	}
	return levels
}

// raised returns a copy of θ, in spare if it fits, with an amount added to some elements.
func raised(spare, theta []float64, elements []int, by float64) []float64 {
	theta = append(spare[:0], theta...)
	for _, i := range elements {
		theta[i] += by
	}
	return theta
}
