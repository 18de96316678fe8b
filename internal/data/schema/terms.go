package schema

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/table"
)

// Trend names the terms of a trend, besides the covariates.
type Trend struct {
	// Degree is that of the polynomial, or -1 for none.
	Degree  int
	Steps   []Step
	Seasons []Season
}

// Step is a jump from a value of an input on: At for a number, or Time.
type Step struct {
	Input string
	At    float64
	Time  time.Time
}

// Season is harmonics of a period of the first input, which Period or Duration gives.
type Season struct {
	Period    float64
	Duration  time.Duration
	Harmonics int
}

// Terms lists the trend's basis functions, centred and scaled on the given rows.
func (s *Schema) Terms(t Trend, at model.Places) ([]trend.Term, error) {
	terms := s.polynomialTerms(t.Degree, at.Sites)
	for _, step := range t.Steps {
		term, err := s.stepTerm(step)
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	for _, season := range t.Seasons {
		harmonics, err := s.seasonTerms(season)
		if err != nil {
			return nil, err
		}
		terms = append(terms, harmonics...)
	}
	terms = append(terms, s.covariateTerms(terms, at)...)
	if columns := len(terms) * len(s.Y); columns > maxTrendColumns {
		return nil, message.Errorf(message.PastLimit, "the trend has %d coefficients, past the limit of %d; use a simpler {Options.Mean}, "+
			"or put a covariate with many labels in a category kernel", columns, maxTrendColumns)
	}
	return terms, nil
}

func (s *Schema) polynomialTerms(degree int, sites *kernel.Sites) (terms []trend.Term) {
	if degree >= 0 {
		terms = append(terms, trend.Term{Name: "constant"})
	}
	if degree < 1 {
		return terms
	}
	for d, a := range s.inputs {
		if a.Labels == nil && !s.unsloped[d] {
			terms = append(terms, a.slopeTerm(sites, d))
		}
	}
	if degree < 2 {
		return terms
	}
	linear := slices.Clone(terms[1:])
	for j, a := range linear {
		square := a.Factors[0]
		square.Shape = trend.Quadratic
		terms = append(terms, trend.Term{Name: a.Name + "^2", Per: a.Per + "^2", Factors: []trend.Factor{square}})
		for _, b := range linear[j+1:] {
			terms = append(terms, trend.Term{Name: a.Name + "*" + b.Name, Per: a.Per + "/" + b.Per, Factors: slices.Concat(a.Factors, b.Factors)})
		}
	}
	return terms
}

func (a Axis) slopeTerm(sites *kernel.Sites, d int) trend.Term {
	f := trend.Factor{Shape: trend.Linear, Input: d}
	f.Centre, f.Scale = trend.InputCentre(sites, d)
	return trend.Term{Name: a.Name, Per: a.unitName(), Factors: []trend.Factor{f}}
}

func (s *Schema) stepTerm(step Step) (trend.Term, error) {
	d := slices.Index(s.X, step.Input)
	a := s.inputs[d]
	value := table.Numbers(a.Name, []float64{step.At})
	if !step.Time.IsZero() {
		value = table.Times(a.Name, []time.Time{step.Time})
	}
	at, err := a.Coordinates(value)
	if err != nil || a.Labels != nil {
		return trend.Term{}, message.Errorf(message.BadOption, "{Options.Steps} %s=%s is not of the same kind, number or date, as that input", message.Column(a.Name), value.Cell(0))
	}
	factor := trend.Factor{Shape: trend.Step, Input: d, Centre: at[0], Scale: 1}
	return trend.Term{Name: "step:" + a.Name + "=" + value.Cell(0), Factors: []trend.Factor{factor}}, nil
}

// seasonTerms returns a cosine and a sine for each harmonic, with phases counted from zero or 1970.
func (s *Schema) seasonTerms(season Season) (terms []trend.Term, err error) {
	a := s.inputs[0]
	period, err := a.length("Options.Seasons", Span{Length: season.Period, Duration: season.Duration})
	if err != nil {
		return nil, err
	}
	for k := range max(season.Harmonics, 1) {
		length := period / float64(k+1)
		f := trend.Factor{Shape: trend.Cosine, Centre: -math.Mod(a.origin(), length), Scale: length}
		suffix := ":" + strconv.FormatFloat(length, 'g', 10, 64)
		terms = append(terms, trend.Term{Name: "cos" + suffix, Factors: []trend.Factor{f}})
		f.Shape = trend.Sine
		terms = append(terms, trend.Term{Name: "sin" + suffix, Factors: []trend.Factor{f}})
	}
	return terms, nil
}
