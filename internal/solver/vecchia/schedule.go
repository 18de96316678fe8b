package vecchia

import (
	"context"
	"math"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/lanes"
	"github.com/gpfit/gpfit/internal/solver"
)

// A stageSize conditions about sample rows on this many neighbours each, and on the inducing points.
// If block is positive, up to so many rows share a neighbourhood, of neighbours + 1 rows with themselves.
type stageSize struct{ neighbours, sample, inducing, block int }

// work is roughly proportional to a stage's time.
func (r stageSize) work() float64 {
	return float64(r.sample) * (math.Pow(float64(r.neighbours+1), 2)/max(blockWork*float64(r.block), 1) + inducingWork*float64(r.inducing))
}

// lastSize is that of the last stage without inducing points. Neighbours that the user asks for are each row's own.
func lastSize(d *solver.Data, asked int, dimension float64) stageSize {
	n := d.Rows()
	switch {
	case asked > 0:
		return stageSize{neighbours: min(asked, n-1), sample: n}
	case d.Q > len(outputBlocks)+1:
		return stageSize{neighbours: defaultNeighbours(d, dimension), sample: n}
	}
	at := mapBlocks
	switch {
	case d.Q > 1 && dimension > manyDimensions:
		at = stageSize{neighbours: defaultNeighbours(d, dimension)}
	case d.Q > 1:
		at = outputBlocks[d.Q-2]
	case dimension > manyDimensions:
		at = manyDimensionBlocks
	case n <= fineRows:
		at = fewRowBlocks
	case n > manyRows:
		at = manyRowBlocks
	}
	at.neighbours, at.sample = min(at.neighbours, n-1), n
	return at
}

func (e *engine) lastSize(o *ordering) stageSize {
	return lastSize(e.data, e.options.Neighbors, o.intrinsicDimension())
}

// carriedSize is lastSize beside inducing points for some summands.
func (e *engine) carriedSize(o *ordering, inducing int) stageSize {
	at := e.lastSize(o)
	if at.inducing = inducing; inducing > 0 && at.block > 0 && o.intrinsicDimension() <= manyDimensions {
		at.neighbours, at.block = min(at.neighbours, carriedBlocks.neighbours), carriedBlocks.block
	}
	return at
}

// isExact reports whether every row is conditioned on all before it.
func (e *engine) isExact(o *ordering) bool { return e.lastSize(o).neighbours == e.data.Rows()-1 }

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
	last := e.lastSize(o)
	r, err := e.learningInducing(ctx, o, m, level)
	if err != nil {
		return nil, err
	}
	var early []stageSize
	switch {
	case r == 0 && last.block > 0:
		for _, at := range earlyBlocks {
			at.neighbours = lanes.Padded((last.neighbours+1)*at.neighbours/100) - 1
			early = append(early, at)
		}
	case r == 0:
		for i, sample := range earlySamples {
			neighbours := max(last.neighbours*min(i+1, earlySteps)/earlySteps, earlyFewest+earlyIncrement*i)
			early = append(early, stageSize{neighbours: min(lanes.Padded(neighbours+1)-1, earlyMost<<i), sample: sample})
		}
	default:
		early = earlyFullScale
		last.inducing = min(r, max(fewestInducing, learningInducingCells/q))
		if e.options.Neighbors <= 0 && e.options.Inducing == 0 {
			last.neighbours, last.block, last.sample = learningRestNeighbours, 0, min(n, learningBasisEntries/(max(last.inducing, learningBasisWidth)*q*q))
			if isMap(e.data, o) {
				last.sample = min(last.sample, smoothMapRows)
			}
		}
	}
	if e.options.Inducing > 0 {
		last.inducing = min(e.options.Inducing, n)
	}
	var sizes []stageSize
	for i, at := range early {
		at = stageSize{min(at.neighbours, last.neighbours), min(at.sample, last.sample), min(at.inducing, r), min(at.block, last.block)}
		// The first stage of the full-scale form may be a guess, and so must not be the last.
		if stageGrowth*at.work() <= last.work() || r > 0 && i == 0 {
			sizes = append(sizes, at)
		}
	}
	return append(sizes, last), nil
}

// placeAmong returns which of the schedule's stages a level takes. Stages without inducing points leave a smooth f's
// lengths far too short, so if they prove to be needed only now, a cheap stage with them comes before the last.
func (e *engine) placeAmong(sizes []stageSize, level int) int {
	last := len(sizes) - 1
	if sizes[last].inducing == 0 {
		e.lastPlain.Store(&level)
	} else if plain := e.lastPlain.Load(); plain != nil && *plain == level-1 && last > 0 {
		last--
	}
	return min(level, last)
}

// learningInducing is the default number of inducing points for a stage. Before any parameter is
// known, it can go only by the look of the data.
func (e *engine) learningInducing(ctx context.Context, o *ordering, m *kernel.Model, level int) (int, error) {
	noise := e.typicalNoise.Load()
	switch {
	case e.options.Inducing < 0 || mostInducing(e.data) == 0 || e.isExact(o):
	case level == 0 && looksNoisy(e.data, o):
		return fewestInducing, nil
	case level > 0 && noise != nil:
		worthwhile := worthwhileRest
		if isMap(e.data, o) {
			worthwhile = learningRest
		}
		return inducingUpTo(ctx, usefulInducing(e.data, o), e.data, wholePrior(m), noise, o, worthwhile, func(int) float64 { return learningRest })
	}
	return 0, nil
}

// meanNoise returns the harmonic means of some rows' variances, which rows that tell nothing do not swamp.
func meanNoise(noise *solver.Noise, rows []int32) *solver.Noise {
	mean := solver.Identity(noise.Q, 0)
	for at := 0; at < len(mean.Blocks); at += noise.Q + 1 {
		for _, row := range rows {
			mean.Blocks[at] += 1 / noise.Row(int(row))[at]
		}
		mean.Blocks[at] = float64(len(rows)) / mean.Blocks[at]
	}
	return mean
}
