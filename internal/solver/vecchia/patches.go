package vecchia

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// In many dimensions a hundred neighbours screen a row so poorly that their evidence has its optimum elsewhere. For the same
// work, exact factors of compact patches of a thousand rows tell much more.

// Patches returns the exact evidence of sets of rows, each apart from the others.
type Patches func(d *solver.Data, m *kernel.Model, sets [][]int32) solver.Stage

// WithPatches is Method with such stages.
func WithPatches(exactly Patches) solver.Method {
	m := Method
	m.New = func(d *solver.Data, o solver.Options) solver.Solver {
		e := newEngine(d, o)
		e.exactly = exactly
		return e
	}
	return m
}

// A patching takes at most count patches of about so many cells.
type patching struct{ cells, count int }

// patchStage returns a stage with no objective where neighbourhoods are to serve.
func (e *engine) patchStage(ctx context.Context, level int, m *kernel.Model) (solver.Stage, error) {
	if e.exactly == nil || e.options.Neighbors > 0 || e.options.Inducing != 0 || len(m.Metric()) <= fewCoordinates ||
		len(e.data.Y) < leastPatchedCells || !e.data.Sites.Plain() || slices.ContainsFunc(m.Active(), kernel.Summand.Repeats) {
		return solver.Stage{}, nil
	}
	f, err := e.frame(ctx, m, 0)
	if err != nil {
		return solver.Stage{}, err
	}
	rows := f.canonicalRows(e.data)
	o := newOrdering(f, rows, f.place(e.data.Sites, rows))
	if o.intrinsicDimension() <= manyDimensions {
		return solver.Stage{}, nil
	}
	level = min(level, len(patchings)-1)
	at, q := patchings[level], e.data.Q
	at.cells = min(at.cells, max(int(math.Sqrt(patchWork/float64(len(e.data.Y)))), leastLargePatch))
	if level == len(patchings)-1 && (!e.evenNoise.Load() || floats.HasNaN(e.data.Y)) {
		at.count = math.MaxInt // a rare output or noise label may lie in any one of them
	}
	sets := o.patches(at.cells/q, at.count)
	if level == 0 { // m is only a start, so its patches may show nothing of the inputs that matter
		sets = append(sets, arrays.Gather(rows, spaced(len(rows), max(scatteredCells/q, 1))))
	}
	stage := e.exactly(e.data, m, sets)
	stage.Objective, stage.Last = &patched{stage.Objective, e, sets[0]}, level == len(patchings)-1
	stage.Suits = func(m *kernel.Model) bool {
		now, err := e.frame(ctx, m, 0)
		return err != nil || stretchesWithin(f, now, earlyStretch)
	}
	return stage, nil
}

// patches returns the rows of compactSets of all.
func (o *ordering) patches(size, count int) [][]int32 {
	return arrays.Map(o.compactSets(arrays.Sequence[int32](len(o.rows)), size, count), o.rowsAt)
}

// compactSets reorders ranks into compact sets of about one size, and returns up to count of them from all over.
func (o *ordering) compactSets(all []int32, size, count int) (sets [][]int32) {
	parts, index := max(int(math.Round(float64(len(all))/float64(max(size, 1)))), 1), 0
	taken := min(count, parts)
	var cut func(ranks []int32, into int)
	cut = func(ranks []int32, into int) {
		switch {
		case len(sets) == taken || (2*len(sets)+1)*parts/(2*taken) >= index+into:
			index += into
		case into == 1:
			sets, index = append(sets, ranks), index+1
		default:
			o.sortAlong(ranks, o.mostSpread(ranks))
			middle := len(ranks) * (into / 2) / into
			cut(ranks[:middle], into/2)
			cut(ranks[middle:], into-into/2)
		}
	}
	cut(all, parts)
	return sets
}

// mostSpread is the coordinate in which some ranks vary most. Their range would follow a few far rows.
func (o *ordering) mostSpread(ranks []int32) (best int) {
	sums, squares := make([]float64, o.points.Dims), make([]float64, o.points.Dims)
	for _, rank := range ranks {
		for d, x := range o.points.At(rank) {
			sums[d], squares[d] = sums[d]+x, squares[d]+x*x
		}
	}
	for d, sum := range sums {
		if squares[d] -= sum * sum / float64(len(ranks)); squares[d] > squares[best] {
			best = d
		}
	}
	return best
}

// patched keeps the engine's typical noise up to date, since the next stage may have neighbourhoods again.
type patched struct {
	solver.Objective
	engine *engine
	rows   []int32
}

func (p *patched) Evidence(ctx context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	if err := p.engine.check(noise); err != nil {
		return 0, err
	}
	p.engine.typicalNoise.Store(meanNoise(noise, p.rows))
	p.engine.evenNoise.Store(noise.Uniform())
	return p.Objective.Evidence(ctx, m, noise, grad)
}
