package vecchia

import (
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/solver"
)

// geometry is what a solver has found out about the sites. It serves for any values at them.
type geometry struct {
	lattice lazy.Value[*lattice]
	mixing  bool // see Mixing

	mu     sync.Mutex
	latest [2]*ordering // in the metric of all summands, and of those that are not carried
	// settled is the latest fit to choose a layout for itself. Those that follow with nearly its
	// parameters and noise keep that, and leave rows out of its pools, so that sweeps can converge.
	settled *conditional
}

func (e *engine) Reobserved(d *solver.Data) solver.Solver {
	next := &engine{data: d, options: e.options, geometry: e.geometry, reobserved: true, exactly: e.exactly}
	next.typicalNoise.Store(e.typicalNoise.Load())
	return next
}

// settle gives c its order and layout.
func (e *engine) settle(ctx context.Context, c *conditional) error {
	e.mu.Lock()
	earlier := e.settled
	e.mu.Unlock()
	if e.reobserved && earlier != nil && earlier.resembles(c) {
		c.order, c.layout, c.earlier = earlier.order, earlier.layout, earlier
		return c.induce(ctx)
	}
	err := c.chooseLayout(ctx, e)
	if err == nil && e.reobserved {
		e.mu.Lock()
		e.settled = c
		e.mu.Unlock()
	}
	return err
}

// resembles compares the parameters, and the noise's variances by their ratios.
func (c *conditional) resembles(other *conditional) bool {
	a, b, q := c.model.Theta(), other.model.Theta(), c.data.Q
	if len(c.prior.terms) != len(other.prior.terms) || len(a) != len(b) || len(c.ridge.Blocks) != len(other.ridge.Blocks) || floats.Distance(a, b, math.Inf(1)) > settledChange {
		return false
	}
	change := 0.0
	for at := 0; at < len(c.ridge.Blocks); at += q * q {
		for o := range q {
			if u, v := c.ridge.Blocks[at+o*(q+1)], other.ridge.Blocks[at+o*(q+1)]; u != v {
				change += 2 * math.Abs(u-v) / (u + v)
			}
		}
	}
	return change <= settledChange*float64(len(c.ridge.Blocks)/q)
}

// poolsToLeaveOut returns nil if the rule has no pools.
func (c *conditional) poolsToLeaveOut() *pooled {
	if c.earlier == nil || !c.canPool() || c.earlier.getPooled() == nil {
		return c.getPooled()
	}
	p := c.earlier.getPooled()
	return c.pooledBy(newPools(p.rows, p.pool, len(p.noise), precisions(c.ridge, p.rows)))
}
