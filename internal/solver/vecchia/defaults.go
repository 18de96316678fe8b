package vecchia

import (
	"math"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/lanes"
	"github.com/gpfit/gpfit/internal/parallel"
	"github.com/gpfit/gpfit/internal/solver"
)

// maxCells bounds a neighbourhood and the inducing points, in rows times outputs.
const maxCells = 4096

// manyDimensions is the intrinsic dimension above which nearest rows screen the others poorly, and
// nearby queries have few of them in common.
const manyDimensions = 3.75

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
		rows = knob("HM", 64)
	}
	rows = min(rows, 1.6*rows/math.Sqrt(float64(d.Q)))
	return min(lanes.Padded(max(int(rows)-2, 8))-1, d.Rows()-1)
}

// A rung conditions about sample rows on this many neighbours each.
type rung struct{ neighbours, sample int }

// ladder ends with m neighbours and all rows. Each rung costs about eight times the one before it.
func ladder(d *solver.Data, m int) []rung {
	n := d.Rows()
	var rungs []rung
	for _, r := range []rung{{max(m/3, 11), 1000}, {max(2*m/3, 19), 4000}, {m, 16000}, {m, 120000}} {
		r = rung{min(lanes.Padded(r.neighbours+1)-1, m, 31<<len(rungs)), min(r.sample, n)}
		if 3*r.work() <= (rung{m, n}).work() {
			rungs = append(rungs, r)
		}
	}
	return append(rungs, rung{m, n})
}

func (r rung) work() float64 { return float64(r.sample) * math.Pow(float64(r.neighbours+1), 2) }

// operations estimates one evidence and gradient with r inducing points, in a product's flops.
func operations(d *solver.Data, m *kernel.Model, at rung, r int) float64 {
	size, q, rank := float64(at.neighbours+1), float64(d.Q), float64(r*d.Q)
	perPair := 0.0
	for _, t := range newPrior(m, solver.All).terms {
		if perPair += 20 * q * q; len(t.radials) == 0 || !d.Sites.Plain() {
			perPair += 1000
		}
		for _, f := range t.radials {
			perPair += 200 + 15*float64(len(f.Coords))
		}
	}
	cells := size * q
	each := size*size/2*perPair + cells*cells*cells + rank*(30*rank*q+10*cells*cells)
	return each * (float64(max(at.sample-at.neighbours-1, 0)) + 2*lanes.Width)
}

func cost(d *solver.Data, m *kernel.Model, o solver.Options) (bytes, flops float64) {
	n, dims := d.Rows(), len(m.Metric())
	at := rung{defaultNeighbours(d, float64(dims)), n}
	if o.Neighbors > 0 {
		at.neighbours = min(o.Neighbors, n-1)
	}
	r := min(max(o.Inducing, 0), n)
	// Two orderings with their trees and two plans are alive at once, and z̄ needs U.
	perRow := 100 + 64*dims + (at.neighbours+1)*(8+8*d.Q*d.Q) + 8*r*d.Q*d.Q
	triangles := 4 + 3*len(m.Summands())
	workers := float64(min(parallel.Workers(stripes), n/(at.neighbours+1)))
	scratch := workers * float64(8*triangles*lanes.Row((at.neighbours+1)*d.Q))
	return float64(n)*float64(perRow) + scratch + 32<<20, operations(d, m, at, r)
}

// reach says which rows a query is kriged from.
type reach struct {
	near   int // the nearest rows
	coarse int // the nearest of the first n/4, n/16, … in the order
}

func defaultReach(d *solver.Data, m int, dimension float64, fullScale bool) reach {
	r := reach{int(knob("NEAR", 256)), int(knob("COARSE", 96))}
	switch {
	case dimension > manyDimensions:
		r = reach{near: int(knob("HNEAR", 768))}
	case fullScale:
		r = reach{near: 192}
	}
	scale := math.Pow(float64(d.Q), -0.6)
	r.near, r.coarse = int(scale*float64(r.near)), int(scale*float64(r.coarse))
	r.near = min(max(r.near, min(4*m, maxCells/d.Q), m+1), d.Rows())
	return r
}
