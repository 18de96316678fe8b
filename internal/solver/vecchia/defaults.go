package vecchia

import (
	"math"

	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/lanes"
	"github.com/gpfit/gpfit/internal/solver"
)

// maxCells bounds a neighbourhood and the inducing points, in rows times outputs.
const maxCells = 4096

// manyDimensions is the intrinsic dimension above which nearest rows screen the others poorly, and
// nearby queries have few of them in common.
const manyDimensions = 3.75

// manyRows is the size above which some defaults give up a little accuracy for time and memory.
const manyRows = 250000

// restNeighbours is m where inducing points leave a rest that is far below the noise.
const restNeighbours = 11

// sumInducing is the least number of inducing points under a sum of kernels. Near rows cannot tell a
// long summand from the trend, and without these the errors of both come out too small.
const sumInducing = 64

// neighbours is the m of the last stage.
func (e *engine) neighbours(o *ordering) int {
	if e.options.Neighbors > 0 {
		return min(e.options.Neighbors, e.data.Rows()-1)
	}
	return defaultNeighbours(e.data, o.intrinsicDimension())
}

// defaultNeighbours fills whole panels. It falls with the outputs, since the cost goes as (m·q)³.
func defaultNeighbours(d *solver.Data, dimension float64) int {
	rows := 32.0
	if dimension > manyDimensions {
		rows = 64
	}
	rows = min(rows, 1.6*rows/math.Sqrt(float64(d.Q)))
	return min(lanes.Padded(max(int(rows)-2, 8))-1, d.Rows()-1)
}

// operations estimates one evidence and gradient, in a product's flops.
func operations(d *solver.Data, m *kernel.Model, at rung) float64 {
	size, q, rank := float64(at.neighbours+1), float64(d.Q), float64(at.inducing*d.Q)
	perPair := 0.0
	for _, t := range newPrior(m, solver.All).terms {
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
	at := rung{neighbours: defaultNeighbours(d, float64(dims)), sample: n, inducing: min(max(o.Inducing, 0), n)}
	if o.Neighbors > 0 {
		at.neighbours = min(o.Neighbors, n-1)
	}
	// Two orderings with their trees and two plans are alive at once, and z̄ needs U.
	perRow := 100 + 64*dims + (at.neighbours+1)*(8+8*d.Q*d.Q) + 8*at.inducing*d.Q*d.Q
	triangles := 4 + 3*len(m.Summands())
	workers := float64(min(parallel.Workers(stripes), n/(at.neighbours+1)))
	scratch := workers * float64(8*triangles*lanes.Row((at.neighbours+1)*d.Q))
	return float64(n)*float64(perRow) + scratch + 32<<20, operations(d, m, at)
}

// reach says which rows a query is kriged from.
type reach struct {
	near   int // the nearest rows
	coarse int // the nearest of the first n/4, n/16, … in the order
	most   int // the limit for a wide query
}

func newReach(rule solver.Rule, d *solver.Data, m int, dimension float64, fullScale bool) reach {
	r := reach{near: rule.Near, coarse: rule.Coarse}
	if d.Rows() > rule.HalveCoarseRows || dimension > rule.HalveCoarseDimension {
		r.coarse /= 2
	}
	switch {
	case dimension > rule.ManyDimensions:
		r = reach{near: rule.NearManyDimensions}
	case fullScale && m <= rule.FullScaleNeighbors:
		r = reach{near: rule.NearFullScale}
	}
	scale := math.Pow(float64(d.Q), -rule.OutputExponent)
	r.near, r.coarse = int(scale*float64(r.near)), int(scale*float64(r.coarse))
	r.near = min(max(r.near, min(rule.NearPerNeighbor*m, rule.QueryCells/d.Q), m+1), d.Rows())
	r.most = max(rule.QueryCells/d.Q, r.near)
	return r
}
