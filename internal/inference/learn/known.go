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
