package choose

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/model/score"
)

// merit is positive if a model should take the place of another, and the larger the better.
//
// It must predict the rows that are shaped like the query clearly better. Or it must fit nearby rows clearly
// better, where errors are many and tell much, and predict the others no worse.
func (d *data) merit(old, next *result) float64 {
	// Parameters that were learned from the very rows that are scored gain about a nat each.
	plan := &d.parts[0].plan
	optimism := float64(next.parameters-old.parameters) * plan.Seen() / float64(len(plan.Learn)*len(d.outputs))
	fit, shaped := logScore.gain(old.near, next.near).less(optimism), old.isShaped() && next.isShaped()
	before, after, z, slack := old.near, next.near, nearErrors, 0.0
	if shaped {
		before, after, z, slack = old.far, next.far, farErrors, mostSkillLost
	}
	skill, square := rankedScore.gain(before, after).less(optimism), squaredError.gain(before, after)
	price := d.price(old, next)
	switch {
	case next.has(regression) && !old.has(regression) && old.fadesBefore(plan.Horizon):
		// The kernel adds nothing to the forecast. A regression is simpler, and a thinned sample hides part of what it gains.
		return skill.mean + skill.se
	case old.Log && !next.Log:
		return skill.mean
	case square.mean < -square.se:
	case !shaped && !next.Robust && fit.mean < -mostFitLost:
		// It is sure of some rows that it gets wrong, which the CRPS hardly minds.
	case len(next.terms) > len(old.terms) && next.lostNoise(old) && fit.mean < resolvedFit:
		// A term that only stands in for the noise predicts as well, but passes that noise off as f.
	case skill.beyond(z, max(price, leastSkill)):
		return skill.mean + fitWeight*min(max(fit.mean, 0), 1)
	case price == 0 && fit.beyond(fitErrors, leastFit) && skill.mean > -min(skill.se, slack):
		return max(skill.mean, 0) + fitWeight*min(fit.mean, 1)
	}
	return 0
}

// price is the skill that a change must gain for drawbacks which the comparison does not show, or 0.
func (d *data) price(old, next *result) float64 {
	switch {
	case next.Robust:
		// Its bands are for clean rows alone, and its fit takes several times as long.
		return dearSkill + max(level-next.coverage(), 0)
	case next.Degree == 2 && old.Degree < 2:
		// A parabola soon leaves the data.
		return dearSkill
	case len(next.terms) > len(old.terms) && !d.isExact() && !d.isSeries():
		// It was compared by an exact solver, and will be fitted by neighbours, which serve a sum slowly and less well.
		return dearSkill
	}
	return 0
}

// fadesBefore reports whether a horizon is many times each of the kernel's lengths.
func (r *result) fadesBefore(horizon float64) bool {
	lasts := func(p model.Parameter) bool {
		return strings.Contains(p.Name, ".length") && p.Value*outlasted > horizon
	}
	return !slices.ContainsFunc(r.learned, func(l *model.Learned) bool { return slices.ContainsFunc(l.Parameters, lasts) })
}

func (r *result) isShaped() bool {
	return slices.ContainsFunc(r.far, func(outputs []losses) bool { return outputs != nil })
}

// coverage is the share of nearby rows that their bands hold.
func (r *result) coverage() float64 {
	return score.Coverage(slices.Concat(arrays.Map(slices.Concat(r.near...), func(l losses) []float64 { return l.z })...), level)
}

// lostNoise reports whether an output of the first group has far less white noise than under another model.
func (r *result) lostNoise(old *result) bool {
	before, after := old.learned[0], r.learned[0]
	ratios := floats.DivTo(make([]float64, len(r.near[0])), after.Noise.Variances(), before.Noise.Variances())
	units := after.Unit / before.Unit
	return slices.ContainsFunc(ratios, func(ratio float64) bool { return ratio*units*units < leastNoiseLeft })
}
