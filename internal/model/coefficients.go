package model

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/trend"
)

// Coefficient is one term of one output's trend.
type Coefficient struct {
	Output, Term string
	Estimate, SD float64
	Unit         string
}

// Harmonic is one sine and cosine pair, as Amplitude·cos(2πx/Period − Phase).
type Harmonic struct {
	Output                                         string
	Period, Amplitude, AmplitudeSD, Phase, PhaseSD float64
}

// Trend returns β and its covariance, per unit of the inputs. It calls places, for those of the rows
// from one on, only if some were added after the terms were centred.
func (f *Fitted) Trend(places func(from int) Places) ([]Coefficient, [][]float64) {
	size := len(f.columns)
	if size == 0 {
		return nil, nil
	}
	beta, t := mat.NewVecDense(size, nil), f.reportingMap(places)
	for j, c := range f.columns {
		beta.SetVec(j, c.Start+f.unit*f.post.Beta[j])
	}
	var reported mat.VecDense
	var cov mat.Dense
	reported.MulVec(t, beta)
	t.Scale(f.unit, t)
	cov.Product(t, f.trendCov(), t.T())
	coefficients, rows := make([]Coefficient, size), make([][]float64, size)
	for j, c := range f.columns {
		term, output := f.spec.Terms[c.Term], f.spec.Outputs[c.Output]
		unit := f.Scale(c.Output).Unit(output)
		if term.Per != "" {
			unit += "/" + term.Per
		}
		coefficients[j] = Coefficient{output, term.Name, reported.AtVec(j), math.Sqrt(max(cov.At(j, j), 0)), unit}
		rows[j] = cov.RawRowView(j)
		for k := range j {
			rows[j][k] = rows[k][j]
		}
	}
	return coefficients, rows
}

// reportingMap takes the columns' coefficients to those that are reported: per unit of the inputs,
// with the constant and the slopes taken at the mean of the rows.
func (f *Fitted) reportingMap(places func(from int) Places) *mat.Dense {
	t := mat.NewDense(len(f.columns), len(f.columns), nil)
	for j, c := range f.columns {
		t.Set(j, j, 1/f.spec.Terms[c.Term].Scale())
	}
	moves := func(term trend.Term) bool { return isCentred(term) && !isConstant(term) }
	if !f.extended || !isConstant(f.spec.Terms[0]) || !slices.ContainsFunc(f.spec.Terms, moves) {
		return t
	}
	centre := f.centre(places)
	for j, c := range f.columns {
		term := f.spec.Terms[c.Term]
		switch {
		case isConstant(term):
			centre.Sites.Along = nil
		case term.Level == nil && len(term.Factors) == 1 && term.Factors[0].Shape == trend.Linear:
			centre.Sites.Along = []int32{int32(term.Factors[0].Input)}
		default:
			continue
		}
		for k, other := range f.columns {
			if h := f.spec.Terms[other.Term]; other.Output == c.Output && isCentred(h) {
				t.Set(j, k, h.Values(centre.Sites, centre.Covariates)[0])
			}
		}
	}
	return t
}

func isConstant(term trend.Term) bool {
	return term.Covariate == nil && term.Level == nil && len(term.Factors) == 0
}

// isCentred reports whether a term depends on where the rows' mean lies.
func isCentred(term trend.Term) bool {
	if term.Level != nil {
		return false
	}
	return len(term.Factors) == 0 || term.Factors[0].Shape == trend.Linear || term.Factors[0].Shape == trend.Quadratic
}

// Harmonics turns each a·cos + b·sin into an amplitude and phase, with sds by the delta method.
func (f *Fitted) Harmonics(coefficients []Coefficient, cov [][]float64) (out []Harmonic) {
	for j, c := range f.columns {
		factors, k := f.spec.Terms[c.Term].Factors, j+1
		if len(factors) == 0 || factors[0].Shape != trend.Cosine || k == len(f.columns) ||
			f.columns[k].Term != c.Term+1 || f.columns[k].Output != c.Output {
			continue
		}
		a, b := coefficients[j].Estimate, coefficients[k].Estimate
		h := Harmonic{Output: coefficients[j].Output, Period: factors[0].Scale, Amplitude: math.Hypot(a, b), Phase: math.Atan2(b, a)}
		sin, cos := math.Sincos(h.Phase)
		along := func(u, v float64) float64 { return math.Sqrt(max(u*u*cov[j][j]+2*u*v*cov[j][k]+v*v*cov[k][k], 0)) }
		h.AmplitudeSD, h.PhaseSD = along(cos, sin), math.Pi
		if across := along(-sin, cos); across < math.Pi*h.Amplitude {
			h.PhaseSD = across / h.Amplitude
		}
		out = append(out, h)
	}
	return out
}

// centre returns the mean of the rows' places, as one place.
func (f *Fitted) centre(places func(from int) Places) Places {
	type sums struct{ lower, upper, covariates []runningMean }
	all := Pass(f, "centre", func(before sums, from int) sums {
		more := places(from)
		upper := make([][]float64, len(more.Sites.X))
		for d := range upper {
			upper[d] = more.Sites.Upper(d)
		}
		return sums{withMore(before.lower, more.Sites.X), withMore(before.upper, upper), withMore(before.covariates, more.Covariates)}
	})
	centre := Places{Sites: &kernel.Sites{}, Covariates: arrays.Map(all.covariates, func(m runningMean) []float64 { return []float64{m.value()} })}
	for d, lower := range all.lower {
		centre.Sites.X = append(centre.Sites.X, []float64{lower.value() + (all.upper[d].value()-lower.value())/2})
	}
	return centre
}

// runningMean sums differences from the first value, which lose fewer digits than the values would.
type runningMean struct{ first, sum, count float64 }

func (m runningMean) value() float64 { return m.first + m.sum/m.count }

// withMore returns the means of columns that have grown. before is nil at first.
func withMore(before []runningMean, more [][]float64) []runningMean {
	means := make([]runningMean, len(more))
	for j, values := range more {
		m := runningMean{first: values[0]}
		if before != nil {
			m = before[j]
		}
		for _, v := range values {
			m.sum += v - m.first
		}
		m.count += float64(len(values))
		means[j] = m
	}
	return means
}

// trendCov returns Cov β. With no context it cannot fail: it repeats solves that the fit made.
func (f *Fitted) trendCov() *mat.Dense {
	cov, err := f.trendCovariance.Get(func() (*mat.Dense, error) {
		average, err := f.average(context.Background())
		if err != nil {
			return nil, err
		}
		return average.TrendCov(context.Background())
	})
	if size := len(f.columns); err != nil {
		return mat.NewDense(size, size, arrays.NaNs(size*size))
	}
	return cov
}
