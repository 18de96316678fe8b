package vecchia

import (
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/lanes"
	"github.com/gpfit/gpfit/internal/solver"
)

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
