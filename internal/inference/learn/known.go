package learn

import (
	"slices"

	"github.com/gpfit/gpfit/internal/kernel"
)

// Earlier is what a like problem learned, perhaps from other rows.
type Earlier struct {
	Kernel *kernel.Model
	Noise  NoiseModel
}

// followedCells are so many that one descent costs more than its chance of a wrong optimum is worth.
const followedCells = 2000

// followEarlier starts a rough fit of many cells from the earlier one alone, if that had the same kernel.
func (l *learner) followEarlier() {
	sameName := func(a, b kernel.Param) bool { return a.Name == b.Name }
	if l.Rough && !l.Warm && l.Earlier != nil && l.cells >= followedCells && slices.EqualFunc(l.params, l.Earlier.Kernel.Params(), sameName) {
		l.start, l.Warm = l.clamped(l.knownStarts()[0]), true
	}
}

// knownStarts returns the starts that owe nothing to these rows: an earlier fit's values, and the priors' medians.
func (l *learner) knownStarts() (points [][]float64) {
	if e := l.Earlier; e != nil {
		theta, values := l.Kernel.Theta(), e.Kernel.Theta()
		for j, old := range e.Kernel.Params() {
			// A rough fit may start from a kernel of another family.
			same := func(p kernel.Param) bool {
				isScale := p.Role == kernel.Length || p.Role == kernel.Variance
				return p.Name == old.Name || l.Rough && isScale && p.Role == old.Role &&
					p.Summand == old.Summand && p.Factor == old.Factor && p.Input == old.Input && p.Output == old.Output
			}
			if i := slices.IndexFunc(l.params, same); i >= 0 {
				theta[i] = values[j]
			}
		}
		points = append(points, slices.Concat(theta, l.Noise.StartedAt(e.Noise).Theta()))
	}
	if slices.ContainsFunc(l.userPriors, kernel.Prior.Given) {
		points = append(points, slices.Clone(l.start))
	}
	return points
}
