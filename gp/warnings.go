package gp

import (
	"fmt"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/notice"
)

// Warning is something that a user should know about a result. Code is stable; Text is for people.
type Warning struct {
	Code string
	Text string
	// Notice is the same as data, with the columns, rows and options that it names.
	Notice notice.Notice `json:"-"`
}

// farLengths is how far beyond the data a query may go unremarked, in learned lengths.
const farLengths = 2

var skippedQueries = Warning{Code: "skipped-queries", Text: "query rows that lack a usable input have empty results"}

// withNew adds those warnings whose codes are not there yet.
func withNew(warnings, more []Warning) []Warning {
	for _, w := range more {
		if !slices.ContainsFunc(warnings, func(old Warning) bool { return old.Code == w.Code }) {
			warnings = append(warnings, w)
		}
	}
	return warnings
}

func (p *Posterior) fitWarnings() (warnings []Warning) {
	add := func(when bool, code, format string, args ...any) {
		if when {
			warnings = append(warnings, Warning{Code: code, Text: fmt.Sprintf(format, args...)})
		}
	}
	missing := len(p.data.Y) - p.cells
	add(p.skipped.Incomplete > 0, "skipped-rows", "skipped %d row(s) with a missing input, or with no output", p.skipped.Incomplete)
	add(p.skipped.Unsound > 0, "bad-rows", "skipped %d row(s) with a value that cannot be", p.skipped.Unsound)
	add(missing > 0, "missing-cells", "%d output cell(s) are missing; the rest of their rows was used", missing)
	for _, text := range p.droppedTerms() {
		add(true, "dropped-term", "%s", text)
	}
	add(len(p.flat) > 0, "constant-output", "%s has no variation about its trend, so nothing can be learned "+
		"of its scale, and the width of its bands means little", listed(p.flat))
	jitter := p.largestJitter()
	add(jitter > 0, "jitter", "the covariance was singular, so jitter of %.3g was added to the noise variance", jitter)
	if jitter > 0 {
		a, b, found := p.conflictingRows()
		add(found, "conflicting-rows", "rows %d and %d have the same inputs and no noise, but their outputs disagree; "+
			"the fit takes their mean, and its bands are too narrow: leave out --noise-var", p.sourceRow(a)+1, p.sourceRow(b)+1)
	}
	return slices.Concat(warnings, p.extremeValues(), p.unsuitedParameters(), p.found.Warnings)
}

// droppedTerms describes each term that some outputs could not identify.
func (p *Posterior) droppedTerms() (texts []string) {
	for j, term := range p.terms {
		var outputs []string
		for _, c := range p.dropped {
			if c.Term == j {
				outputs = append(outputs, p.schema.Y[c.Output])
			}
		}
		reason := "the data cannot tell it from the other terms"
		if len(term.Factors) > 0 && term.Factors[0].Shape == trend.Step {
			reason = "it lies outside the data, or no row parts it from another step"
		}
		if outputs != nil {
			texts = append(texts, fmt.Sprintf("dropped the trend term %s of %s: %s", term.Name, listed(outputs), reason))
		}
	}
	return texts
}

// conflictingRows finds two rows at one site whose outputs differ by far more than their noise.
func (p *Posterior) conflictingRows() (a, b int, found bool) {
	first, q := map[string]int{}, p.data.Q
	for i := range p.data.Rows() {
		key := siteKey(p.data.Sites, i)
		j, seen := first[key]
		if !seen {
			first[key] = i
			continue
		}
		for o := range q {
			gap := p.data.Y[i*q+o] - p.data.Y[j*q+o]
			if variance := p.system.Noise.Row(i)[o*q+o] + p.system.Noise.Row(j)[o*q+o]; gap*gap > 100*variance {
				return j, i, true
			}
		}
	}
	return 0, 0, false
}

func (s *schema) queryNoiseWarnings(lacksErrors, lacksLabels bool) (warnings []Warning) {
	if lacksErrors && len(s.errorNames()) > 0 {
		warnings = append(warnings, Warning{Code: "no-query-errors", Text: "the training rows had their own errors; where a query row " +
			"has none, its predictive band uses the white noise σ² alone"})
	}
	if lacksLabels && s.NoiseBy != "" {
		warnings = append(warnings, Warning{Code: "no-query-labels", Text: fmt.Sprintf(
			"the query has no column %q, so the predictive band uses the mean noise of all labels", s.NoiseBy)})
	}
	return warnings
}

// farWarnings says if a site lies many lengths beyond the data, or has a label that the data lacks.
func (p *Posterior) farWarnings(sites *kernel.Sites) []Warning {
	if sites.Len() == 0 {
		return nil
	}
	var warnings []Warning
	asked, reach := extentOf(sites), p.model.Reach()
	for d, a := range p.schema.inputs {
		beyond := max(p.extent[d][0]-asked[d][0], asked[d][1]-p.extent[d][1])
		switch {
		case a.labels != nil && asked[d][0] < min(0, p.extent[d][0]):
			warnings = withNew(warnings, []Warning{{Code: "unseen-label", Text: fmt.Sprintf(
				"the query has a label in %q that the training rows lack; it is taken for a new category", a.name)}})
		case a.labels == nil && beyond*p.stretch(d) > farLengths*reach[d]:
			warnings = withNew(warnings, []Warning{{Code: "far-query", Text: fmt.Sprintf(
				"some queries lie more than %d learned lengths beyond the data in %s, where the fit falls back to its trend; "+
					"for forecasts, try --kernel auto", farLengths, a.name)}})
		}
	}
	return warnings
}
