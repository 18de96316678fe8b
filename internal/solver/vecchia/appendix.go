package vecchia

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/solver"
)

// Rows that come after the layout was chosen end the order. Each is conditioned on its nearest earlier rows, which adds a
// row to U and changes no other. Queries search them beside the finest level, under the rule that the first rows chose.
// All of that follows from the rows and their count, and not from the batches that they came in.

const (
	// With fewer rows than leastExtended, a layout of their own takes milliseconds.
	leastExtended = 2048
	// Of n rows laid out, appendedShare·n and appendedPerRoot·√n bound those that are appended. The first keeps the rule
	// suited to their density. The second balances the searches, which scan them all, against laying all out anew.
	appendedShare, appendedPerRoot = 0.125, 8
	// appendedReach, in half widths of the rows' box, keeps them well inside the box that is tiled.
	appendedReach = 1.5
	// Of a new row, the inducing points may leave appendedRest times the most that they leave of carriedProbes old ones,
	// and harmlessRest of its noise. The few neighbours that go with them could not make up for more.
	appendedRest, carriedProbes, harmlessRest = 4, 128, 0.01
)

// An appendix ties a conditional to that of its first rows.
type appendix struct {
	base  *conditional // which has none
	shelf *shelf
}

// base returns the conditional of the rows that the layout was chosen for.
func (c *conditional) base() *conditional {
	if c.appendix == nil {
		return c
	}
	return c.appendix.base
}

// Extend takes time for the new rows' neighbourhoods alone.
func (c *conditional) Extend(ctx context.Context, d *solver.Data, ridge *solver.Noise) (solver.Conditional, error) {
	first := c.data.Rows()
	if !c.base().takes(d, ridge, first) {
		return nil, solver.ErrOutgrown
	}
	before, err := c.getTotals(ctx)
	if err != nil {
		return nil, err
	}
	next := c.with(d, ridge)
	all, err := next.totalsFrom(ctx, first, before)
	if err == nil && c.regular && (ridge.Uniform() || slices.Contains(variancesFrom(ridge, first), 0)) {
		err = next.probe(ctx)
	}
	if err != nil {
		return nil, err
	}
	next.totals.Offer(func() (*totals, error) { return all, nil })
	return next, nil
}

// Resume serves only without inducing points, whose totals say more than the Gram does.
func (c *conditional) Resume(gram *mat.SymDense, logDet float64) {
	if c.global == nil {
		c.totals.Offer(func() (*totals, error) { return &totals{gram: mat.DenseCopyOf(gram), logDet: logDet}, nil })
	}
}

// takes reports whether the layout suits d, given that it suits the rows before first. A model of format 1
// is laid out anew, as its release did.
func (c *conditional) takes(d *solver.Data, ridge *solver.Noise, first int) bool {
	n := float64(c.data.Rows())
	if n < leastExtended || float64(d.Rows())-n > min(appendedShare*n, appendedPerRoot*math.Sqrt(n)) ||
		c.layout.FirstRule() != (solver.Rule{}) || c.layout.Neighbors == 0 || ridge.Full != nil {
		return false
	}
	added := d.Sites.Slice(first, d.Rows())
	if c.layout.Rule.PoolInertia > 0 && !poolable(added, variancesFrom(ridge, first)) {
		return false
	}
	for k, a := range c.order.axes {
		// The frame is blind along an input that did not vary.
		if a.extent == 0 && slices.ContainsFunc(centres(added, k), func(x float64) bool { return x != a.origin }) {
			return false
		}
	}
	box := c.order.bounds()
	for k, x := range c.order.placeAll(added).X {
		if k %= len(box.Half); math.Abs(x-box.Centre[k]) > appendedReach*box.Half[k] {
			return false
		}
	}
	return c.global == nil || c.carries(added, variancesFrom(ridge, first))
}

// carries reports whether the inducing points serve some sites, with these variances of noise, about as well as the rows.
func (c *conditional) carries(sites *kernel.Sites, noise []float64) bool {
	q := c.data.Q
	worst, _ := c.worstRest.Get(func() ([]float64, error) {
		rows, worst := make([]int32, carriedProbes), make([]float64, q)
		for i := range rows {
			rows[i] = c.order.rows[(i+1)*len(c.order.rows)/carriedProbes-1]
		}
		for cell, rest := range c.global.rests(c.data.Sites.Select(rows), q) {
			worst[cell%q] = max(worst[cell%q], rest)
		}
		return worst, nil
	})
	for cell, rest := range c.global.rests(sites, q) {
		if rest > appendedRest*worst[cell%q]+harmlessRest*noise[cell%len(noise)] {
			return false
		}
	}
	return true
}

// rests returns the diagonal of K − VVᵀ, for the summands that are carried.
func (g *inducing) rests(sites *kernel.Sites, q int) (rests []float64) {
	var ws workspace
	blocks := make([]float64, sites.Len()*q*q)
	g.of.AddVariances(blocks, sites, &ws.Workspace)
	for cell, v := range rowsOf(g.basis(nil, g.of, allCells(sites, q), &ws)) {
		rests = append(rests, blocks[cell*q+cell%q]-floats.Dot(v, v))
	}
	return rests
}

// variancesFrom returns the diagonal of a noise matrix from a row on, or that of the block that all rows share.
func variancesFrom(noise *solver.Noise, first int) (variances []float64) {
	blocks, size := noise.Blocks, noise.Q*noise.Q
	if !noise.Uniform() {
		blocks = blocks[first*size:]
	}
	for k, v := range blocks {
		if k%size%(noise.Q+1) == 0 {
			variances = append(variances, v)
		}
	}
	return variances
}

func (f *frame) placeAll(s *kernel.Sites) nearby.Points {
	return f.place(s, arrays.Sequence[int32](s.Len()))
}

// with returns the conditional of d, whose further rows are appended. The first to call it may use the order's spare memory.
func (c *conditional) with(d *solver.Data, ridge *solver.Noise) *conditional {
	base, inPlace, first := c.base(), c.order.spare.Swap(false), c.data.Rows()
	next := newConditional(d, c.model, ridge)
	next.global, next.regular, next.appendix, next.locals.pool = c.global, c.regular, &appendix{base, new(shelf)}, base.locals.pool

	points := c.order.placeAll(d.Sites.Slice(first, d.Rows()))
	next.order = c.order.with(base.order, withRanks(c.order.rows, d.Rows(), inPlace), points.X, inPlace)
	next.layout = c.layout
	next.layout.Order, next.layout.Appended = next.order.rows, d.Rows()-base.data.Rows()

	others := views{main: next.order, share: c.layout.Rule.SummandShare}
	for k, view := range c.getViews().all {
		image, seen := c.order.mapTo(view.frame), []float64(nil)
		for point := range slices.Chunk(points.X, points.Dims) {
			seen = append(seen, image.apply(point)...)
		}
		others.all = append(others.all, view.with(base.getViews().all[k], next.order.rows, seen, inPlace))
	}
	next.views.Offer(func() (views, error) { return others, nil })

	if inPlace && c.appendix != nil && next.shelved() == c.shelved() {
		next.appendix.shelf = c.appendix.shelf
	}
	next.order.spare.Store(true)
	return next
}

// withRanks appends to an order the rows that it lacks of n.
func withRanks(rows []int32, n int, inPlace bool) []int32 {
	more := make([]int32, n-len(rows))
	for i := range more {
		more[i] = int32(len(rows) + i)
	}
	return arrays.Append(rows, more, inPlace)
}

// with returns the ordering of rows, which has these further points. Its coarser levels are those of base.
func (o *ordering) with(base *ordering, rows []int32, more []float64, inPlace bool) *ordering {
	points := nearby.Points{Dims: o.points.Dims, X: arrays.Append(o.points.X, more, inPlace)}
	next := newOrdering(o.frame, rows, points)
	next.borrow = func(level int) *nearby.Tree {
		if level > 0 {
			return base.tree(min(level, len(base.trees)-1))
		}
		return base.tree(0).With(points)
	}
	return next
}

// planFrom gives each appended row from first on its neighbours: the nearest earlier rows in each view, and then in the order's own frame.
func (c *conditional) planFrom(first int) (out plan) {
	var p planner
	m, others := c.layout.Neighbors, c.getViews()
	for lo, n := first, c.data.Rows(); lo < n; lo += out[len(out)-1].count() {
		some := p.start(min(n-lo, shortestChunk, math.MaxUint16/(m+1)), m+1, 1)
		for i := range some.weights {
			rank := int32(lo + i)
			search := func(o *ordering, k int) {
				p.found, _ = p.Nearest(p.found, o.tree(0), nearby.Query{Point: o.points.At(rank), K: k, Below: rank, Sorted: true})
			}
			p.found = p.found[:0]
			for _, view := range others.all {
				search(view, max(int(others.share*float64(m))/len(others.all), 1))
			}
			search(c.order, m)
			start := len(some.members)
			for _, neighbour := range p.found {
				if len(some.members) == start+m {
					break
				}
				if place := p.place(neighbour); !slices.Contains(some.members[start:], place) {
					some.members = append(some.members, place)
				}
			}
			some.members, some.weights[i] = append(some.members, p.place(rank)), 1
		}
		some.rows = c.order.rowsAt(p.ranks)
		out = append(out, some)
	}
	return out
}

// appendingBatches saves each of a stream of updates from making its lanes.
var appendingBatches = sync.Pool{New: func() any { return new([]*batch) }}

// totalsFrom adds the appended rows from first on to the totals of those before them.
func (c *conditional) totalsFrom(ctx context.Context, first int, before *totals) (*totals, error) {
	if first == c.data.Rows() {
		return before, nil
	}
	workers := appendingBatches.Get().(*[]*batch)
	defer appendingBatches.Put(workers)
	t, err := (&pass{system: c.systemOf(c.planFrom(first)), columns: c.data.Columns()}).run(ctx, workers, nil)
	if err == nil {
		t.add(before)
	}
	return t, err
}

// appendedTiling is the base's, with the appended rows in its finest level.
func (c *conditional) appendedTiling(ctx context.Context) (*tiling, error) {
	first, err := c.base().getTiling(ctx)
	if err != nil {
		return nil, err
	}
	a := *first
	if a.ordering, a.others = c.order, c.getViews(); first.takesAllRows() {
		a.near = len(a.rows)
	} else {
		a.levels = append([]*nearby.Tree{c.order.tree(0)}, first.levels[1:]...)
	}
	return &a, nil
}
