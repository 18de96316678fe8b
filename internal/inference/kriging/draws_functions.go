package kriging

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/inference/spectral"
	"github.com/gpfit/gpfit/internal/solver"
)

// Functions are draws of f by Matheron's rule: with g drawn from the prior, and ε from the noise,
// f = g + wᵀ(ȳ − g − ε). They are immutable and safe for concurrent use.
type Functions struct {
	system *System
	prior  *spectral.Paths
	// Each draw has a trend β of its own, and kriges what that leaves of ȳ − g − ε.
	betas     [][]float64
	residuals solver.Predictor
}

// Functions draws one for each scale, which multiplies its distance from the mean. Each depends on the seed and
// on its own number alone.
func (s *System) Functions(ctx context.Context, prior *spectral.Prior, scales []float64, seed uint64) (*Functions, error) {
	gain, err := s.gainColumns(ctx)
	if err != nil {
		return nil, err
	}
	f := &Functions{system: s, betas: make([][]float64, len(scales))}
	if f.prior, err = prior.Draw(ctx, scales, seed); err != nil {
		return nil, err
	}
	columns, err := s.noiseDraws(ctx, scales, seed)
	if err != nil {
		return nil, err
	}
	if err := f.prior.Add(ctx, columns, s.Data.Sites); err != nil {
		return nil, err
	}
	for k, column := range columns {
		f.betas[k] = arrays.Map(gain, func(g []float64) float64 { return floats.Dot(g, column) })
		floats.SubTo(f.betas[k], s.Beta, f.betas[k])
		floats.SubTo(column, s.Data.Y, column)
		for j, h := range s.Data.H {
			floats.AddScaled(column, -f.betas[k][j], h)
		}
	}
	f.residuals, err = s.Conditional.Predictor(ctx, columns, nil)
	return f, err
}

// noiseDraws returns a column of the rows' noise times each scale.
func (s *System) noiseDraws(ctx context.Context, scales []float64, seed uint64) ([][]float64, error) {
	seeds := rand.New(rand.NewPCG(seed, ^seed))
	next := func() *rand.Rand { return rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64())) }
	columns, shared := arrays.Zeros(len(scales), len(s.Data.Y)), next()
	if s.Noise.Full != nil {
		columns = drawFrom(s.Noise.Full, len(scales), shared)
	}
	own := arrays.Map(scales, func(float64) *rand.Rand { return next() })
	return columns, parallel.For(ctx, len(scales), func(_, k int) error {
		AddNoise(columns[k:k+1], &solver.Noise{Q: s.Noise.Q, Blocks: s.Noise.Blocks}, own[k])
		floats.Scale(scales[k], columns[k])
		return nil
	})
}

// At returns a column for each draw, with an entry for each cell of the query.
func (f *Functions) At(ctx context.Context, query Query) ([][]float64, error) {
	kriged, err := f.residuals.Predict(ctx, solver.Query{Sites: query.Sites, Summand: solver.All})
	if err != nil {
		return nil, err
	}
	q := f.system.Data.Q
	for k, draw := range kriged.Means {
		for j, o := range f.system.Output {
			for i, h := range query.H[j] {
				draw[i*q+o] += f.betas[k][j] * h
			}
		}
	}
	return kriged.Means, f.prior.Add(ctx, kriged.Means, query.Sites)
}
