package choose

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/choose/holdout"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/model/score"
)

// merit is positive if a model should take the place of another, and the larger the better.
//
// It must predict the rows that are shaped like the query clearly better. Or it must fit nearby rows clearly
// better, where errors are many and tell much, and predict the others no worse.
func (d *data) merit(old, next *result) float64 {
	if !slices.Equal(old.Likelihoods, next.Likelihoods) {
		return d.meritOfLikelihood(old, next)
	}
	fit, shaped := d.fit(old, next), old.isShaped() && next.isShaped()
	plan := &d.parts[0].plan
	before, after, z, slack, given := old.near, next.near, nearErrors, 0.0, len(plan.Near)
	if shaped {
		before, after, z, slack, given = old.far, next.far, farErrors, mostSkillLost, len(plan.Folds[0].Given)
	}
	thinning := d.thinning(old, next, given)
	// A hundredth of a Gaussian's CRPS is about a hundredth of a nat, so either score can take the other's place.
	score := rankedScore
	if old.lacksCRPS {
		score = logScore
	}
	skill, square := score.gain(before, after).less(d.optimism(old, next)-thinning), squaredError.gain(before, after).less(-2*thinning)
	price := d.price(old, next)
	switch {
	case next.has(regression) && !old.has(regression) && old.fadesBefore(plan.Horizon):
		// The kernel adds nothing to the forecast. A regression is simpler, and a thinned sample hides part of what it gains.
		return skill.mean + skill.se
	case old.Log && !next.Log && !old.lacksCRPS:
		return skill.mean
	case price == 0 && !slices.Equal(old.groupings, next.groupings) && fit.beyond(plainErrors, resolvedFit) && skill.mean > -min(2*skill.se, slack):
		// How subjects differ shows plainly among their own rows, and hardly at all in the few means of new ones.
		return max(skill.mean, 0) + fitWeight*min(fit.mean, 1)
	case old.lacksCRPS && plan.Shape != holdout.Forecast && plan.Shape != holdout.Onward && next.evidenceOver(old) < d.leastEvidence(old, next):
		// Counts and outcomes tell so little that some of many rivals predict them better by luck. The evidence is steadier.
	case next.has(oneLength) && !old.has(oneLength) && next.evidenceOver(old) > 0 && skill.mean > -min(skill.se, mostSkillLost):
		// It is the simpler, so it need only be as good.
		return max(skill.mean, leastSkill)
	case square.mean < -square.se:
	case price == 0 && next.regroups(old) && next.evidenceOver(old) > clearEvidence && fit.mean > 0 && skill.mean > -min(skill.se, slack):
		// Neither is the simpler, and the evidence sees what rows left out singly do not: how far subjects spread.
		return max(skill.mean, 0) + fitWeight*min(fit.mean, 1)
	case plan.Shape == holdout.NewSites && fit.mean < -fit.se && !skill.beyond(nearErrors, price):
		// A new site is predicted from nearby rows too, so a small gain that those contradict is luck.
	case !shaped && !next.Robust && fit.mean < -mostFitLost:
		// It is sure of some rows that it gets wrong, which the CRPS hardly minds.
	case len(d.summands(next.candidate)) > len(d.summands(old.candidate)) && next.lostNoise(old) && fit.mean < resolvedFit:
		// A term that only stands in for the noise predicts as well, but passes that noise off as f.
	case skill.beyond(z, max(price, leastSkill)):
		return skill.mean + fitWeight*min(max(fit.mean, 0), 1)
	case price == 0 && fit.beyond(fitErrors, leastFit) && skill.mean > -min(skill.se, slack):
		return max(skill.mean, 0) + fitWeight*min(fit.mean, 1)
	case price == 0 && old.lacksCRPS && skill.beyond(1, 0) && square.beyond(1, 2*leastSkill) && next.evidenceOver(old) > clearEvidence:
		// A count or an outcome tells too little for one score to be clear, so three must agree.
		return skill.mean
	case shaped && d.isLong() && next.refines(old) && skill.mean > 0 && fit.beyond(1, leastFit):
		// The number of harmonics is a matter of degree. A feast is a few days a year, so its gain is never many errors.
		return skill.mean
	}
	return 0
}

// leastEvidence is what a change must gain on counts, outcomes or limits. Where those are few, a richer kernel or noise that
// has won by luck predicts far worse than the default, so it needs clear support.
func (d *data) leastEvidence(old, next *result) float64 {
	if d.rows < fewWeakRows && next.parameters > old.parameters && slices.Equal(old.groupings, next.groupings) {
		return strongEvidence
	}
	return 0
}

// fit is the gain in the log score of nearby rows.
func (d *data) fit(old, next *result) gain {
	return logScore.gain(old.near, next.near).less(d.optimism(old, next) - d.thinning(old, next, len(d.parts[0].plan.Near)))
}

func (d *data) fitsBetter(old, next *result) bool {
	return d.fit(old, next).beyond(nearErrors, leastFit)
}

// optimism is a nat for each further parameter that was learned from the very rows that are scored.
func (d *data) optimism(old, next *result) float64 {
	plan := &d.parts[0].plan
	return float64(next.parameters-old.parameters) * plan.Seen() / float64(len(plan.Learn)*len(d.outputs))
}

// thinning is what further columns of the trend lose by being fitted to a sample, and will not lose in the fit. Each
// adds 1/rows to the variance of an error, and so half of that to the log score and to the CRPS's share.
func (d *data) thinning(old, next *result, given int) float64 {
	if len(d.parts[0].plan.Near) >= len(d.outputs[0]) {
		return 0
	}
	return float64(next.columns-old.columns) * max(1/float64(given)-float64(d.groups)/float64(d.rows), 0) / 2
}

// evidenceOver charges a nat for each further parameter, and more for a column of the trend, whose flat prior costs nothing.
func (r *result) evidenceOver(old *result) float64 {
	return r.evidence - old.evidence - float64((r.parameters-old.parameters+columnNats*(r.columns-old.columns))*len(r.learned))
}

// regroups reports whether a model differs from another in how labels depart, and has no more parameters for that.
func (r *result) regroups(old *result) bool {
	return !slices.Equal(r.groupings, old.groupings) && r.parameters <= old.parameters && r.columns == old.columns
}

// refines reports whether a model differs from another only by more harmonics of the seasons that it has.
func (r *result) refines(old *result) bool {
	return r.has(shrunk) && !old.has(shrunk) || r.columns > old.columns && len(r.changes) == len(old.changes) && r.Degree == old.Degree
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
	}
	return d.priceOfWork(old, next)
}

// priceOfWork is for the time of the fit to all rows, where that is long. Each step of learning evaluates every factor
// of the kernel, and there is about a step for each parameter.
func (d *data) priceOfWork(old, next *result) float64 {
	work := func(r *result) float64 {
		factors := 0
		for _, f := range slices.Concat(d.summands(r.candidate)...) {
			factors += arith.Bit(f.family != "category") + varyingFactors*arith.Bit(f.varies != nil)
		}
		return float64(max(factors, 1) * (baseSteps + r.parameters))
	}
	// The curves of labels have a solver of their own.
	if ratio := work(next) / work(old); ratio >= leastWork && d.isDear() && slices.Equal(old.groupings, next.groupings) {
		return workSkill * math.Log2(ratio)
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
