// Package vecchia is the approximate solver for any inputs and any kernel, in O(n·m³).
//
// Rows are put in max-min order in the kernel's metric, and the density of each is conditioned on
// its m nearest earlier rows alone, which gives A ≈ UᵀU with a sparse triangular U. In the
// full-scale form, inducing points carry a part VVᵀ of K exactly, and U serves the rest.
// A query is kriged from a much larger neighbourhood of observed rows.
package vecchia

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/lanes"
	"github.com/gpfit/gpfit/internal/solver"
)

// Method is the Vecchia solver.
var Method = solver.Method{
	Name: "vecchia", Suits: "too large for an exact solver",
	Check:    func(d *solver.Data, m *kernel.Model) error { return m.Check(d.Sites) },
	Cost:     cost,
	New:      func(d *solver.Data, o solver.Options) solver.Solver { return newEngine(d, o) },
	Simulate: simulate,
}

type engine struct {
	data    *solver.Data
	options solver.Options
	lattice lazy.Value[*lattice]
	// typicalNoise comes from the latest evidence. It tells which schedule the next stage is on.
	typicalNoise atomic.Pointer[solver.Noise]

	mu     sync.Mutex
	latest *ordering
}

func newEngine(d *solver.Data, o solver.Options) *engine {
	if o.Layout != nil {
		o.Neighbors = o.Layout.Neighbors
	}
	return &engine{data: d, options: o}
}

func (e *engine) frame(ctx context.Context, m *kernel.Model) (*frame, error) {
	g, err := e.lattice.Get(func() (*lattice, error) { return newLattice(ctx, e.data) })
	if err != nil {
		return nil, err
	}
	return g.frame(m.Metric()), nil
}

// order returns the max-min order in the model's metric, or the latest one if reusable holds between their frames.
func (e *engine) order(ctx context.Context, m *kernel.Model, reusable func(a, b *frame) bool) (*ordering, error) {
	f, err := e.frame(ctx, m)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.latest == nil || !reusable(e.latest.frame, f) {
		e.latest, err = maxMinOrdering(ctx, f, e.data, e.options.Seed)
	}
	return e.latest, err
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
	each := size*size/2*perPair + cells*cells*cells + rank*q*(20*rank+4000) + 10*rank*cells*cells
	return each * (float64(max(at.sample-at.neighbours-1, 0)) + 2*lanes.Width)
}

func cost(d *solver.Data, m *kernel.Model, o solver.Options) (bytes, flops float64) {
	n, dims := d.Rows(), len(m.Metric())
	at := stageSize{neighbours: defaultNeighbours(d, float64(dims)), sample: n, inducing: min(max(o.Inducing, 0), n)}
	if o.Neighbors > 0 {
		at.neighbours = min(o.Neighbors, n-1)
	}
	// Two orderings with their trees and two plans are alive at once, and z̄ needs U.
	perRow := 100 + 64*dims + (at.neighbours+1)*(8+8*d.Q*d.Q) + 8*at.inducing*d.Q*d.Q
	triangles := 4 + 3*len(m.Summands())
	workers := float64(min(parallel.Workers(partialSums), n/(at.neighbours+1)))
	scratch := workers * float64(8*triangles*lanes.Row((at.neighbours+1)*d.Q))
	return float64(n)*float64(perRow) + scratch + 32<<20, operations(d, m, at)
}
