package model

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/model/score"
)

const (
	// mostOwnTies bounds Σρ² for errors of rows that predict each other. With no noise, a Matérn 5/2 on an
	// even grid has 2.3, and scattered rows have up to about this.
	mostOwnTies = 3
	// tiedRows have 2,016 pairs, enough to measure the ties unless those leave a thousand independent errors.
	tiedRows = 64
	// repeatRows give the share of repeated sites to within a few hundredths.
	repeatRows = 1024
)

// Tie says how far the errors of each output go together, as the model has it. mutual says that these rows
// also help to predict other rows of the check.
//
// Left out in turn, errors have the correlations of A = (K+N)⁻¹. As A ≤ N⁻¹, a row's Σρ² is at most its
// predictive variance over its noise. Rows that are predicted at once share the error of f besides.
func (l *Law) Tie(ctx context.Context, held []score.Held, mutual bool) error {
	ties, squareTies, err := l.sharedErrors(ctx, held)
	if err != nil {
		return err
	}
	for o := range held {
		h := &held[o]
		h.Ties, h.SquareTies = make([]float64, len(h.SD)), make([]float64, len(h.SD))
		for i, latent := range l.sds(inference.Latent, o) {
			own, across := 1.0, 1.0
			if share := latent * latent / (h.SD[i] * h.SD[i]); mutual && share > 0 {
				// With no noise, the errors of adjoining blocks have a correlation of about a half.
				own, across = 1/max(1-share, 1.0/mostOwnTies), 1+share/2
			}
			h.Ties[i], h.SquareTies[i] = max(own, across*ties[o]), max(own, across*squareTies[o])
		}
	}
	return nil
}

// sharedErrors returns each output's means of Σ|ρ| and Σρ² within the query, from a sample of its rows.
func (l *Law) sharedErrors(ctx context.Context, held []score.Held) (ties, squareTies []float64, err error) {
	q, n := l.fitted.data.Q, l.rows()
	ties, squareTies = make([]float64, q), make([]float64, q)
	for o := range q {
		ties[o], squareTies[o] = 1, 1
	}
	if l.query.Sites == nil || n < 2 {
		return ties, squareTies, nil
	}
	rows := score.Sample(n, tiedRows)
	sample := kriging.Query{
		Sites: l.query.Sites.Select(arrays.Map(rows, func(i int) int32 { return int32(i) })), Summand: l.query.Summand,
		H: arrays.Map(l.query.H, func(h []float64) []float64 { return arrays.Gather(h, rows) }),
	}
	average, err := l.wholeAverage(ctx)
	if err != nil {
		return nil, nil, err
	}
	cov, err := average.Latent(ctx, sample, sample)
	if err != nil {
		return nil, nil, err
	}
	perPair := 2 * float64(n-1) / float64(len(rows)*(len(rows)-1))
	for o := range q {
		variance := func(a int) float64 {
			sd := held[o].SD[rows[a]] / l.fitted.unit
			return sd * sd
		}
		for a := range rows {
			for b := range a {
				if rho := min(math.Abs(cov.At(a*q+o, b*q+o))/math.Sqrt(variance(a)*variance(b)), 1); rho > 0 {
					ties[o], squareTies[o] = ties[o]+perPair*rho, squareTies[o]+perPair*rho*rho
				}
			}
		}
	}
	return ties, squareTies, nil
}

// Repeated estimates the share of the rows whose site is also that of a row in another fold.
func (f *Fitted) Repeated(fold func(row int) int) float64 {
	sites, repeated := f.data.Sites, 0
	sample := score.Sample(sites.Len(), repeatRows)
	waiting, firsts := map[string][]int{}, map[float64]bool{}
	for _, i := range sample {
		atom, _ := sites.Atoms(i)
		key := siteKey(sites, i)
		waiting[key], firsts[sites.X[0][atom]] = append(waiting[key], i), true
	}
	for i := range sites.Len() {
		if atom, _ := sites.Atoms(i); firsts[sites.X[0][atom]] {
			key := siteKey(sites, i)
			if rows := waiting[key]; rows != nil {
				waiting[key] = slices.DeleteFunc(rows, func(j int) bool { return fold(j) != fold(i) })
				repeated += len(rows) - len(waiting[key])
			}
		}
	}
	return float64(repeated) / float64(len(sample))
}

// Flatters reports whether the parameters had too few rows to be judged on those same rows.
func (f *Fitted) Flatters() bool {
	free := 0
	for _, p := range f.Learned.Parameters {
		free += arith.Bit(!p.Fixed)
	}
	return f.cells < score.RowsPerParameter*free
}

// Central lists up to so many rows that lie together, about one of them. Their sites must be plain.
func (f *Fitted) Central(most int) []int {
	sites, distance := f.data.Sites, make([]float64, f.data.Rows())
	for d, x := range sites.X {
		middle := x[score.Sample(len(x), 1)[0]]
		if width := f.extent[d][1] - f.extent[d][0]; width > 0 && (d >= len(f.spec.Space.Inputs) || !f.spec.Space.Inputs[d].Label) {
			for i := range distance {
				distance[i] = max(distance[i], math.Abs(x[i]-middle)/width)
			}
		}
	}
	rows := make([]int, len(distance))
	floats.Argsort(distance, rows)
	return slices.Sorted(slices.Values(rows[:min(most, len(rows))]))
}
