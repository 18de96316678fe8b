package choose

import (
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/schema"
)

// This file finds the columns of whole numbers that are codes of labels, such as subjects' numbers. That comes before
// all else, since the held-out rows depend on it.

// namedCodes are the inputs that the query names as labels, whatever they hold.
func (d *data) namedCodes() []string {
	text := labelInputs(d.Set)
	return slices.DeleteFunc(slices.Clone(d.Population), func(name string) bool {
		c, err := d.Set.Table.Column(name)
		return err != nil || c.Tick > 0 || !d.Open.Kernel || !slices.Contains(d.Set.Roles.X, name) || slices.Contains(text, name)
	})
}

// findCodes adds those that serve better as labels, and the treatments that any labels are nested in.
func (d *data) findCodes(ctx context.Context) []string {
	near := *d
	near.parts = arrays.Map(d.parts, func(p part) part {
		p.plan.Folds = nil
		return p
	})
	codes := d.withTreatmentCodes(d.codes)
	suspects := slices.DeleteFunc(d.suspects(), func(c column) bool { return slices.Contains(codes, c.Name) })
	if len(suspects) == 0 {
		return codes
	}
	s := near.newSearch(ctx, d.coded(codes, nil))
	if s.best == nil {
		return codes
	}
	// A kernel on the wrong scale would blur the comparison.
	s.improve(ctx, near.logInputs(s.best))
	best := s.best
	for _, c := range suspects[:min(len(suspects), mostSuspects)] {
		if slices.Contains(codes, c.Name) || slices.Contains(best.LogInputs, c.Name) {
			continue
		}
		more := d.withTreatmentCodes(append(slices.Clip(codes), c.Name))
		labelled := near.try(ctx, d.coded(more, best.LogInputs), nil)
		if labelled == nil {
			continue
		}
		if !near.favoursLabels(c, best, labelled) {
			continue
		}
		// The gain may be that of any second term, and not of the labels.
		g, _ := labelled.grouping(c.Name)
		g.ordered = true
		if ordered := near.try(ctx, d.grouped(labelled.candidate, g), nil); ordered == nil || !near.fitsBetter(labelled, ordered) {
			best, codes = labelled, more
		}
	}
	return codes
}

// favoursLabels also takes the evidence, since a row is predicted mostly from its own subject's, whatever is assumed of
// the others. Subjects that are numbered 1, 2, 3 need only predict as well, since their order is then of no use.
func (d *data) favoursLabels(c column, numbers, labels *result) bool {
	fit, evidence := d.fit(numbers, labels), labels.evidenceOver(numbers)
	isAsGood := c.counts() && d.hasAllAsked(c) && fit.mean > -min(nearErrors*fit.se, mostFitLost)
	// Any two models predict counts and outcomes about as well, even one that takes a map's rows and columns for labels.
	isAsGood = isAsGood && (!numbers.lacksCRPS || evidence > 0)
	return d.fitsBetter(numbers, labels) || d.hasCurves(c) && (isAsGood || evidence > clearEvidence && fit.mean > -2*mostFitLost)
}

// coded is a model of some codes that is free enough to stand against a kernel of them as numbers.
func (d *data) coded(codes, logInputs []string) candidate {
	c := d.start(codes)
	c.LogInputs = logInputs
	for _, name := range codes {
		g := grouping{label: name}
		if d.hasCurves(d.column(name)) && len(d.varying(c, name)) > 0 {
			g.departure = ownCurve
		}
		c = d.grouped(c, g)
	}
	return c
}

// hasCurves reports whether a column is one of a few inputs, as subjects are beside the time.
func (d *data) hasCurves(c column) bool {
	return slices.Contains(d.Set.Roles.X, c.Name) && len(d.numbers) <= fewInputs+1
}

// counts reports whether whole numbers run 1, 2, 3 or 0, 1, 2.
func (c column) counts() bool {
	return c.span == float64(c.distinct-1) && slices.Contains([]float64{0, 1}, floats.Min(c.values))
}

// mayBeCodes reports whether a column has whole numbers that repeat, and that nothing else needs as numbers.
func (d *data) mayBeCodes(c column) bool {
	isFraction := func(v float64) bool { return v != math.Trunc(v) }
	asked, _ := d.asked(c)
	return !c.isLabel() && c.Unit == 0 && d.canGroup(c) && len(c.values) >= rowsPerCode*c.distinct && !d.isNeededAsIs(c) && !d.isMonotone(c) &&
		!slices.ContainsFunc(c.values, isFraction) && !slices.ContainsFunc(observed(asked), isFraction)
}

// isNeededAsIs reports whether an option or the query refers to a column's own values.
func (d *data) isNeededAsIs(c column) bool {
	roles := d.Set.Roles
	return slices.Contains(d.AsIs, c.Name) || slices.Contains(d.Reading.LonLat, c.Name) || !d.Set.Table.Has(c.Name) ||
		d.Set.Operators != nil || roles.Derivative != "" || slices.Contains(roles.NoiseVaries, c.Name) ||
		slices.ContainsFunc(roles.Intervals, func(v schema.Interval) bool { return v.Input == c.Name })
}

// isMeasured reports whether whole numbers are scattered, and either a covariate, one of many inputs or one of a place's
// coordinates. A station's altitude would serve well as its name, but not at a new station.
func (d *data) isMeasured(c column) bool {
	if float64(c.distinct) >= leastFilled*(c.span+1) {
		return false
	}
	return !d.hasCurves(c) || slices.ContainsFunc(d.numbers, func(other column) bool {
		return other.Name != c.Name && other.distinct > mostTreatments && c.pairsWith(other) < leastNested*c.distinct
	})
}

// pairsWith counts the distinct pairs of two columns' values.
func (c column) pairsWith(other column) int {
	pairs := map[[2]float64]bool{}
	for i, v := range c.values {
		pairs[[2]float64{v, other.values[i]}] = true
	}
	return len(pairs)
}

// suspects are the columns that are worth a trial as labels, those of most values first.
func (d *data) suspects() []column {
	all := slices.DeleteFunc(slices.Concat(d.numbers, d.covariates), func(c column) bool {
		isInput := slices.Contains(d.Set.Roles.X, c.Name)
		if !d.mayBeCodes(c) || c.distinct < leastCodes || isInput && len(d.numbers) == 1 || d.isMeasured(c) {
			return true
		}
		// Among a few inputs, subjects may differ by far less than each one's rows do.
		overSpread, overNoise := jumps(c.values, d.outputs[0])
		isNested := slices.ContainsFunc(slices.Concat(d.numbers, d.labels, d.covariates), c.isNestedIn)
		return overSpread < smoothJumps && !isNested || overNoise < clearJumps && !d.hasCurves(c)
	})
	slices.SortStableFunc(all, func(a, b column) int { return b.distinct - a.distinct })
	return all
}

// jumps compares the steps between the means of y at neighbouring values of x with the spread of those means (von
// Neumann's ratio, halved), and with their errors. For labels in no order the first is about 1; with no effect, so is the second.
func jumps(x, y []float64) (overSpread, overNoise float64) {
	by := map[float64][]float64{}
	for i, v := range y {
		if arrays.Observed(v) {
			by[x[i]] = append(by[x[i]], v)
		}
	}
	var means, steps []float64
	var within, degrees, weighted, before float64
	for k, value := range slices.Sorted(maps.Keys(by)) {
		mean, variance := stat.PopMeanVariance(by[value], nil)
		count := float64(len(by[value]))
		if k > 0 {
			steps = append(steps, (mean-means[k-1])*(mean-means[k-1]))
			weighted += steps[k-1] / (1/count + 1/before)
		}
		means, within, degrees, before = append(means, mean), within+count*variance, degrees+count-1, count
	}
	if !(weighted > 0) {
		return 0, 0
	}
	count := float64(len(steps))
	return floats.Sum(steps) / count / (2 * stat.Variance(means, nil)), weighted / count / (within / degrees)
}

// withTreatmentCodes adds the columns that count a few groups of some label's values. Too few
// values could not show whether they are in order, and a dose seldom runs so.
func (d *data) withTreatmentCodes(codes []string) []string {
	subjects := slices.Concat(d.labels, arrays.Map(codes, d.column))
	for _, c := range slices.Concat(d.numbers, d.covariates) {
		if (c.counts() || c.Name == d.Contrast) && c.distinct <= mostTreatments && d.mayBeCodes(c) && d.hasAllAsked(c) && !slices.Contains(codes, c.Name) &&
			slices.ContainsFunc(subjects, func(inner column) bool { return inner.isNestedIn(c) }) {
			codes = append(slices.Clip(codes), c.Name)
		}
	}
	return codes
}

func (d *data) hasAllAsked(c column) bool {
	asked, _ := d.asked(c)
	return !slices.ContainsFunc(observed(asked), func(v float64) bool { return v < floats.Min(c.values) || v > floats.Max(c.values) })
}
