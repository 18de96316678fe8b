package gp

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/table"
)

// trendTerms lists the trend's basis functions, centred and scaled on the given rows.
func (s *schema) trendTerms(opts Options, at places) ([]trend.Term, error) {
	terms := s.polynomialTerms(opts.Mean, at.sites)
	for _, step := range opts.Steps {
		term, err := s.stepTerm(step)
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	for _, season := range opts.Seasons {
		harmonics, err := s.seasonTerms(season)
		if err != nil {
			return nil, err
		}
		terms = append(terms, harmonics...)
	}
	terms = append(terms, s.covariateTerms(opts.Mean != ZeroMean, at)...)
	if columns := len(terms) * len(s.Y); columns > maxTrendColumns {
		return nil, fmt.Errorf("the trend has %d coefficients, past the limit of %d; use a simpler --mean, "+
			"or put a covariate with many labels in a category kernel", columns, maxTrendColumns)
	}
	return terms, nil
}

func (s *schema) polynomialTerms(mean Mean, sites *kernel.Sites) (terms []trend.Term) {
	if mean != ZeroMean {
		terms = append(terms, trend.Term{Name: "constant"})
	}
	if mean == ZeroMean || mean == ConstantMean {
		return terms
	}
	for d, a := range s.inputs {
		if a.labels == nil {
			terms = append(terms, a.slopeTerm(sites, d))
		}
	}
	if mean == LinearMean {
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

func (a axis) slopeTerm(sites *kernel.Sites, d int) trend.Term {
	f := trend.Factor{Shape: trend.Linear, Input: d}
	f.Centre, f.Scale = inputCentre(sites, d)
	return trend.Term{Name: a.name, Per: a.unitName(), Factors: []trend.Factor{f}}
}

// inputCentre returns the mean of an input, and a scale for it.
func inputCentre(sites *kernel.Sites, d int) (centre, scale float64) {
	from, scale := centreAndScale(sites.X[d])
	to, _ := centreAndScale(sites.Upper(d))
	return from + (to-from)/2, scale
}

// centreAndScale returns the mean and the range, or 1 if that is zero.
func centreAndScale(values []float64) (centre, scale float64) {
	if len(values) == 0 {
		return 0, 1
	}
	lowest, highest := floats.Min(values), floats.Max(values)
	if lowest == highest {
		return lowest, 1
	}
	for _, v := range values {
		centre += v - lowest
	}
	return lowest + centre/float64(len(values)), highest - lowest
}

func (s *schema) stepTerm(step Step) (trend.Term, error) {
	d := slices.Index(s.X, step.Input)
	a := s.inputs[d]
	value := table.Numbers(a.name, []float64{step.At})
	if !step.Time.IsZero() {
		value = table.Times(a.name, []time.Time{step.Time})
	}
	at, err := a.coordinates(value)
	if err != nil || a.labels != nil {
		return trend.Term{}, optionErrorf("--step %s=%s is not of the same kind, number or date, as that input", a.name, value.Cell(0))
	}
	factor := trend.Factor{Shape: trend.Step, Input: d, Centre: at[0], Scale: 1}
	return trend.Term{Name: "step:" + a.name + "=" + value.Cell(0), Factors: []trend.Factor{factor}}, nil
}

// seasonTerms returns a cosine and a sine for each harmonic, with phases counted from zero or 1970.
func (s *schema) seasonTerms(season Season) (terms []trend.Term, err error) {
	a := s.inputs[0]
	period, err := a.length("--season", Span{Length: season.Period, Duration: season.Duration})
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

// covariateTerms leaves out a covariate's first label once the trend spans the constant.
func (s *schema) covariateTerms(hasConstant bool, at places) (terms []trend.Term) {
	spansConstant := hasConstant
	for j, a := range s.covariates {
		// A covariate that is also an input has a slope along it.
		if d := slices.Index(s.X, a.name); d >= 0 && s.inputs[d].labels == nil {
			term := s.inputs[d].slopeTerm(at.sites, d)
			if !hasConstant {
				term.Factors[0].Centre = -s.inputs[d].origin()
			}
			terms = append(terms, term)
			continue
		}
		if a.labels == nil {
			c := &trend.Covariate{Column: j}
			if c.Centre, c.Scale = centreAndScale(at.covariates[j]); !hasConstant {
				c.Centre = -a.origin()
			}
			terms = append(terms, trend.Term{Name: a.name, Per: a.unitName(), Covariate: c})
			continue
		}
		for code, label := range a.labels {
			if code > 0 || !spansConstant {
				c := &trend.Covariate{Column: j, Centre: float64(code), Indicator: true}
				terms = append(terms, trend.Term{Name: a.name + "=" + label, Covariate: c})
			}
		}
		spansConstant = true
	}
	return terms
}

// termValues returns each term's value at each row.
func termValues(terms []trend.Term, at places) [][]float64 {
	values := make([][]float64, len(terms))
	for j, term := range terms {
		values[j] = term.Values(at.sites, at.covariates)
	}
	return values
}
