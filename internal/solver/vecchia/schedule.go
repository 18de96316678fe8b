package vecchia

import (
	"context"
	"math"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/lanes"
	"github.com/gpfit/gpfit/internal/solver"
)

// A stageSize conditions about sample rows on this many neighbours each, and on the inducing points.
type stageSize struct{ neighbours, sample, inducing int }

// work is roughly proportional to a stage's time.
func (r stageSize) work() float64 {
	return float64(r.sample) * (math.Pow(float64(r.neighbours+1), 2) + inducingWork*float64(r.inducing))
}

// neighbours is the m of the last stage.
func (e *engine) neighbours(o *ordering) int {
	if e.options.Neighbors > 0 {
		return min(e.options.Neighbors, e.data.Rows()-1)
	}
	return defaultNeighbours(e.data, o.intrinsicDimension())
}

// defaultNeighbours fills whole panels. It falls with the outputs, since the cost goes as (m·q)³.
func defaultNeighbours(d *solver.Data, dimension float64) int {
	rows := float64(neighbourhoodRows)
	if dimension > manyDimensions {
		rows *= 2
	}
	rows = min(rows, outputAllowance*rows/math.Sqrt(float64(d.Q)))
	return min(lanes.Padded(max(int(rows)-2, fewestNeighbourhoodRows))-1, d.Rows()-1)
}

// schedule returns the stages that suit what is known so far. A few dozen noisy rows say little about
// a smooth f, so where that is the case the stages have inducing points and few neighbours.
func (e *engine) schedule(ctx context.Context, o *ordering, m *kernel.Model, level int) ([]stageSize, error) {
	n, q := e.data.Rows(), e.data.Q
	last := stageSize{neighbours: e.neighbours(o), sample: n}
	r, err := e.learningInducing(ctx, o, m, level)
	if err != nil {
		return nil, err
	}
	var early []stageSize
	if r == 0 {
		for i, sample := range earlySamples {
			neighbours := max(last.neighbours*min(i+1, earlySteps)/earlySteps, earlyFewest+earlyIncrement*i)
			early = append(early, stageSize{neighbours: min(lanes.Padded(neighbours+1)-1, earlyMost<<i), sample: sample})
		}
	} else {
		early = earlyFullScale
		last.inducing = min(r, max(fewestInducing, learningInducingCells/q))
		if e.options.Neighbors <= 0 && e.options.Inducing == 0 {
			last.neighbours, last.sample = learningRestNeighbours, min(n, learningBasisEntries/(max(last.inducing, learningBasisWidth)*q*q))
		}
	}
	if e.options.Inducing > 0 {
		last.inducing = min(e.options.Inducing, n)
	}
	var sizes []stageSize
	for i, at := range early {
		at = stageSize{min(at.neighbours, last.neighbours), min(at.sample, last.sample), min(at.inducing, r)}
		// The first stage of the full-scale form may be a guess, and so must not be the last.
		if stageGrowth*at.work() <= last.work() || r > 0 && i == 0 {
			sizes = append(sizes, at)
		}
	}
	return append(sizes, last), nil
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
		return defaultInducing(ctx, e.data, wholePrior(m), noise, o, func(int) float64 { return learningRest })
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
