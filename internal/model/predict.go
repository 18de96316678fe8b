package model

import (
	"context"
	"slices"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/notice"
)

// NeedsNoise reports whether a likelihood's answers depend on the noise of a new measurement.
func NeedsNoise(l likelihood.Likelihood, wanted inference.Wanted) bool {
	return wanted[inference.Predictive] || l.Linear() != nil
}

// Predict returns the law of each row of a query on its own.
func (f *Fitted) Predict(ctx context.Context, at Rows, wanted inference.Wanted) (*Law, error) {
	withNoise := NeedsNoise(f.spec.Likelihood, wanted)
	law, err := f.marginals(ctx, at.Places, withNoise || wanted[inference.Latent], wanted[inference.Propagated])
	if err == nil && withNoise && law.rows() > 0 {
		law.AddNoise(f.queryNoise(at, law.Mean))
	}
	return law, err
}

func (f *Fitted) marginals(ctx context.Context, at Places, latent, propagated bool) (*Law, error) {
	sites, err := f.spec.Space.Embed(at.Sites)
	if err != nil {
		return nil, err
	}
	law := &Law{fitted: f, query: kriging.Query{Sites: sites, Summand: solver.All}}
	values := trend.Values(f.spec.Terms, at.Sites, at.Covariates)
	for _, c := range f.columns {
		law.query.H = append(law.query.H, values[c.Term])
	}
	if err := f.post.Model.Check(sites); err != nil || sites.Len() == 0 {
		return law, err
	}
	moments, err := f.post.Moments(ctx, law.query, latent, propagated)
	if err == nil {
		law.Marginals, law.Warnings = inference.MarginalsOf(moments), f.farWarnings(sites)
		f.toDataUnits(law.Mean, law.query)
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

// queryNoise returns the noise of new measurements. Their own errors are carried to f's scale at their
// outputs, or where those are not known, at f's means.
func (f *Fitted) queryNoise(at Rows, mean []float64) *solver.Noise {
	if at.Own != nil {
		y := slices.Clone(at.Y)
		for _, m := range mean[len(y):] {
			y = append(y, f.spec.Likelihood.Inverse(m))
		}
		f.spec.Likelihood.Observe(y, at.Own, f.data.Q)
		noise.Rescale(at.Own, f.data.Q, func(int) float64 { return f.unit })
	}
	return f.Learned.Noise.For(at.noiseRows())
}

// LeaveOneOut returns the law of each of the model's rows, given the others. It has no components or
// simultaneous limits.
func (f *Fitted) LeaveOneOut(ctx context.Context, wanted inference.Wanted) (*Law, error) {
	if f.rows.Full != nil {
		return nil, message.Errorf(message.BadData, "correlated observations cannot be left out one at a time; check them by folds")
	}
	moments, err := f.post.LeaveOneOut(ctx, wanted[inference.Propagated])
	if err != nil {
		return nil, err
	}
	for cell, v := range moments.Mean {
		for j, h := range f.data.H {
			v += f.columns[j].Start / f.unit * h[cell]
		}
		moments.Mean[cell] = v * f.unit
	}
	// A row is judged as a new one would be, with no discount for being an outlier.
	unweighted := *f.rows
	unweighted.Weight = nil
	law := &Law{Marginals: inference.MarginalsOf(moments), fitted: f}
	law.AddNoise(f.Learned.Noise.For(&unweighted))
	return law, nil
}

// Sample calls use with joint draws at a query, cell by cell on the data's scale, and returns the query's warnings.
func (f *Fitted) Sample(ctx context.Context, at Rows, withNoise bool, count int, seed uint64, use func(draw []float64)) ([]notice.Notice, error) {
	law, err := f.marginals(ctx, at.Places, false, false)
	if err != nil || law.rows() == 0 {
		return nil, err
	}
	if withNoise {
		law.Noise = f.queryNoise(at, law.Mean)
	}
	return law.Warnings, f.post.Draw(ctx, law.query, law.Noise, count, seed, func(draw []float64) {
		for cell, m := range law.Mean {
			draw[cell] = f.spec.Likelihood.Inverse(m + f.unit*draw[cell])
		}
		use(draw)
	})
}
