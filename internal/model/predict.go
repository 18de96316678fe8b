package model

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/notice"
)

// NeedsNoise reports whether a likelihood's answers depend on the noise of a new measurement.
func NeedsNoise(l likelihood.Likelihood, wanted inference.Wanted) bool {
	return wanted[inference.Predictive] || l.Linear() != nil
}

// Predict returns the law of each row of a query on its own.
func (f *Fitted) Predict(ctx context.Context, at Rows, wanted inference.Wanted) (*Law, error) {
	if f.spec.Monotone != nil {
		return f.predictMonotone(ctx, at, wanted)
	}
	withNoise := NeedsNoise(f.spec.Likelihood, wanted)
	law, err := f.marginalsBy(ctx, f.passingMoments, at, withNoise || wanted[inference.Latent], wanted[inference.Propagated], withNoise)
	if err == nil {
		law.Warnings = append(law.Warnings, law.skewWarnings()...)
	}
	return law, err
}

func (f *Fitted) marginals(ctx context.Context, at Rows, latent, propagated, withNoise bool) (*Law, error) {
	return f.marginalsBy(ctx, f.averagedMoments, at, latent, propagated, withNoise)
}

func (f *Fitted) marginalsBy(ctx context.Context, average averager, at Rows, latent, propagated, withNoise bool) (*Law, error) {
	if !at.Sites.Plain() {
		average = f.averagedMoments
	}
	query, err := f.queryAt(at)
	if err != nil || query.Sites.Len() == 0 {
		return &Law{fitted: f}, err
	}
	var rows func(mean []float64) *noise.Rows
	if withNoise {
		rows = func(mean []float64) *noise.Rows { return f.queryNoiseRows(at, query, mean) }
	}
	law, err := average(ctx, rows, func(post *inference.Posterior, best, variances bool) (*kriging.Moments, error) {
		return post.Moments(ctx, query, latent && variances, propagated && best)
	})
	if err == nil {
		law.query, law.sizes, law.censored, law.Warnings = query, at.Sizes, at.Censored, f.farWarnings(query.Sites)
		f.toDataUnits(law.Mean, query)
	}
	return law, err
}

// toDataUnits scales means in place, and puts back the starting trend.
func (f *Fitted) toDataUnits(mean []float64, query kriging.Query) {
	for cell := range mean {
		mean[cell] *= f.unit
	}
	for j, h := range query.H {
		for i, v := range h {
			mean[i*f.data.Q+f.columns[j].Output] += f.columns[j].Start * v
		}
	}
}

// queryNoiseRows returns what new measurements bring to their noise. Their own errors are carried to f's
// scale at their outputs, or where those are not known, at f's means, which are in the model's units.
func (f *Fitted) queryNoiseRows(at Rows, query kriging.Query, mean []float64) *noise.Rows {
	if at.Own != nil {
		y := slices.Clone(at.Y)
		if y == nil {
			y = slices.Clone(mean)
			f.toDataUnits(y, query)
			y = arrays.Map(y, f.spec.Likelihood.Inverse)
		}
		f.spec.Likelihood.Observe(y, at.Own, f.data.Q)
		noise.Rescale(at.Own, f.data.Q, func(int) float64 { return f.unit })
	}
	return at.noiseRows()
}

// LeaveOneOut returns the law of each of the model's rows, given the others. It has no components or
// simultaneous limits.
func (f *Fitted) LeaveOneOut(ctx context.Context, wanted inference.Wanted) (*Law, error) {
	if f.rows.Full != nil {
		return nil, message.Errorf(message.BadData, "correlated observations cannot be left out one at a time; check them by folds")
	}
	// A row is judged as a new one would be, with no discount for being an outlier.
	unweighted := *f.rows
	unweighted.Weight, unweighted.Standin = nil, nil
	law, err := f.averagedMoments(ctx, func([]float64) *noise.Rows { return &unweighted }, func(post *inference.Posterior, best, _ bool) (*kriging.Moments, error) {
		return post.LeaveOneOut(ctx, wanted[inference.Propagated] && best)
	})
	if err != nil {
		return nil, err
	}
	if f.measured != nil {
		law.sizes, law.censored = f.measured.Sizes, f.measured.censored
	}
	for cell, v := range law.Mean {
		for j, h := range f.data.H {
			v += f.columns[j].Start / f.unit * h[cell]
		}
		law.Mean[cell] = v * f.unit
	}
	return law, nil
}

// Sample calls use with joint draws at a query, cell by cell on the data's scale and in any order of their
// indices, and returns the query's warnings.
func (f *Fitted) Sample(ctx context.Context, at Rows, withNoise bool, count int, seed uint64, use func(index int, draw []float64)) ([]notice.Notice, error) {
	law, err := f.marginals(ctx, at, false, false, withNoise)
	if err != nil || law.rows() == 0 {
		return nil, err
	}
	each, err := law.drawer(ctx, at.Places)
	if err != nil {
		return nil, err
	}
	return law.Warnings, each(ctx, law.query, law.Marginals, count, seed, func(index int, draw []float64, addNoise func()) {
		var measuring *rand.Rand
		if withNoise {
			addNoise()
			measuring = rand.New(rand.NewPCG(seed, uint64(index)*0x9e3779b97f4a7c15))
		}
		for cell, m := range law.Mean {
			draw[cell] = m + f.unit*draw[cell]
		}
		law.onDataScale(draw, measuring)
		use(index, draw)
	})
}
