// Package dense is the exact solver: it factors K + Λ over the observed cells, in O(n³).
//
// It holds the factor's triangle and, for a gradient, the triangle of its inverse. K and A are only
// ever seen in small blocks. Outputs that share one kernel and equal noise cost one n×n problem in all.
package dense

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// Method is the dense solver. It takes every model, operator and form of noise.
var Method = solver.Method{
	Name: "dense", Suits: "the rows are few enough", Exact: true, Cubic: true, Correlated: true, SharesFactor: true,
	Check:    func(d *solver.Data, m *kernel.Model) error { return m.Check(d.Sites) },
	Cost:     cost,
	New:      func(d *solver.Data, o solver.Options) solver.Solver { return &exact{data: d, seed: o.Seed} },
	Simulate: simulate,
}

func cost(d *solver.Data, m *kernel.Model, o solver.Options) (bytes, operations float64) {
	cells := observedCells(d)
	size := cells
	if o.EqualNoise && sharesMatrix(d, m, solver.Identity(d.Q, 1)) {
		size /= d.Q
	}
	triangles := 2 * packed.Bytes(size)
	if o.Final {
		triangles /= 2 // only a gradient needs the inverse
	}
	// Each thread has a panel of right-hand sides, and blocks for the kernel.
	perThread := float64(8*simd.Blocks().Rows*size) + 1<<20
	vectors := float64(8 * cells * (2*len(d.H) + 4 + 2*d.Q))
	return triangles + float64(runtime.GOMAXPROCS(0))*perThread + vectors, gradientCost(d, m, size)
}

// gradientCost counts a factor of this size, its inverse and their product at n³/3 each, and two passes
// of the kernel.
func gradientCost(d *solver.Data, m *kernel.Model, size int) float64 {
	n, rows := float64(size), float64(d.Sites.Len())
	perPair := float64(len(m.Summands()) * (costPerPair + costPerCoordinate*len(d.Sites.X)))
	return n*n*(n+costPerEntry) + rows*rows*perPair + costPerCall
}

func observedCells(d *solver.Data) int {
	if d.Q == 1 { // every row has a cell
		return d.Sites.Len()
	}
	return d.Sites.Len()*d.Q - floats.Count(math.IsNaN, d.Y)
}

// exact is the Solver.
type exact struct {
	data *solver.Data
	seed uint64
	// spare is the memory of the latest evidence, which all stages and Condition pass around.
	spare atomic.Pointer[workspace]
}

func (s *exact) takeWorkspace() *workspace {
	if w := s.spare.Swap(nil); w != nil {
		return w
	}
	return new(workspace)
}

// Reobserved passes on the memory. The factor in it is void, as its Data is another.
func (s *exact) Reobserved(d *solver.Data) solver.Solver {
	next := &exact{data: d, seed: s.seed}
	if w := s.spare.Swap(nil); w != nil {
		w.factored = false
		next.spare.Store(w)
	}
	return next
}

// Stage learns on nested random samples of the rows, and last on all of them.
func (s *exact) Stage(_ context.Context, level int, m *kernel.Model) (solver.Stage, error) {
	o := &objective{solver: s, data: s.data, scale: 1}
	n := s.data.Rows()
	size := stageRows(level, n, s.data.Q)
	if size < n {
		o.rows = sampleRows(n, size, s.seed)
		o.data = subset(s.data, o.rows)
		o.scale = float64(observedCells(s.data)) / float64(observedCells(o.data))
	}
	cells := observedCells(o.data)
	return solver.Stage{
		Objective: o, Share: 1 / o.scale, Cost: gradientCost(o.data, m, cells), Rows: o.rows, Last: size == n,
		Informs: cells >= cellsPerParameter*len(m.Params()),
	}, nil
}

// stageRows rises by equal factors to all n rows.
func stageRows(level, n, q int) int {
	first := max(firstCells/q, fewestRows)
	if float64(n) <= sampleAbove*float64(first) {
		return n
	}
	span := math.Log(float64(n) / float64(first))
	steps := math.Ceil(span / math.Log(stageGrowth))
	if float64(level) >= steps {
		return n
	}
	return int(float64(first) * math.Exp(span*float64(level)/steps))
}

func sampleRows(n, size int, seed uint64) []int32 {
	rows := make([]int32, size)
	for i, row := range rand.New(rand.NewPCG(seed, uint64(n))).Perm(n)[:size] {
		rows[i] = int32(row)
	}
	slices.Sort(rows)
	return rows
}

func subset(d *solver.Data, rows []int32) *solver.Data {
	gather := func(column []float64) []float64 { return arrays.GatherRows(column, rows, d.Q) }
	return &solver.Data{Sites: d.Sites.Select(rows), Q: d.Q, Y: gather(d.Y), H: arrays.Map(d.H, gather)}
}

// Condition takes over the latest evidence's factor if that was of the same matrix, and else its memory.
func (s *exact) Condition(ctx context.Context, m *kernel.Model, ridge *solver.Noise) (solver.Conditional, error) {
	c, w := new(conditional), s.spare.Swap(nil)
	if w != nil {
		c.system = w.system
	}
	if w == nil || !w.holds(s.data, m, ridge) {
		c.reset(s.data, m, ridge)
		if err := c.factorise(ctx, ridge); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// simulate draws F·ε with F·Fᵀ = K. Pivoting makes repeated and very close sites ordinary.
// K's last bits choose among equal pivots, so a saved model's seeded draws depend on those.
func simulate(ctx context.Context, m *kernel.Model, at *kernel.Sites, draws int, rng *rand.Rand) ([][]float64, error) {
	cells, summands := allCells(at, m.Q()), m.Active()
	var k packed.Lower
	k.Reset(cells.size)
	if err := k.Fill(ctx, func(_ int, b packed.Block) { covariance(b, summands, cells, cells) }); err != nil {
		return nil, err
	}
	f, err := k.Pivoted(ctx, solver.PivotFloor(cells.size))
	if err != nil {
		return nil, err
	}
	columns := arrays.Zeros(draws, cells.size)
	for _, draw := range columns {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, source := range f {
			simd.Axpy(draw, rng.NormFloat64(), source)
		}
	}
	return columns, nil
}
