package kernel

import (
	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// batch is some pairs of points, row-major: rows points of a from i, each against cols points of b
// from j. If paired is set, it is one row of point i+n of a against point j+n of b.
type batch struct {
	a, b       [][]float64
	i, j       int
	rows, cols int
	paired     bool
}

func (p *batch) len() int { return p.rows * p.cols }

// row returns the part of a batch's values that belongs to row r.
func (p *batch) row(values []float64, r int) []float64 { return values[r*p.cols : (r+1)*p.cols] }

// differences sets dst to scale·(a − b) along coordinate d.
func (p *batch) differences(dst []float64, d int, scale float64) {
	b := p.b[d][p.j : p.j+p.cols]
	if p.paired {
		loops.ScaledDifference(dst, p.a[d][p.i:p.i+p.cols], b, scale)
		return
	}
	for r := range p.rows {
		loops.ScaledOffset(p.row(dst, r), b, p.a[d][p.i+r], -scale)
	}
}

// products sets dst to scale²·(a − centre)·(b − centre) along coordinate d.
func (p *batch) products(dst []float64, d int, centre, scale float64) {
	a, b := p.a[d][p.i:], p.b[d][p.j:p.j+p.cols]
	if p.paired {
		for n, v := range b {
			dst[n] = ((a[n] - centre) * scale) * ((v - centre) * scale)
		}
		return
	}
	for r := range p.rows {
		loops.ScaledOffset(p.row(dst, r), b, centre, (a[r]-centre)*scale*scale)
	}
}

// squaredDistances sets r2 to Σ (scale·Δ)² over the coordinates.
func (p *batch) squaredDistances(r2 []float64, coords []int, scale []float64, ws *Workspace) {
	clear(r2)
	if p.paired {
		u := ws.take(len(r2))
		for c, d := range coords {
			p.differences(u, d, scale[c])
			simd.MulAdd(r2, u, u)
		}
		return
	}
	for r := range p.rows {
		for c := 0; c < len(coords); c += loops.CoordinateGroup {
			loops.AddSquares(p.row(r2, r), scale[c:], p.a, p.b, coords[c:min(c+loops.CoordinateGroup, len(coords))], p.i+r, p.j)
		}
	}
}

// weightedSquares sets s[c] to Σ w·(scale·Δ)² along each coordinate.
func (p *batch) weightedSquares(s, w []float64, coords []int, scale []float64, ws *Workspace) {
	if p.paired {
		u := ws.take(len(w))
		for c, d := range coords {
			p.differences(u, d, scale[c])
			s[c] = loops.Dot3(w, u, u)
		}
		return
	}
	clear(s)
	for r := range p.rows {
		for c := 0; c < len(coords); c += loops.CoordinateGroup {
			loops.AddWeightedSquares(s[c:], p.row(w, r), p.a, p.b, coords[c:min(c+loops.CoordinateGroup, len(coords))], p.i+r, p.j)
		}
	}
	for c := range s {
		s[c] = s[c] * scale[c] * scale[c]
	}
}
