// Package kriging adds the trend and the three variances to any solver's zero-mean answers.
//
// With A = (K+Λ)⁻¹ and a solver's weights w₀ = A·k:
//
//	G = (HᵀAH)⁻¹    β = G·HᵀAȳ    r = h − Hᵀw₀    w = w₀ + AHG·r
//	mean = w₀ᵀȳ + rᵀβ              V = V₀ + rᵀG·r
//	propagated = wᵀNw              latent = V + wᵀ(N − Λ)w
//
// Everything is in the model's units.
package kriging

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Parts are what a System is made of.
type Parts struct {
	Data  *solver.Data
	Model *kernel.Model
	// Output is the output to which each column of H belongs.
	Output []int
	Noise  *solver.Noise
	// Ridge is λI, or nil where Λ = N.
	Ridge       *solver.Noise
	Conditional solver.Conditional
	// Gram is the Conditional's, which a saved model need not compute again.
	Gram *mat.SymDense
}

// System is a conditioned model. It is immutable and safe for concurrent use.
type System struct {
	Parts
	// Beta is β.
	Beta []float64
	g    []float64

	gain            lazy.Value[[][]float64]
	trendForms      lazy.Value[*trendForms]
	plain, withForm lazy.Value[solver.Predictor]
}

// New estimates the trend. It returns solver.ErrSingular if HᵀAH is singular.
func New(parts Parts) (*System, error) { return Reusing(nil, parts) }

// Reusing is New, but overwrites s unless that is nil. Nothing may hold on to it.
func Reusing(s *System, parts Parts) (*System, error) {
	if s == nil {
		s = new(System)
	}
	p := len(parts.Data.H)
	*s = System{Parts: parts, Beta: arrays.Zeroed(s.Beta, p), g: arrays.Resized(s.g, p*p)}
	floor := make([]float64, p)
	for j := range p {
		for k := range p {
			s.g[j*p+k] = parts.Gram.At(j+1, k+1)
		}
		floor[j] = max(solver.PivotFloor(p)*s.g[j*p+j], 0x1p-1000)
	}
	if !solver.BlockInverse(s.g, floor, p) {
		return nil, solver.ErrSingular
	}
	for j := range p {
		for k := range p {
			s.Beta[j] += s.g[j*p+k] * parts.Gram.At(k+1, 0)
		}
	}
	return s, nil
}

// metrics lists the M of the forms wᵀMw: N, and with a ridge also Λ.
func (s *System) metrics() []*solver.Noise {
	if s.Ridge == nil {
		return []*solver.Noise{s.Noise}
	}
	return []*solver.Noise{s.Noise, s.Ridge}
}

// gainColumns returns AHG, which gives the trend of any column y as β = (AHG)ᵀy.
func (s *System) gainColumns(ctx context.Context) ([][]float64, error) {
	return s.gain.Get(func() ([][]float64, error) {
		p := len(s.Beta)
		if p == 0 {
			return nil, nil
		}
		solved, err := s.Conditional.Solve(ctx, s.Data.H)
		if err != nil {
			return nil, err
		}
		gain := arrays.Zeros(p, len(s.Data.Y))
		for j := range gain {
			for k, column := range solved {
				floats.AddScaled(gain[j], s.g[k*p+j], column)
			}
		}
		return gain, nil
	})
}

// trendForms has what turns a solver's w₀ᵀMw₀ into wᵀMw = w₀ᵀMw₀ + 2·rᵀEᵀw₀ + rᵀT·r.
type trendForms struct {
	columns [][]float64 // Y, H, and then E = M·AHG for each metric
	t       [][]float64 // T = (AHG)ᵀE for each metric
}

func (s *System) getTrendForms(ctx context.Context) (*trendForms, error) {
	return s.trendForms.Get(func() (*trendForms, error) {
		gain, err := s.gainColumns(ctx)
		if err != nil {
			return nil, err
		}
		l := &trendForms{columns: s.Data.Columns()}
		for _, metric := range s.metrics() {
			var t []float64
			for _, column := range gain {
				e := metric.Apply(column)
				l.columns = append(l.columns, e)
				for _, other := range gain {
					t = append(t, floats.Dot(other, e))
				}
			}
			l.t = append(l.t, t)
		}
		return l, nil
	})
}

// TrendCov returns Cov β = G + G·HᵀA(N − Λ)AH·G, row-major.
func (s *System) TrendCov(ctx context.Context) ([]float64, error) {
	cov := slices.Clone(s.g)
	if s.Ridge == nil {
		return cov, nil
	}
	l, err := s.getTrendForms(ctx)
	if err != nil {
		return nil, err
	}
	floats.Add(cov, l.t[0])
	floats.Sub(cov, l.t[1])
	return cov, nil
}

// Coefficients returns z̄ = A(ȳ − Hβ), and the relative residual if it was found by iteration.
func (s *System) Coefficients(ctx context.Context) (z []float64, residual float64, err error) {
	detrended := slices.Clone(s.Data.Y)
	for j, column := range s.Data.H {
		floats.AddScaled(detrended, -s.Beta[j], column)
	}
	if refiner, ok := s.Conditional.(solver.Refiner); ok {
		return refiner.Refine(ctx, detrended)
	}
	solved, err := s.Conditional.Solve(ctx, [][]float64{detrended})
	if err != nil {
		return nil, 0, err
	}
	return solved[0], 0, nil
}

// CoefficientWeights returns the columns of P = A − AHG·HᵀA, for which z = P·y.
func (s *System) CoefficientWeights(ctx context.Context) ([][]float64, error) {
	columns := arrays.Zeros(len(s.Data.Y), len(s.Data.Y))
	for cell := range columns {
		columns[cell][cell] = 1
	}
	return s.CoefficientsOf(ctx, columns)
}

// CoefficientsOf returns P = A(I − H·(AHG)ᵀ) times columns, which it overwrites.
func (s *System) CoefficientsOf(ctx context.Context, columns [][]float64) ([][]float64, error) {
	gain, err := s.gainColumns(ctx)
	if err != nil {
		return nil, err
	}
	for _, column := range columns {
		trend := arrays.Map(gain, func(g []float64) float64 { return floats.Dot(g, column) })
		for j, h := range s.Data.H {
			floats.AddScaled(column, -trend[j], h)
		}
	}
	return s.Conditional.Solve(ctx, columns)
}
