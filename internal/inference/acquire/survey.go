package acquire

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/inference"
)

// Survey is Exploration for a solver whose covariances are dear. The sites are both the region, with these weights, and
// the candidates, so one joint covariance serves the whole batch. It returns so many of them, with their scores.
func Survey(ctx context.Context, a *inference.Average, output int, at Sites, weights []float64, count int) (picked []int, scores []float64, err error) {
	w, err := a.Watch(output, true).With(ctx, at.Query)
	if err != nil {
		return nil, nil, err
	}
	law, err := w.At(ctx, at.Query)
	if err != nil {
		return nil, nil, err
	}
	cov, falls := law[0].Cov, make([]float64, len(weights))
	for range count {
		for i, row := range cov {
			var squares float64
			for r, c := range row {
				squares += weights[r] * c * c
			}
			falls[i] = logFall(squares, row[i], at.Noise[i])
		}
		for _, i := range picked {
			falls[i] = math.Inf(-1)
		}
		best := floats.MaxIdx(falls)
		picked, scores = append(picked, best), append(scores, falls[best])
		own := slices.Clone(cov[best])
		for i, row := range cov {
			floats.AddScaled(row, -own[i]/spread(own[best], at.Noise[best]), own)
		}
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
	}
	return picked, scores, nil
}
