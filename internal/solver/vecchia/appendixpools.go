package vecchia

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/solver"
)

// Appended rows are pooled among themselves, so that many at one place do not crowd the others out of a query.
// That takes a copy of all the pools, so it is done once in shelfRows, and each row since then is a pool of its own.

const (
	// Both are fixed by the model format.
	shelfRows = 32
	// shelfWidening is of the box that is halved into pools. A power of two keeps the first rows' lines.
	shelfWidening = 2
)

// A shelf has the pools of a line of updates in which the same rows are pooled.
type shelf struct {
	sync.Mutex
	made bool
	// first is without the rows that are on their own, and last has the most of them. Both are nil if there are no pools.
	first, last *pooled
}

// shelved counts the rows before those that are on their own.
func (c *conditional) shelved() int { return c.data.Rows() - c.layout.Appended%shelfRows }

// poolable is what pools ask of each row.
func poolable(sites *kernel.Sites, variances []float64) bool {
	return sites.Plain() && slices.Min(variances) > 1/largestPrecision
}

// appendedPools is getPooled where there is an appendix.
func (c *conditional) appendedPools() *pooled {
	if c.layout.Rule.PoolInertia == 0 {
		return nil
	}
	p, _ := c.pooled.Get(func() (*pooled, error) {
		s, n := c.appendix.shelf, c.data.Rows()
		s.Lock()
		defer s.Unlock()
		if !s.made {
			if s.made, s.first = true, c.base().getPooled(); s.first != nil {
				s.first = c.pooledUpTo(s.first, c.shelved(), true, false)
			}
			s.last = s.first
		}
		switch {
		case s.first == nil:
			return nil, nil
		case len(s.last.rows) > n:
			return c.pooledUpTo(s.first, n, false, false), nil
		}
		s.last = c.pooledUpTo(s.last, n, false, true)
		return s.last, nil
	})
	return p
}

// pooledUpTo adds to p the ranks that it lacks below hi, in clusters or each alone. Its memory is used as by arrays.Append.
func (c *conditional) pooledUpTo(p *pooled, hi int, clustered, inPlace bool) *pooled {
	lo, dims := len(p.rows), c.order.points.Dims
	rows, points := c.order.rows[lo:hi], nearby.Points{Dims: dims, X: c.order.points.X[lo*dims : hi*dims]}
	precision, pool, count := precisions(c.ridge, rows), arrays.Sequence[int32](len(rows)), len(rows)
	if clustered && count > 0 {
		box := c.base().order.bounds()
		box.Half = floats.ScaleTo(make([]float64, dims), shelfWidening, box.Half)
		pool, count = nearby.Clusters(points, precision, box, c.layout.Rule.PoolInertia)
	}
	more := newPools(rows, pool, count, precision)
	all := &pools{
		rows: c.order.rows[:hi], pool: arrays.Append(p.pool, arrays.Map(pool, func(k int32) int32 { return k + int32(len(p.noise)) }), inPlace),
		weights: arrays.Append(p.weights, more.weights, inPlace), noise: arrays.Append(p.noise, more.noise, inPlace),
	}
	x := arrays.AppendEach(p.data.Sites.X, arrays.Map(c.data.Sites.X, more.means), inPlace)
	columns := arrays.AppendEach(p.data.Columns(), arrays.Map(c.data.Columns(), more.means), inPlace)
	inner := newConditional(&solver.Data{Sites: &kernel.Sites{X: x}, Q: 1, Y: columns[0], H: columns[1:]}, c.model, &solver.Noise{Q: 1, Blocks: all.noise})
	base := p.base()
	inner.order = p.order.with(base.order, withRanks(p.order.rows, len(all.noise), inPlace), more.centres(points).X, inPlace)
	inner.layout, inner.appendix, inner.locals.pool = p.layout, &appendix{base: base}, base.locals.pool
	return &pooled{all, inner}
}
