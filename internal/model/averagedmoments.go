package model

import (
	"cmp"
	"context"

	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
)

type (
	// momentsFunc asks one posterior of an average.
	momentsFunc func(post *inference.Posterior, best, variances bool) (*kriging.Moments, error)
	// noiseRowsFunc is called with the best means, in the model's units, and returns the rows whose noise makes the predictive variance.
	noiseRowsFunc func(mean []float64) *noise.Rows
	// averager averages what ask gives of each posterior. rows may be nil.
	averager func(ctx context.Context, rows noiseRowsFunc, ask momentsFunc) (*Law, error)
)

// averagedMoments is an averager.
func (f *Fitted) averagedMoments(ctx context.Context, rows noiseRowsFunc, ask momentsFunc) (*Law, error) {
	a, err := f.average(ctx)
	if err != nil {
		return nil, err
	}
	law := &Law{fitted: f, average: a}
	law.Marginals, err = a.Marginals(ctx, f.withNoise(rows, ask))
	return law, err
}

// passingMoments is an averager for values at points. Where the members are small and would not be kept, it makes
// each in the memory of the last, and leaves the law with no average.
func (f *Fitted) passingMoments(ctx context.Context, rows noiseRowsFunc, ask momentsFunc) (_ *Law, err error) {
	u := f.Learned.Uncertainty
	if !f.frugal || !u.Mixed || !f.variesInTurn() || !f.data.Sites.Plain() {
		return f.averagedMoments(ctx, rows, ask)
	}
	if err := cmp.Or(ctx.Err(), f.checkRoomForMembers()); err != nil {
		return nil, err
	}
	var post *inference.Posterior
	law, vary, stencil := &Law{fitted: f}, f.varier(ctx), kernel.NewStencil(f.post.Model, f.Learned.Kernel)
	law.Marginals, err = inference.MixedMarginals(f.post, func(k int) (*inference.Posterior, error) {
		m, err := f.memberKernel(u.Members[k], stencil, stencil.Passing)
		if err == nil {
			post, err = vary(post, m, f.noiseFor(k, f.rows))
		}
		return post, err
	}, logWeights(u.Members), u.Scaled, f.withNoise(rows, ask))
	return law, err
}

func (f *Fitted) withNoise(rows noiseRowsFunc, ask momentsFunc) inference.Ask {
	var noiseRows *noise.Rows
	return func(member int, post *inference.Posterior, variances bool) (inference.Marginals, error) {
		moments, err := ask(post, member < 0, variances)
		if err != nil {
			return inference.Marginals{}, err
		}
		m := inference.MarginalsOf(moments)
		if rows != nil && member < 0 {
			noiseRows = rows(m.Mean)
		}
		if rows != nil && variances {
			m.AddNoise(f.noiseFor(member, noiseRows))
		}
		return m, nil
	}
}
