// Package vecchia is the approximate solver for any inputs and any kernel, in O(n·m³).
//
// Rows are put in max-min order in the kernel's metric, and the density of each, or of each small block,
// is conditioned on the nearest earlier rows alone, which gives A ≈ UᵀU with a sparse triangular U. In the
// full-scale form, inducing points carry a part VVᵀ of K exactly, and U serves the rest.
// A query is kriged from a much larger neighbourhood of observed rows, or of pools of them.
package vecchia

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/lanes"
	"github.com/gpfit/gpfit/internal/solver"
)

// Method is the Vecchia solver.
var Method = solver.Method{
	Name: "vecchia", Suits: "quicker than an exact solver",
	Check:    func(d *solver.Data, m *kernel.Model) error { return m.Check(d.Sites) },
	Cost:     cost,
	New:      func(d *solver.Data, o solver.Options) solver.Solver { return newEngine(d, o) },
	Simulate: simulate,
}

// Mixing is Method for a caller that adds columns of its own to the stages, which pools do not take.
var Mixing = func() solver.Method {
	m := Method
	m.New = func(d *solver.Data, o solver.Options) solver.Solver {
		e := newEngine(d, o)
		e.mixing = true
		return e
	}
	return m
}()

type engine struct {
	data    *solver.Data
	options solver.Options
	*geometry
	reobserved bool
	exactly    Patches // or nil
	// typicalNoise comes from the latest evidence. It tells which schedule the next stage is on.
	typicalNoise atomic.Pointer[solver.Noise]
	evenNoise    atomic.Bool         // whether all rows had the same
	lastPlain    atomic.Pointer[int] // the level of the latest stage without inducing points
}

func newEngine(d *solver.Data, o solver.Options) *engine {
	if o.Layout != nil {
		o.Neighbors = o.Layout.Neighbors
	}
	return &engine{data: d, options: o, geometry: new(geometry)}
}

// rule is the saved one, or else the default.
func (e *engine) rule() solver.Rule {
	if e.options.Layout == nil {
		return cmp.Or(e.options.FirstRule, defaultRule)
	}
	return cmp.Or(e.options.Layout.Rule, defaultRule)
}

func (e *engine) frame(ctx context.Context, m *kernel.Model, carried subset) (*frame, error) {
	g, err := e.lattice.Get(func() (*lattice, error) { return newLattice(ctx, e.data) })
	if err != nil {
		return nil, err
	}
	if carried != 0 {
		return g.frame(metricAmong(m, ^carried), e.rule()), nil
	}
	return g.frame(m.Metric(), e.rule()), nil
}

// order returns the max-min order in the metric of the summands that are not carried, or the latest one if
// reusable holds between their frames.
func (e *engine) order(ctx context.Context, m *kernel.Model, carried subset, reusable func(a, b *frame) bool) (*ordering, error) {
	f, err := e.frame(ctx, m, carried)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	latest := &e.latest[min(carried, 1)]
	if *latest == nil || !reusable((*latest).frame, f) {
		ranked := e.data.Rows()
		if ranked > fineRows && e.options.Neighbors <= 0 && !e.keepsFirstRule() {
			ranked >>= levelStep // blocks order the finest level for themselves
		}
		*latest, err = maxMinOrdering(ctx, f, e.data, ranked, e.options.Seed)
	}
	return *latest, err
}

// finalOrder orders the rows in this very metric, so that the result does not depend on how the parameters were reached.
// Only where an order is dear does it keep the ranks of a similar one.
func (e *engine) finalOrder(ctx context.Context, m *kernel.Model, carried subset) (*ordering, error) {
	if e.data.Rows() <= dearOrderRows {
		return e.order(ctx, m, carried, sameFrame)
	}
	o, err := e.order(ctx, m, carried, similarFrame)
	if err != nil {
		return nil, err
	}
	f, err := e.frame(ctx, m, carried)
	if err != nil || sameFrame(o.frame, f) {
		return o, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.moved == nil || !sameFrame(o.moved.frame, f) {
		o.moved = roomyOrdering(f, o.rows, f.place(e.data.Sites, o.rows), arrays.Sequence[int32](len(o.rows)))
	}
	return o.moved, nil
}

// check refuses what this solver cannot take, before anything large is allocated.
func (e *engine) check(noise *solver.Noise) error {
	d, most := e.data, maxCells/e.data.Q
	switch {
	case noise != nil && noise.Full != nil:
		return message.Errorf(solver.Unsupported, "the vecchia solver takes no errors that are correlated between rows; use {Options.Solver=dense}")
	case min(e.options.Neighbors, d.Rows()-1) >= most:
		return message.Errorf(message.PastLimit, "%d neighbors are too many: the vecchia solver takes at most %d here for {Options.Neighbors}", e.options.Neighbors, most-1)
	case min(e.options.Inducing, d.Rows()) > most:
		return message.Errorf(message.PastLimit, "%d inducing points are too many: the vecchia solver takes at most %d here for {Options.Inducing}", e.options.Inducing, most)
	}
	return nil
}

// operations estimates one evidence and gradient, in a product's flops. Its coefficients weigh a
// covariance, a factorisation and the inducing points against each other.
func operations(d *solver.Data, m *kernel.Model, at stageSize) float64 {
	size, q, rank := float64(at.neighbours+1), float64(d.Q), float64(at.inducing*d.Q)
	perPair := 0.0
	for _, t := range wholePrior(m).terms {
		if perPair += 12 * q * q; len(t.radials) == 0 || !d.Sites.Plain() {
			perPair += 1000
		}
		for _, f := range t.radials {
			perPair += 110 + 8*float64(len(f.Coords))
		}
	}
	cells := size * q
	each := size*size/2*perPair + cells*cells*cells + 10*rank*cells*cells
	if at.block > 0 {
		each = each/max(blockFill*float64(at.block), 1) + 4*q*cells*cells
	}
	each += rank*q*(20*rank+4000) + rowOperations
	return each * (float64(max(at.sample-at.neighbours-1, 0)) + 2*lanes.Width)
}

func cost(d *solver.Data, m *kernel.Model, o solver.Options) (bytes, flops float64) {
	n, dims := d.Rows(), len(m.Metric())
	at := lastSize(d, o.Neighbors, float64(dims))
	at.inducing = min(max(o.Inducing, 0), n)
	// Two orderings with their trees and two plans are alive at once, and z̄ needs U.
	perRow := 100 + 64*dims + (at.neighbours+1)*(8/max(at.block, 1)+8*d.Q*d.Q) + 8*at.inducing*d.Q*d.Q
	triangles := 4 + 3*len(m.Summands())
	workers := float64(min(parallel.Workers(partialSums), n/(at.neighbours+1)))
	scratch := workers * float64(8*triangles*lanes.Row((at.neighbours+1)*d.Q))
	return float64(n)*float64(perRow) + scratch + 32<<20, operations(d, m, at)
}
