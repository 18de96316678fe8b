package kriging

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/numeric/tall"
	"github.com/gpfit/gpfit/internal/solver"
)

// Query is a list of functionals of f.
type Query struct {
	Sites *kernel.Sites
	// H has the value of each trend column at each site. It is nil for a summand, which has no trend.
	H [][]float64
	// Summand is solver.All, or the index of one.
	Summand int
	// Summed is as in solver.Query.
	Summed bool
}

// Moments are the answers at each site on its own. Variances are q×q blocks.
type Moments struct {
	Mean, Latent, Propagated []float64
}

// Moments returns the mean and the variances asked for, and perhaps more.
func (s *System) Moments(ctx context.Context, query Query, latent, propagated bool) (*Moments, error) {
	variance, forms := latent || propagated, propagated || latent && s.Ridge != nil
	raw, l, err := s.krige(ctx, query, variance, forms)
	if err != nil {
		return nil, err
	}
	q, size := s.Data.Q, s.Data.Q*s.Data.Q
	out := &Moments{Mean: raw.Means[0], Latent: raw.V}
	if forms {
		out.Propagated = raw.Forms[0]
	}
	if q == 1 && !forms {
		return out, s.addTrendByColumns(ctx, out, raw.Means[1:], query.H)
	}
	err = parallel.Chunks(ctx, query.Sites.Len(), rowChunk, func(_, lo, hi int) error {
		row := s.newRowAlgebra()
		for i := lo; i < hi; i++ {
			row.load(raw.Means, query.H, i)
			row.addTrend(out.Mean[i*q:(i+1)*q], s.Beta)
			if !variance {
				continue
			}
			v := out.Latent[i*size : (i+1)*size]
			row.addForm(v, s.g, 1)
			if forms {
				row.addTrendForms(raw.Forms, raw.Means, l, i)
				s.addRidgeExcess(v, raw.Forms, i)
			}
		}
		return nil
	})
	return out, err
}

// addTrendByColumns is the rows' algebra for one output. It turns each column w₀ᵀH_j into r_j.
func (s *System) addTrendByColumns(ctx context.Context, out *Moments, r, h [][]float64) error {
	p := len(s.Beta)
	for j, beta := range s.Beta {
		if floats.Scale(-1, r[j]); h != nil {
			floats.Add(r[j], h[j])
		}
		floats.AddScaled(out.Mean, beta, r[j])
	}
	if p >= manyColumns && out.Latent != nil {
		return s.addTrendVariances(ctx, out.Latent, r[:p])
	}
	for i := range out.Latent {
		for j, own := range r[:p] {
			var sum float64
			for k, g := range s.g[j*p:][:p] {
				sum += g * r[k][i]
			}
			out.Latent[i] += sum * own[i]
		}
	}
	return nil
}

// addTrendVariances adds r·G·rᵀ at each site, by tiles.
func (s *System) addTrendVariances(ctx context.Context, variances []float64, r [][]float64) error {
	p := len(r)
	g := tall.NewMixture(p, p, func(i, j int) float64 { return s.g[j*p+i] })
	return parallel.Chunks(ctx, len(variances), rowChunk, func(_, lo, hi int) error {
		own, mixed := arrays.Map(r, func(column []float64) []float64 { return column[lo:hi] }), arrays.Zeros(p, hi-lo)
		err := g.AddTo(ctx, mixed, own)
		for j := range own {
			simd.MulAdd(variances[lo:hi], mixed[j], own[j])
		}
		return err
	})
}

// TrendMoments returns the mean and latent variance of hᵀβ alone.
func (s *System) TrendMoments(ctx context.Context, query Query) (*Moments, error) {
	cov, err := s.TrendCov(ctx)
	if err != nil {
		return nil, err
	}
	q, sites, row := s.Data.Q, query.Sites.Len(), s.newRowAlgebra()
	out := &Moments{Mean: make([]float64, sites*q), Latent: make([]float64, sites*q*q)}
	for i := range sites {
		for j, o := range s.Output {
			row.row(o)[j] = query.H[j][i]
		}
		row.addTrend(out.Mean[i*q:(i+1)*q], s.Beta)
		row.addForm(out.Latent[i*q*q:(i+1)*q*q], cov, 1)
	}
	return out, nil
}

// krige returns the solver's own moments, and with forms also the trend's part of them.
func (s *System) krige(ctx context.Context, query Query, variance, forms bool) (*solver.Moments, *trendForms, error) {
	var l *trendForms
	var predictor solver.Predictor
	var err error
	if !forms {
		predictor, err = s.plain.Get(func() (solver.Predictor, error) {
			return s.Conditional.Predictor(ctx, nil, nil)
		})
	} else if l, err = s.getTrendForms(ctx); err == nil {
		predictor, err = s.withForm.Get(func() (solver.Predictor, error) {
			return s.Conditional.Predictor(ctx, l.columns, s.metrics())
		})
	}
	if err != nil {
		return nil, nil, err
	}
	raw, err := predictor.Predict(ctx, solver.Query{Sites: query.Sites, Summand: query.Summand, Variance: variance, Summed: query.Summed})
	return raw, l, err
}

// addRidgeExcess adds row i's wᵀ(N − Λ)w to a block.
func (s *System) addRidgeExcess(block []float64, forms [][]float64, i int) {
	if s.Ridge == nil {
		return
	}
	for k := range block {
		block[k] += forms[0][i*len(block)+k] - forms[1][i*len(block)+k]
	}
}

// rowAlgebra does the small products of one site's r, which has a row for each output.
type rowAlgebra struct {
	q, p   int
	output []int
	r, rt  []float64
}

func (s *System) newRowAlgebra() *rowAlgebra {
	q, p := s.Data.Q, len(s.Beta)
	return &rowAlgebra{q: q, p: p, output: s.Output, r: make([]float64, q*p), rt: make([]float64, p)}
}

// load sets r = h − Hᵀw₀ for site i, where means[1+j] is w₀ᵀH_j.
func (a *rowAlgebra) load(means, h [][]float64, i int) {
	for j, o := range a.output {
		for cell := range a.q {
			a.r[cell*a.p+j] = -means[1+j][i*a.q+cell]
		}
		if h != nil {
			a.r[o*a.p+j] += h[j][i]
		}
	}
}

func (a *rowAlgebra) row(o int) []float64 { return a.r[o*a.p : (o+1)*a.p] }

// addTrend adds r·β.
func (a *rowAlgebra) addTrend(mean, beta []float64) {
	for o := range mean {
		for j, r := range a.row(o) {
			mean[o] += r * beta[j]
		}
	}
}

// addForm adds sign·r·T·rᵀ.
func (a *rowAlgebra) addForm(block, t []float64, sign float64) {
	for o := range a.q {
		for j := range a.rt {
			a.rt[j] = sign * floats.Dot(t[j*a.p:(j+1)*a.p], a.row(o))
		}
		for other := range a.q {
			for j, r := range a.row(other) {
				block[o*a.q+other] += a.rt[j] * r
			}
		}
	}
}

// addTrendForms turns site i's w₀ᵀMw₀ into wᵀMw, for every metric.
func (a *rowAlgebra) addTrendForms(forms, means [][]float64, l *trendForms, i int) {
	size := a.q * a.q
	for m, form := range forms {
		block := form[i*size : (i+1)*size]
		a.addForm(block, l.t[m], 1)
		for j, e := range means[1+(m+1)*a.p:][:a.p] {
			for o := range a.q {
				for other := range a.q {
					cross := a.r[o*a.p+j] * e[i*a.q+other]
					block[o*a.q+other] += cross
					block[other*a.q+o] += cross
				}
			}
		}
	}
}
