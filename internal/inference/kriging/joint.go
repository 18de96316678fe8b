package kriging

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/linalg"
)

// Concat returns the functionals of all the queries, which must be of the whole of f.
func Concat(queries []Query) Query {
	if len(queries) == 1 {
		return queries[0]
	}
	a, b := Concat(queries[:len(queries)/2]), Concat(queries[len(queries)/2:])
	out := Query{Sites: a.Sites.Concat(b.Sites), H: make([][]float64, len(a.H)), Summand: solver.All}
	for j := range out.H {
		out.H[j] = slices.Concat(a.H[j], b.H[j])
	}
	return out
}

// residualBasis returns r = h − Hᵀw₀ for each cell of the query.
func (s *System) residualBasis(ctx context.Context, query Query) ([][]float64, error) {
	q := s.Data.Q
	r := make([][]float64, query.Sites.Len()*q)
	if len(s.Beta) == 0 {
		return r, nil
	}
	raw, _, err := s.krige(ctx, query, false, false)
	if err != nil {
		return nil, err
	}
	row := s.newRowAlgebra()
	for i := range query.Sites.Len() {
		row.load(raw.Means, query.H, i)
		for o := range q {
			r[i*q+o] = slices.Clone(row.row(o))
		}
	}
	return r, nil
}

// trendWeights returns r and AHG, whose product is the trend's part of the weights.
func (s *System) trendWeights(ctx context.Context, query Query) (r, gain [][]float64, err error) {
	if r, err = s.residualBasis(ctx, query); err == nil {
		gain, err = s.gainColumns(ctx)
	}
	return r, gain, err
}

// Weights returns a column w for each cell of the query, so that the estimate is wᵀy.
func (s *System) Weights(ctx context.Context, query Query) ([][]float64, error) {
	weights, err := s.Conditional.Weights(ctx, query.Sites)
	if err != nil {
		return nil, err
	}
	r, gain, err := s.trendWeights(ctx, query)
	if err != nil {
		return nil, err
	}
	for cell, w := range weights {
		for j, column := range gain {
			floats.AddScaled(w, r[cell][j], column)
		}
	}
	return weights, nil
}

// Latent returns the latent covariance of the cells of a with those of b.
func (s *System) Latent(ctx context.Context, a, b Query) (*mat.Dense, error) {
	cov, err := s.joint(ctx, a, b)
	if err != nil {
		return nil, err
	}
	ra, rb, err := both(ctx, a, b, s.residualBasis)
	if err != nil {
		return nil, err
	}
	p := len(s.Beta)
	rg := make([]float64, p)
	for i, r := range ra {
		for j := range rg {
			rg[j] = floats.Dot(s.g[j*p:(j+1)*p], r)
		}
		for k, other := range rb {
			cov.RawRowView(i)[k] += floats.Dot(rg, other)
		}
	}
	if s.Ridge == nil {
		return cov, nil
	}
	wa, wb, err := both(ctx, a, b, s.Weights)
	if err != nil {
		return nil, err
	}
	return cov, s.addExcess(ctx, cov, wa, wb)
}

// WithTrend returns the latent covariance of the cells of a query with β: rᵀG + wᵀ(N − Λ)AHG.
func (s *System) WithTrend(ctx context.Context, query Query) (*mat.Dense, error) {
	r, err := s.residualBasis(ctx, query)
	if err != nil {
		return nil, err
	}
	p, cov := len(s.Beta), new(mat.Dense)
	if cov.Mul(mat.NewDense(len(r), p, slices.Concat(r...)), mat.NewDense(p, p, s.g)); s.Ridge == nil {
		return cov, nil
	}
	weights, err := s.Weights(ctx, query)
	if err != nil {
		return nil, err
	}
	gain, _ := s.gainColumns(ctx) // the weights have it
	return cov, s.addExcess(ctx, cov, weights, gain)
}

// addExcess adds aᵀ(N − Λ)b.
func (s *System) addExcess(ctx context.Context, cov *mat.Dense, a, b [][]float64) error {
	negated := make([]float64, s.Data.Q)
	for o := range negated {
		negated[o] = -s.Ridge.Blocks[o*s.Data.Q+o]
	}
	excess, err := Form(ctx, a, s.Noise.PlusDiagonal(negated), b)
	if err == nil {
		cov.Add(cov, excess)
	}
	return err
}

// both applies f to two queries, once if they are the same.
func both(ctx context.Context, a, b Query, f func(context.Context, Query) ([][]float64, error)) (fa, fb [][]float64, err error) {
	if fa, err = f(ctx, a); err != nil || a.Sites == b.Sites {
		return fa, fa, err
	}
	fb, err = f(ctx, b)
	return fa, fb, err
}

// Form returns aᵀ·M·b for two lists of columns.
func Form(ctx context.Context, a [][]float64, metric *solver.Noise, b [][]float64) (*mat.Dense, error) {
	applied := mat.NewDense(len(b), len(b[0]), nil)
	for j, column := range b {
		applied.SetRow(j, metric.Apply(column))
	}
	var form mat.Dense
	err := linalg.Mul(ctx, &form, mat.NewDense(len(a), len(a[0]), slices.Concat(a...)), applied.T())
	return &form, err
}
