package model

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/internal/solver/auto"
	"github.com/gpfit/gpfit/notice"
)

// RowWarnings says what the fit made of its rows. source gives a row's place in the user's table.
func (f *Fitted) RowWarnings(source func(row int) message.Row) (warnings []notice.Notice) {
	add := func(when bool, code, format string, args ...any) {
		if when {
			warnings = append(warnings, message.New(code, format, args...))
		}
	}
	add(f.MissingCells() > 0, "missing-cells", "%d output cell(s) are missing; the rest of their rows was used", f.MissingCells())
	warnings = slices.Concat(warnings, f.DroppedTerms(), f.standinWarnings(source))
	add(len(f.flat) > 0, "constant-output", "%s has no variation about its trend, so nothing can be learned "+
		"of its scale, and the width of its bands means little", message.Columns(f.flat))
	if jitter := f.Jitter(); jitter > 0 {
		add(true, "jitter", "the covariance was singular, so jitter of %.3g was added to the noise variance", jitter)
		a, b, found := f.conflictingRows()
		add(found, "conflicting-rows", "rows %d and %d have the same inputs and no noise, but their outputs disagree; "+
			"the fit takes their mean, and its bands are too narrow: leave out {Options.NoiseVar}", source(a), source(b))
	}
	return warnings
}

// DroppedTerms has a warning for each term that some outputs could not identify.
func (f *Fitted) DroppedTerms() (warnings []notice.Notice) {
	for j, term := range f.spec.Terms {
		var outputs message.Columns
		for _, c := range f.dropped {
			if c.Term == j {
				outputs = append(outputs, f.spec.Outputs[c.Output])
			}
		}
		reason := "the data cannot tell it from the other terms"
		if len(term.Factors) > 0 && term.Factors[0].Shape == trend.Step {
			reason = "it lies outside the data, or no row parts it from another step"
		}
		if outputs != nil {
			warnings = append(warnings, message.New("dropped-term", "dropped the trend term %s of %s: %s", term.Name, outputs, reason))
		}
	}
	return warnings
}

// ParameterWarnings says if the parameters do not describe the present rows, and what learning noticed.
func (f *Fitted) ParameterWarnings() (warnings []notice.Notice) {
	cells, rows, misfit := float64(f.cells), f.data.Rows(), f.Solution().Misfit
	learned := slices.ContainsFunc(f.Learned.Parameters, func(v Parameter) bool { return !v.Fixed })
	switch learnedFrom := f.Learned.Rows; {
	case misfit > max(poorRatio*cells, cells+poorSDs*math.Sqrt(2*cells)):
		advice := message.New("", "fix fewer parameters")
		if learned {
			advice = message.New("", "%s, or after an update use {UpdateOptions.Relearn}", advice)
		}
		if f.HasPoisson() {
			advice = message.New("", "counts that scatter more than Poisson's need {Options.Likelihood=negbin}")
		}
		warnings = append(warnings, message.New("poor-fit", "the rows scatter %.3g times as much as the parameters allow, so the bands are too narrow; %s",
			math.Sqrt(misfit/cells), advice))
	case !learned:
	case learnedFrom > 0 && learnedFrom < fewRows && rows >= 2*learnedFrom, f.outgrewMembers():
		warnings = append(warnings, message.New("stale-parameters",
			"the parameters were learned from only %d of these %d rows; update with {UpdateOptions.Relearn}", learnedFrom, rows))
	}
	return append(warnings, f.learnedWarnings()...)
}

// learningWarnings compares the evidence that an approximate solver maximised with the exact one. Under a kernel
// that only decays they have much the same optimum even where they differ, but not under one that repeats.
func (f *Fitted) learningWarnings(evidence float64) []notice.Notice {
	with, gap := f.Learned.LearnedWith, math.Abs(f.Solution().LogEvidence-f.evidenceShift()-evidence)
	if with == "" || auto.Named(with).Exact || !f.Method().Exact || gap < max(leastGap, gapPerCell*float64(f.cells)) ||
		!slices.ContainsFunc(f.post.Model.Active(), kernel.Summand.Repeats) {
		return nil
	}
	return []notice.Notice{message.New("approximate-learning", "the parameters were learned with the %s solver, whose log evidence is %.0f from the exact one, "+
		"so they may not be the best; {Options.Solver=dense} learns on the exact evidence, in much more time", with, gap)}
}

// Interpolates reports whether some output's learned noise has fallen to nothing.
func (f *Fitted) Interpolates() bool {
	if f.spec.NoiseVar != nil || f.rows.Own != nil || f.rows.Full != nil {
		return false
	}
	for o, white := range f.Learned.Noise.Variances() {
		if white < noNoise*f.variance[o] && f.Family(o) == nil && !slices.Contains(f.flat, f.spec.Outputs[o]) {
			return true
		}
	}
	return false
}

// farWarnings says if a site lies many lengths beyond the data, or has a label that the data lacks.
func (f *Fitted) farWarnings(sites *kernel.Sites) (warnings []notice.Notice) {
	asked, reach := extentOf(sites), f.post.Model.Reach()
	for d, input := range f.spec.Space.Inputs {
		beyond := max(f.extent[d][0]-asked[d][0], asked[d][1]-f.extent[d][1])
		switch {
		case input.Label && asked[d][0] < min(0, f.extent[d][0]) && asked[d][0] != kernel.NoLabel:
			warnings = message.WithNew(warnings, message.New("unseen-label",
				"the query has a label in %q that the training rows lack; it is taken for a new category", message.Column(input.Name)))
		case !input.Label && beyond*f.stretch(d) > farLengths*reach[d]:
			warnings = message.WithNew(warnings, message.New("far-query", "some queries lie more than %d learned lengths beyond the data in %s, "+
				"where the fit falls back to its trend and seasons; unless {Choose} picked those by their forecasts, see that they suit one", farLengths, message.Column(input.Name)))
		}
	}
	return warnings
}

// skewWarnings says if an average over parameters is so wide that, under a logarithm, its moments are those of the tail.
func (l *Law) skewWarnings() []notice.Notice {
	f := l.fitted
	if f.spec.Likelihood.Linear() == nil || !l.Mixed(inference.Predictive) && !likelihood.HasFamilies(f.spec.Likelihood) {
		return nil
	}
	for o := range f.data.Q {
		family := f.Family(o)
		switch {
		case likelihood.HasFamilies(f.spec.Likelihood) && (family == nil || family.HasTrials()):
		case !slices.ContainsFunc(l.sds(inference.Predictive, o), func(sd float64) bool { return sd > skewedSD }):
		case family != nil:
			return []notice.Notice{message.New("skewed-mean", "at some queries f has an sd above %d, so the mean and sds "+
				"are ruled by the far tail, and may be huge; go by the limits", skewedSD)}
		default:
			return []notice.Notice{message.New("skewed-mean", "at some queries the logarithm has an sd above %d, so the mean and sds "+
				"are ruled by the far tail, and may be huge; go by the median and the limits", skewedSD)}
		}
	}
	return nil
}

// stretch is the length of one unit of input d beside the data, in the units of the kernel's reach.
// It is less than one only for a degree of longitude.
func (f *Fitted) stretch(d int) float64 {
	lonLat := f.spec.Space.LonLat
	if lonLat == nil || d != lonLat[0] {
		return 1
	}
	latitudes := f.extent[lonLat[1]]
	return math.Cos(max(-latitudes[0], latitudes[1]) * math.Pi / 180)
}

// Comparable returns one output's measurements from a row on, on f's scale, with NaN for slopes, which have other units.
func (f *Fitted) Comparable(y []float64, firstRow int) []float64 {
	if f.spec.Likelihood.Linear() == nil && f.rows.Along == nil {
		return y
	}
	out := make([]float64, len(y))
	for i, v := range y {
		if out[i] = f.spec.Likelihood.Link(v); f.rows.Along != nil && f.rows.Along[firstRow+i] >= 0 {
			out[i] = math.NaN()
		}
	}
	return out
}

// OwnSD is the error that came with a cell, on f's scale, or zero.
func (f *Fitted) OwnSD(row, o int) float64 {
	if f.rows.Own == nil {
		return 0
	}
	return f.sd(f.rows.Own, row, o)
}
