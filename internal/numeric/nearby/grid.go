package nearby

import (
	"context"
	"math"
	"sort"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/parallel"
)

// A cell is a Box of few coordinates.
type cell struct{ centre, half [ClusterDims]float64 }

// halves cuts the first of its longest sides, d.
func (c *cell) halves() (d int, lower, upper cell) {
	for other, half := range &c.half {
		if half > c.half[d] {
			d = other
		}
	}
	lower, upper = *c, *c
	half := c.half[d] / 2
	lower.half[d], lower.centre[d] = half, c.centre[d]-half
	upper.half[d], upper.centre[d] = half, c.centre[d]+half
	return d, lower, upper
}

// A grid has the cells that some halvings make, numbered so that each half is a run. The outer ones reach without end.
type grid struct {
	cells int
	axes  [ClusterDims]gridAxis
}

type gridAxis struct {
	cuts          []float64 // around each interval
	digits        []uint16  // each interval's part of a cell's number
	origin, scale float64   // which place nearly every coordinate in its interval
}

func newGrid(whole cell, halvings int) *grid {
	g := &grid{cells: 1 << halvings}
	var centres [ClusterDims][]float64
	for d, centre := range whole.centre {
		g.axes[d] = gridAxis{[]float64{math.Inf(-1), math.Inf(1)}, []uint16{0}, centre - whole.half[d], 0.5 / whole.half[d]}
		centres[d] = []float64{centre}
	}
	for part := whole; halvings > 0; halvings-- {
		d, next, _ := part.halves()
		a, finer := &g.axes[d], []float64(nil)
		cuts, digits := []float64{a.cuts[0]}, []uint16(nil)
		for i, centre := range centres[d] {
			part.centre[d] = centre
			_, lower, upper := part.halves()
			finer, cuts = append(finer, lower.centre[d], upper.centre[d]), append(cuts, centre, a.cuts[i+1])
			digits = append(digits, a.digits[i], a.digits[i]|1<<(halvings-1))
		}
		part, centres[d], a.cuts, a.digits, a.scale = next, finer, cuts, digits, 2*a.scale
	}
	return g
}

func (a *gridAxis) digit(x float64) uint16 {
	at := int((x - a.origin) * a.scale)
	if uint(at) >= uint(len(a.digits)) || x < a.cuts[at] || x >= a.cuts[at+1] {
		at = sort.Search(len(a.digits)-1, func(i int) bool { return x < a.cuts[i+1] })
	}
	return a.digits[at]
}

// sort lists the points cell by cell. starts has the place of each cell in that list, and its length.
func (g *grid) sort(p Points) (ids, starts []int32) {
	cells := make([]uint16, p.Len())
	_ = parallel.Chunks(context.Background(), len(cells), taskPoints, func(_, lo, hi int) error {
		for d := range p.Dims {
			for i, a := lo, &g.axes[d]; i < hi; i++ {
				cells[i] |= a.digit(p.X[i*p.Dims+d])
			}
		}
		return nil
	})
	ids, starts = memory.Zeros[int32](len(cells)), make([]int32, g.cells+2)
	for _, k := range cells {
		starts[int(k)+2]++
	}
	for k := range g.cells {
		starts[k+2] += starts[k+1]
	}
	for i, k := range cells {
		next := &starts[int(k)+1]
		ids[*next] = int32(i)
		*next++
	}
	return ids, starts[:g.cells+1]
}
