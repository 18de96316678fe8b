// Package toeplitz learns a stationary kernel from evenly spaced rows that share one noise variance.
//
// K + N is then a Toeplitz matrix, less the rows and columns of any gaps. Durbin's recursion finds the filter
// that predicts each row from all before it, and stops early if that reaches a steady state. The inverse
// follows by Fourier transforms. So the exact evidence costs O(n²) at most, however many states the kernel would
// need, as a season that drifts needs hundreds. Another solver answers every other question.
package toeplitz

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Suits reports whether the data and kernel have this form, and learning by it should cost less than by a
// method that takes so many operations for an evidence. It is preferred to an approximation while affordable.
func Suits(d *solver.Data, m *kernel.Model, method solver.Method, operations float64) bool {
	active := m.Active()
	if d.Q > 1 && !m.Decoupled() || len(d.Sites.X) > 1 || !d.Sites.Plain() || d.Rows() < leastRows ||
		!slices.ContainsFunc(active, kernel.Summand.Repeats) || !active.Stationary() {
		return false
	}
	if !method.Exact {
		operations = affordable
	}
	// The cost with no gaps comes first, since it spares most problems a pass over the rows.
	if float64(d.Q)*cost(d.Rows(), 1, 0, 1+len(d.H)/d.Q) >= operations {
		return false
	}
	g := newGrid(d.Sites.X[0])
	return g != nil && g.cost(d) < operations
}

// cost is that of the last stage, for all outputs.
func (g *grid) cost(d *solver.Data) float64 {
	return float64(d.Q) * cost(len(g.rows), 1, len(g.rows)-d.Rows(), 1+len(d.H)/d.Q)
}

// cost estimates an evidence and gradient on some segments with so many gaps in all, in a product's flops.
func cost(length, segments, gaps, columns int) float64 {
	n, m := float64(length), float64(gaps)
	sweeps, transforms := 1+float64(min(gaps, segments)), float64(6+segments*(6*columns+1)+gaps)
	return n * (sweeps*n*sweepOperations + transforms*transformOperations + 3*m*m/float64(segments) + lagOperations)
}

// Method returns base with this package's stages, for one output.
func Method(base solver.Method) solver.Method {
	m := base
	m.Name, m.CostVaries, m.SharesFactor = "toeplitz and "+base.Name, false, false
	m.Cost = func(d *solver.Data, model *kernel.Model, o solver.Options) (bytes, operations float64) {
		bytes, operations = base.Cost(d, model, o)
		if g := newGrid(d.Sites.X[0]); g != nil {
			operations = g.cost(d)
		}
		return bytes, operations
	}
	m.New = func(d *solver.Data, o solver.Options) solver.Solver {
		other := base.New(d, o)
		if g := newGrid(d.Sites.X[0]); g != nil {
			return &learner{Solver: other, data: d, grid: g}
		}
		return other
	}
	return m
}

type learner struct {
	solver.Solver
	data *solver.Data
	grid *grid
	// uneven is set once rows are seen to differ in their noise. The stages are then the other solver's.
	uneven bool
}

// Reobserved leaves other values to the other solver, since they come with a noise for each row.
func (l *learner) Reobserved(d *solver.Data) solver.Solver { return solver.Reobserve(l.Solver, d) }

// Stage takes a few segments of the series as if they were independent, longer at each level, and last the whole.
func (l *learner) Stage(ctx context.Context, level int, m *kernel.Model) (solver.Stage, error) {
	if l.uneven {
		return l.otherStage(ctx, level, m)
	}
	n := len(l.grid.rows)
	length, count := int(min(firstLength*math.Pow(lengthGrowth, float64(level)), float64(n))), mostSegments
	if stageSaving*length > n {
		length = n
	}
	count = min(count, n/length)
	o := newObjective(l.data, l.grid, length, count)
	return solver.Stage{
		Objective: &either{own: o, learner: l, last: length == n}, Last: length == n, Informs: true,
		Share: 1 / o.scale, Cost: cost(length, len(o.segments), len(o.segments)*length-o.cells, 1+len(l.data.H)),
	}, nil
}

// otherStage returns the other solver's at this level, or its last if that comes sooner.
func (l *learner) otherStage(ctx context.Context, level int, m *kernel.Model) (stage solver.Stage, err error) {
	for k := 0; k <= level && !stage.Last && err == nil; k++ {
		stage, err = l.Solver.Stage(ctx, k, m)
	}
	return stage, err
}

// either gives the other solver the noise that is not uniform, and on the last stage what is too near singular.
type either struct {
	own     *objective
	learner *learner
	last    bool
	other   solver.Stage
}

func (e *either) Evidence(ctx context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (evidence float64, err error) {
	if !noise.Uniform() || noise.Full != nil {
		e.learner.uneven = true
	} else if evidence, err = e.own.Evidence(ctx, m, noise, grad); !e.last || !errors.Is(err, solver.ErrSingular) {
		return evidence, err
	}
	if e.other.Objective == nil {
		level := 0
		if e.last {
			level = math.MaxInt - 1
		}
		if e.other, err = e.learner.otherStage(ctx, level, m); err != nil {
			return 0, err
		}
	}
	if grad != nil {
		clear(grad.Noise) // a sample sets only its own rows
		if grad.Information != nil && !e.other.Informs {
			clear(grad.Information.Matrix)
			grad = &solver.Gradient{Kernel: grad.Kernel, Noise: grad.Noise}
		}
	}
	return e.other.Evidence(ctx, m, noise, grad)
}
