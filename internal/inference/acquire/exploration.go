package acquire

import (
	"context"
	"math"

	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
)

// Exploration is the fall in f's variance that a measurement at x brings, as a mean over a region's sites r:
// Cov(f(r), f(x))² ÷ (Var f(x) + noise). The covariances are those of the bands, and so count where the members disagree.
type Exploration struct{ batch }

// NewExploration takes sites that stand for the region, with equal weights.
func NewExploration(ctx context.Context, a *inference.Average, output int, region kriging.Query) (*Exploration, error) {
	w, err := a.Watch(output, true).With(ctx, region)
	return &Exploration{batch{before: w, watch: w, own: region.Sites.Len()}}, err
}

// Scores are finite even where nothing is left to learn.
func (c *Exploration) Scores(ctx context.Context, at Sites) ([]float64, error) {
	law, err := c.at(ctx, at.Query)
	if err != nil {
		return nil, err
	}
	p, scores := law[0], make([]float64, len(at.Noise))
	for _, cov := range p.Cov[:c.own] {
		for i, v := range cov {
			scores[i] += v * v
		}
	}
	for i, sum := range scores {
		scores[i] = logFall(sum/float64(c.own), p.Var[i], at.Noise[i])
	}
	return scores, nil
}

// logFall takes the mean of the squared covariances.
func logFall(squares, variance, noise float64) float64 {
	return math.Log(max(squares/spread(variance, noise), leastVariance))
}

// spread is the variance of a measurement.
func spread(variance, noise float64) float64 { return max(variance, 0) + noise + leastPivotVariance }

// Add is exact for a Gaussian law, whose variances do not depend on what is measured.
func (c *Exploration) Add(ctx context.Context, at Sites) error {
	law, err := c.at(ctx, at.Query)
	if err != nil {
		return err
	}
	return c.add(ctx, at.Query, law, at.Noise[0])
}
