package kernel

import (
	"math"

	"github.com/gpfit/gpfit/internal/base/arrays"

	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/quadrature"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// bucket holds pairs of sites that wait for the same rule.
type bucket struct {
	runs  []run
	count int
	delta [][]float64 // b's centre less a's, by coordinate
}

// run is some columns of one row.
type run struct {
	row  int
	cols []int
}

// add puts a run, whose offsets have one sign, in its bucket.
func (s *series) add(order int, r run, offsets []float64) {
	if order <= vanishedOrder {
		for _, col := range r.cols {
			if s.k != nil {
				s.k[r.row*s.stride+col] = 0
			}
			if order == nearOrder {
				s.ask(r.row, col, r.row*s.stride+col)
			}
		}
		return
	}
	// k is even, so pairs can be turned round to make their offsets positive.
	b, sign := &s.ws.buckets[order], 1-2*indicator(offsets[0] < 0)
	for c := range s.dirs {
		d := s.dirs[c].coord
		delta := b.delta[d][b.count:][:len(offsets)]
		if d == s.wide.coord {
			loops.ScaledOffset(delta, offsets, 0, -sign)
			continue
		}
		for n, col := range r.cols {
			delta[n] = sign * (s.b.X[d][col] - s.a.X[d][r.row])
		}
	}
	if b.runs, b.count = append(b.runs, r), b.count+len(offsets); b.count == batchSize {
		s.empty(order)
	}
}

// rule returns a bucket's nodes, as shifts of the offset.
func (s *series) rule(order int) []quadrature.Abscissa {
	nodes := s.rules[0][:0]
	half := (s.widthA + s.widthB) / 2
	switch {
	case half == 0:
		nodes = append(nodes, quadrature.Abscissa{Weight: 1})
	case order == compositeOrder: // the panels of the nearest pair serve the farther ones
		nodes = s.wide.Rule(nodes, quadrature.Placement{s.nearest + half, s.widthA, s.widthB, 0}, &quadrature.Surroundings{})
		for i := range nodes {
			nodes[i].A -= s.nearest + half
		}
	default:
		for _, n := range s.ws.trapezoids.Rule(math.Abs(s.widthA-s.widthB)/(2*half), order) {
			nodes = append(nodes, quadrature.Abscissa{A: n.A * half, Weight: n.Weight})
		}
	}
	s.rules[0] = nodes
	return nodes
}

// empty evaluates a bucket.
func (s *series) empty(order int) {
	b := &s.ws.buckets[order]
	if b.count == 0 {
		return
	}
	defer s.ws.release(s.ws.used)
	k, total := s.ws.take(b.count), s.ws.zeros(b.count)
	var w, scaled []float64
	if s.w != nil {
		w, scaled = s.ws.take(b.count)[:0], s.ws.take(b.count)
		for _, r := range b.runs {
			row := s.w[r.row*s.stride:]
			for _, col := range r.cols {
				w = append(w, row[col])
			}
		}
	}
	for _, node := range s.rule(order) {
		s.ws.nodePoint[s.wide.coord][0] = node.A
		simd.Scale(scaled, node.Weight, w)
		s.evaluate(s.grad, scaled, k, batch{a: s.ws.nodePoint, b: b.delta, rows: 1, cols: b.count}, s.ws)
		simd.Axpy(total, node.Weight, k)
	}
	s.ws.nodePoint[s.wide.coord][0] = 0
	s.sum += simd.Dot(w, total)
	for i := 0; i < len(b.runs) && s.k != nil; i++ {
		row := s.k[b.runs[i].row*s.stride:]
		for n, col := range b.runs[i].cols {
			row[col] = total[n]
		}
		total = total[len(b.runs[i].cols):]
	}
	b.runs, b.count = b.runs[:0], 0
}

// bucketsFor returns empty buckets, for sites of this many coordinates.
func (ws *Workspace) bucketsFor(dimensions int) []bucket {
	if len(ws.nodePoint) != dimensions {
		ws.nodePoint, ws.buckets = arrays.Zeros(dimensions, 1), make([]bucket, compositeOrder+1)
		for i := range ws.buckets {
			ws.buckets[i].delta = arrays.Zeros(dimensions, batchSize)
		}
	}
	return ws.buckets
}
