package vecchia

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// conditional fixes its layout at once, and computes the rest when it is first needed.
type conditional struct {
	data    *solver.Data
	model   *kernel.Model
	prior   *prior
	ridge   *solver.Noise
	order   *ordering
	layout  solver.Layout
	global  *inducing
	earlier *conditional // whose layout it has kept, or nil
	regular bool         // as in solver.Options

	appendix *appendix // nil unless some rows came after the layout

	views       lazy.Value[views]
	pooled      lazy.Value[*pooled]
	system      lazy.Value[*system]
	totals      lazy.Value[*totals]  // of the data's columns
	summary     lazy.Value[*summary] // of those
	factor      lazy.Value[*sparse]
	solvedBasis lazy.Value[[][]float64] // the columns of Z = UᵀUV
	tiling      lazy.Value[*tiling]
	worstRest   lazy.Value[[]float64] // by output; see carries
	locals      locals
}

// locals lends local systems. A line of updates shares one pool, since each pool keeps its owner from the collector.
type locals struct {
	of   *conditional
	pool *sync.Pool
}

func (l locals) Get() any {
	local, ok := l.pool.Get().(*localSystem)
	if !ok {
		local = new(localSystem)
	}
	local.conditional = l.of
	return local
}

func (l locals) Put(local *localSystem) { l.pool.Put(local) }

func newConditional(d *solver.Data, m *kernel.Model, ridge *solver.Noise) *conditional {
	c := &conditional{data: d, model: m, prior: wholePrior(m), ridge: ridge}
	c.locals = locals{c, new(sync.Pool)}
	return c
}

func (e *engine) Condition(ctx context.Context, m *kernel.Model, ridge *solver.Noise) (solver.Conditional, error) {
	err := e.check(ridge)
	if err != nil {
		return nil, err
	}
	if saved := e.options.Layout; saved != nil && saved.Appended != 0 {
		return e.restoreAppended(ctx, m, ridge)
	}
	c := newConditional(e.data, m, ridge)
	if c.regular = e.options.Regular; e.options.Layout != nil {
		err = c.restore(ctx, e)
	} else if e.keepsFirstRule() {
		err = c.chooseFirstLayout(ctx, e)
	} else {
		err = e.settle(ctx, c)
	}
	if err == nil && e.options.Regular && e.options.Layout == nil {
		err = c.probe(ctx)
	}
	if err != nil {
		return nil, err
	}
	return c.correctedBy(c.layout.Correction)
}

func (c *conditional) chooseLayout(ctx context.Context, e *engine) (err error) {
	if c.order, err = e.finalOrder(ctx, c.model, 0); err != nil {
		return err
	}
	at, found, err := c.chooseInducing(ctx, e)
	if err != nil {
		return err
	}
	c.order.bounds() // a pass that is little of a fit, but would be most of its first update
	c.layout = solver.Layout{Neighbors: at.neighbours, Order: c.order.rows, Inducing: found.rows, Rule: defaultRule}
	if c.layout.Rule.BlockRows, c.layout.Rule.Carried = at.block, int(found.summands); at.block > 0 {
		c.layout.Rule.NearPerNeighbor = 0
	}
	if len(found.rows) > 0 && at.neighbours <= restNeighbours && e.options.Neighbors <= 0 {
		c.layout.Rule.NearManyDimensions = nearBesideInducing
	}
	if err = c.induce(ctx); err == nil && e.options.Neighbors <= 0 {
		c.fitRule(ctx)
	}
	return cmp.Or(err, ctx.Err())
}

// chooseInducing also returns the neighbourhoods that go with them, and orders the rows anew if some summands are carried.
func (c *conditional) chooseInducing(ctx context.Context, e *engine) (at stageSize, found load, err error) {
	at, n := e.lastSize(c.order), c.data.Rows()
	first := func(r int) load { return load{rows: c.order.rows[:r:r]} }
	if e.options.Inducing != 0 || e.isExact(c.order) {
		return at, first(min(max(e.options.Inducing, 0), n)), nil
	}
	margin := finalRestMargin
	if isMap(c.data, c.order) {
		margin = c.budget().restMargin
	}
	r, err := defaultInducing(ctx, c.data, c.prior, c.ridge, c.order, worthwhileRest, func(r int) float64 { return float64(r) / float64(n) / margin })
	if r > 0 && e.options.Neighbors <= 0 {
		at.neighbours, at.block = min(at.neighbours, restNeighbours), 0
	}
	if r > 0 || err != nil || len(c.prior.terms) < 2 {
		return at, first(r), err
	}
	if found = e.chooseLoad(c.order, c.model, c.ridge, mostCarrying(c.data)); found.summands == 0 {
		return at, first(min(sumInducing, mostInducing(c.data))), nil
	}
	if c.order, err = e.finalOrder(ctx, c.model, found.summands); err != nil {
		return at, found, err
	}
	return e.carriedSize(c.order, len(found.rows)), found, nil
}

func (c *conditional) induce(ctx context.Context) (err error) {
	c.global, err = newInducing(ctx, c.data, carriedBy(c.model, subset(c.layout.Rule.Carried)), c.layout.Inducing)
	return err
}

var errDamagedLayout = message.Errorf("damaged-model", "the saved ordering of the vecchia solver does not fit the rows")

// restoreAppended restores the layout of the first rows, and appends the rest.
func (e *engine) restoreAppended(ctx context.Context, m *kernel.Model, ridge *solver.Noise) (solver.Conditional, error) {
	layout, options, n, q := *e.options.Layout, e.options, e.data.Rows(), e.data.Q
	first := n - layout.Appended
	if first < max(n/2, 2) || first > n || len(layout.Order) != n || layout.Neighbors == 0 || !slices.Equal(layout.Order, withRanks(layout.Order[:first], n, false)) {
		return nil, errDamagedLayout
	}
	layout.Order, layout.Appended, options.Layout = layout.Order[:first], 0, &layout
	columns := arrays.Map(e.data.Columns(), func(column []float64) []float64 { return column[:first*q] })
	head, noise := &solver.Data{Sites: e.data.Sites.Slice(0, first), Q: q, Y: columns[0], H: columns[1:]}, ridge
	if !ridge.Uniform() {
		noise = &solver.Noise{Q: q, Blocks: ridge.Blocks[:first*q*q]}
	}
	base := newConditional(head, m, noise)
	base.regular = options.Regular
	if err := base.restore(ctx, newEngine(head, options)); err != nil {
		return nil, err
	}
	return base.with(e.data, ridge).correctedBy(layout.Correction)
}

func (c *conditional) restore(ctx context.Context, e *engine) error {
	c.layout = *e.options.Layout
	c.layout.Rule = e.rule()
	if n := c.data.Rows(); len(c.layout.Order) != n || !distinctRows(c.layout.Order, n) || !distinctRows(c.layout.Inducing, n) ||
		c.layout.Neighbors < 0 || c.layout.Neighbors >= n || len(c.layout.Inducing)*c.data.Q > maxCells || !c.layout.Rule.Valid() {
		return errDamagedLayout
	}
	f, err := e.frame(ctx, c.model, subset(c.layout.Rule.Carried))
	if err != nil {
		return err
	}
	c.order = newOrdering(f, c.layout.Order, f.place(c.data.Sites, c.layout.Order))
	return c.induce(ctx)
}

func distinctRows(rows []int32, n int) bool {
	seen := make([]bool, n)
	for _, row := range rows {
		if row < 0 || int(row) >= n || seen[row] {
			return false
		}
		seen[row] = true
	}
	return true
}

func (c *conditional) Layout() *solver.Layout {
	layout := c.layout
	return &layout
}

func (c *conditional) getViews() views {
	v, _ := c.views.Get(func() (views, error) { return c.order.viewsFor(c.model, c.layout.Rule), nil })
	return v
}

func (c *conditional) getSystem(ctx context.Context) (*system, error) {
	return c.system.Get(func() (*system, error) {
		base := c.base()
		n := base.data.Rows()
		p, err := base.order.plan(ctx, stageSize{neighbours: c.layout.Neighbors, sample: n, block: c.layout.Rule.BlockRows}, base.getViews())
		return c.systemOf(slices.Concat(p, c.planFrom(n))), err
	})
}

func (c *conditional) systemOf(p plan) *system {
	return &system{data: c.data, prior: c.prior, noise: c.ridge, plan: p, global: c.global}
}

func (c *conditional) getTiling(ctx context.Context) (*tiling, error) {
	return c.tiling.Get(func() (*tiling, error) {
		if c.appendix != nil {
			return c.appendedTiling(ctx)
		}
		a, err := newTiling(ctx, c.order, c.getViews(), c.layout.Rule, newSearchSize(c.layout.Rule, c.data, c.layout.Neighbors, c.order.intrinsicDimension(), c.global != nil))
		if err == nil && len(a.levels) > 1 {
			a.correlationRange = a.findCorrelationRange(c.data.Sites, c.prior)
		}
		return a, err
	})
}

func (c *conditional) getFactor(ctx context.Context) (*sparse, error) {
	return c.factor.Get(func() (*sparse, error) {
		s, err := c.getSystem(ctx)
		if err != nil {
			return nil, err
		}
		return s.sparseFactor(ctx)
	})
}

// summarise makes a pass over the columns, or over the data's if they are nil.
func (c *conditional) summarise(ctx context.Context, columns [][]float64) (*summary, error) {
	if columns == nil {
		return c.summary.Get(func() (*summary, error) {
			t, err := c.getTotals(ctx)
			if err != nil {
				return nil, err
			}
			return t.summarise(ctx, 1+len(c.data.H))
		})
	}
	s, err := c.getSystem(ctx)
	if err != nil {
		return nil, err
	}
	return s.summarise(ctx, columns, new([]*batch))
}

func (c *conditional) getTotals(ctx context.Context) (*totals, error) {
	return c.totals.Get(func() (*totals, error) {
		if base := c.base(); base != c {
			before, err := base.getTotals(ctx)
			if err != nil {
				return nil, err
			}
			return c.totalsFrom(ctx, base.data.Rows(), before)
		}
		s, err := c.getSystem(ctx)
		if err != nil {
			return nil, err
		}
		return (&pass{system: s, columns: c.data.Columns()}).run(ctx, new([]*batch), nil)
	})
}

func (c *conditional) Gram(ctx context.Context) (*mat.SymDense, float64, error) {
	s, err := c.summarise(ctx, nil)
	if err != nil {
		return nil, 0, err
	}
	return s.gram, s.logDet, nil
}

// eachRange cuts the observed cells into ranges of rows, which it visits on all processors.
func (c *conditional) eachRange(ctx context.Context, visit func(part int, at observed, ws *workspace)) error {
	all := arrays.Sequence[int32](c.data.Rows())
	return parallel.For(ctx, partialSums, func(_, part int) error {
		var ws workspace
		for some := range slices.Chunk(all[part*len(all)/partialSums:(part+1)*len(all)/partialSums], rangeRows) {
			if ctx.Err() == nil {
				visit(part, observedCells(c.data, some), &ws)
			}
		}
		return ctx.Err()
	})
}

// getSolvedBasis returns Z, and the factor of M. It is for the full-scale form, and takes 8·n·r bytes.
func (c *conditional) getSolvedBasis(ctx context.Context) ([][]float64, *cholesky, error) {
	s, err := c.summarise(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	z, err := c.solvedBasis.Get(func() ([][]float64, error) {
		z := arrays.Zeros(c.global.rank(), len(c.data.Y))
		err := c.eachRange(ctx, func(_ int, at observed, ws *workspace) {
			for i, row := range rowsOf(c.global.basis(nil, c.global.of, at.cells, ws)) {
				for j, v := range row {
					z[j][at.index(i)] = v
				}
			}
		})
		if err != nil {
			return nil, err
		}
		return z, c.applyPrecision(ctx, z)
	})
	return z, s.capacitance, err
}

// applyPrecision replaces each column by UᵀU times it.
func (c *conditional) applyPrecision(ctx context.Context, columns [][]float64) error {
	u, err := c.getFactor(ctx)
	if err != nil {
		return err
	}
	return parallel.For(ctx, len(columns), func(_, j int) error {
		columns[j] = u.precision(columns[j])
		return nil
	})
}

// masked returns a copy of a column with zeros in the missing cells.
func (c *conditional) masked(column []float64) []float64 {
	out := slices.Clone(column)
	for cell, y := range c.data.Y {
		if math.IsNaN(y) {
			out[cell] = 0
		}
	}
	return out
}

// Solve applies UᵀU − ZM⁻¹Zᵀ.
func (c *conditional) Solve(ctx context.Context, columns [][]float64) ([][]float64, error) {
	masked := arrays.Map(columns, c.masked)
	out := slices.Clone(masked)
	if err := c.applyPrecision(ctx, out); err != nil || c.global == nil {
		return out, err
	}
	z, capacitance, err := c.getSolvedBasis(ctx)
	if err != nil {
		return nil, err
	}
	return out, parallel.For(ctx, len(columns), func(_, j int) error {
		h := mat.NewDense(1, len(z), nil)
		for i := range z {
			h.Set(0, i, simd.Dot(z[i], masked[j]))
		}
		capacitance.solve(h)
		for i := range z {
			simd.Axpy(out[j], -h.At(0, i), z[i])
		}
		return nil
	})
}
