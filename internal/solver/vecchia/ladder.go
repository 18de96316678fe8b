package vecchia

import (
	"context"
	"math"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/lanes"
	"github.com/gpfit/gpfit/internal/solver"
)

// A rung conditions about sample rows on this many neighbours each, and on the inducing points.
type rung struct{ neighbours, sample, inducing int }

// work is roughly proportional to a rung's time.
func (r rung) work() float64 {
	return float64(r.sample) * (math.Pow(float64(r.neighbours+1), 2) + 50*float64(r.inducing))
}

// ladder returns the rungs that suit what is known so far. A few dozen noisy rows say little about
// a smooth f, so where that is the case the rungs have inducing points and few neighbours.
func (e *engine) ladder(ctx context.Context, o *ordering, m *kernel.Model, level int) ([]rung, error) {
	n, q := e.data.Rows(), e.data.Q
	last := rung{neighbours: e.neighbours(o), sample: n}
	r, err := e.learningInducing(ctx, o, m, level)
	if err != nil {
		return nil, err
	}
	var early []rung
	if r == 0 {
		for i, sample := range []int{1000, 4000, 16000, 120000} {
			neighbours := max(last.neighbours*min(i+1, 3)/3, 11+8*i)
			early = append(early, rung{neighbours: min(lanes.Padded(neighbours+1)-1, 31<<i), sample: sample})
		}
	} else {
		early = []rung{{3, 3000, fewestInducing}, {3, 10000, min(r, 64)}, {7, 20000, min(r, 128)}}
		last.inducing = min(r, max(fewestInducing, 256/q))
		if e.options.Neighbors <= 0 && e.options.Inducing == 0 {
			// More rows than this add little to what is known of so smooth an f, and cost much.
			last.neighbours, last.sample = 7, min(n, 1<<24/(max(last.inducing, 128)*q*q))
		}
	}
	if e.options.Inducing > 0 {
		last.inducing = min(e.options.Inducing, n)
	}
	var rungs []rung
	for i, at := range early {
		at.neighbours, at.sample = min(at.neighbours, last.neighbours), min(at.sample, last.sample)
		// The first rung of the full-scale form may be a guess, and so must not be the last.
		if 3*at.work() <= last.work() || r > 0 && i == 0 {
			rungs = append(rungs, at)
		}
	}
	return append(rungs, last), nil
}

// learningInducing is the default number of inducing points for a stage. Before any parameter is
// known, it can go only by the look of the data.
func (e *engine) learningInducing(ctx context.Context, o *ordering, m *kernel.Model, level int) (int, error) {
	noise := e.typicalNoise.Load()
	switch {
	case e.options.Inducing < 0 || mostInducing(e.data) == 0 || e.neighbours(o) == e.data.Rows()-1:
	case level == 0 && looksNoisy(e.data, o):
		return fewestInducing, nil
	case level > 0 && noise != nil:
		return defaultInducing(ctx, e.data, newPrior(m, solver.All), noise, o, func(int) float64 { return 0.003 })
	}
	return 0, nil
}

// meanNoise returns the mean block of some rows.
func meanNoise(noise *solver.Noise, rows []int32) *solver.Noise {
	mean := solver.Identity(noise.Q, 0)
	for _, row := range rows {
		for op, v := range noise.Row(int(row)) {
			mean.Blocks[op] += v / float64(len(rows))
		}
	}
	return mean
}
