package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/randvec"
)

// Trend returns the trend's coefficients as a random vector, in the order of Summary.Trend.
// It is independent of every other vector, those of earlier calls too.
func (p *Posterior) Trend() randvec.Vector {
	coefficients, cov := p.trendCoefficients()
	if len(coefficients) == 0 {
		return randvec.Vector{}
	}
	mean := make([]float64, len(coefficients))
	for j, c := range coefficients {
		mean[j] = c.Estimate
	}
	joint := mat.NewDense(len(mean), len(mean), slices.Concat(cov...))
	return randvec.NewProcess(func(_, _ []struct{}) *mat.Dense { return joint }).Value(struct{}{}, mean, joint)
}

// trendCoefficients returns β and its covariance, per unit of the inputs.
func (p *Posterior) trendCoefficients() ([]Coefficient, [][]float64) {
	size := len(p.columns)
	if size == 0 {
		return nil, nil
	}
	beta, t := mat.NewVecDense(size, nil), p.reportingMap()
	for j, c := range p.columns {
		beta.SetVec(j, c.Start+p.unit*p.system.Beta[j])
	}
	var reported mat.VecDense
	var cov mat.Dense
	reported.MulVec(t, beta)
	t.Scale(p.unit, t)
	cov.Product(t, mat.NewDense(size, size, p.trendCov()), t.T())
	coefficients, rows := make([]Coefficient, size), make([][]float64, size)
	for j, c := range p.columns {
		term, output := p.terms[c.Term], p.schema.Y[c.Output]
		unit := output
		if p.opts.Log {
			unit = "log(" + output + ")"
		}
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
func (p *Posterior) reportingMap() *mat.Dense {
	t := mat.NewDense(len(p.columns), len(p.columns), nil)
	for j, c := range p.columns {
		t.Set(j, j, 1/p.terms[c.Term].Scale())
	}
	if !p.appended || p.opts.Mean == ZeroMean {
		return t
	}
	centre := p.presentCentre()
	for j, c := range p.columns {
		term := p.terms[c.Term]
		switch {
		case term.Covariate != nil:
			continue
		case len(term.Factors) == 0:
			centre.sites.Along = nil
		case len(term.Factors) == 1 && term.Factors[0].Shape == trend.Linear:
			centre.sites.Along = []int32{int32(term.Factors[0].Input)}
		default:
			continue
		}
		for k, other := range p.columns {
			if h := p.terms[other.Term]; other.Output == c.Output && isCentred(h) {
				t.Set(j, k, h.Values(centre.sites, centre.covariates)[0])
			}
		}
	}
	return t
}

// isCentred reports whether a term depends on where the rows' mean lies.
func isCentred(term trend.Term) bool {
	if term.Covariate != nil {
		return !term.Covariate.Indicator
	}
	return len(term.Factors) == 0 || term.Factors[0].Shape == trend.Linear || term.Factors[0].Shape == trend.Quadratic
}

// presentCentre returns the mean of all the rows, as one place.
func (p *Posterior) presentCentre() places {
	sites, _ := p.schema.operatorSites(p.set) // they were valid before
	all, centre := p.schema.read(p.set.Table).places(sites, false), places{sites: &kernel.Sites{}}
	for d := range all.sites.X {
		mean, _ := inputCentre(all.sites, d)
		centre.sites.X = append(centre.sites.X, []float64{mean})
	}
	for _, values := range all.covariates {
		mean, _ := centreAndScale(values)
		centre.covariates = append(centre.covariates, []float64{mean})
	}
	return centre
}

// harmonics turns each a·cos + b·sin into an amplitude and phase, with sds by the delta method.
func (p *Posterior) harmonics(coefficients []Coefficient, cov [][]float64) (out []Harmonic) {
	for j, c := range p.columns {
		factors, k := p.terms[c.Term].Factors, j+1
		if len(factors) == 0 || factors[0].Shape != trend.Cosine || k == len(p.columns) ||
			p.columns[k].Term != c.Term+1 || p.columns[k].Output != c.Output {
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
