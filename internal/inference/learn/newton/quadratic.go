package newton

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// quadratic minimises gᵀd + ½dᵀBd over a box that holds zero, by an active-set method.
type quadratic struct {
	lower, upper []float64
	held         []bool
	free         []int
	factor       []float64
	scratch      [2][]float64
}

func newQuadratic(n int) quadratic {
	s := make(arrays.Slab, n*(n+4))
	return quadratic{lower: s.Take(n), upper: s.Take(n), held: make([]bool, n), free: make([]int, 0, n), factor: s.Take(n * n),
		scratch: [2][]float64{s.Take(n), s.Take(n)}}
}

// dot spares a few terms the call of any assembly, and gives many the widest vectors.
func dot(x, y []float64) float64 {
	switch len(x) {
	case 0:
		return 0
	case 1:
		return x[0] * y[0]
	case 2:
		return x[0]*y[0] + x[1]*y[1]
	case 3:
		return x[0]*y[0] + x[1]*y[1] + x[2]*y[2]
	}
	if len(x) > manyVariables {
		return simd.Dot(x, y)
	}
	return floats.Dot(x, y)
}

// minimise sets d. It reports false if rounding has left B without a Cholesky factor.
func (q *quadratic) minimise(d, g, b []float64) bool {
	n, slope := len(d), q.scratch[0]
	clear(d)
	for i := range d {
		q.held[i] = q.lower[i] == 0 && g[i] >= 0 || q.upper[i] == 0 && g[i] <= 0
	}
	atMinimum, together := false, n > manyVariables
	for range 6*n + 6 {
		if atMinimum && len(q.free) == n {
			break
		}
		for i := range slope {
			slope[i] = g[i] + dot(b[i*n:][:n], d)
		}
		if atMinimum && !q.release(d, slope, b, together) {
			break
		}
		move, ok := q.newtonStep(slope, b)
		if !ok {
			return false
		}
		if together && q.project(d, move, slope, b) {
			atMinimum = false
		} else {
			atMinimum = q.advance(d, move)
		}
	}
	return true
}

// release frees the held variable that would gain most by leaving its bound, if there is one, or all that would gain.
func (q *quadratic) release(d, slope, b []float64, all bool) bool {
	best, most := -1, 0.0
	for i, held := range q.held {
		inward := slope[i] < 0 && d[i] < q.upper[i] || slope[i] > 0 && d[i] > q.lower[i]
		q.held[i] = held && (!all || !inward)
		if !held || !inward {
			continue
		}
		if gain := slope[i] * slope[i] / b[i*len(d)+i]; gain > most {
			best, most = i, gain
		}
	}
	if best >= 0 {
		q.held[best] = false
	}
	return best >= 0
}

// newtonStep solves B·move = −slope on the free variables.
func (q *quadratic) newtonStep(slope, b []float64) (move []float64, ok bool) {
	n := len(slope)
	q.free = q.free[:0]
	for i, held := range q.held {
		if !held {
			q.free = append(q.free, i)
		}
	}
	move = q.scratch[1][:len(q.free)]
	for r, i := range q.free {
		row := q.factor[r*n:][:r+1]
		for c, j := range q.free[:r] {
			row[c] = (b[i*n+j] - dot(row[:c], q.factor[c*n:][:c])) / q.factor[c*n+c]
		}
		pivot := b[i*n+i] - dot(row[:r], row[:r])
		if !(pivot > 0) {
			return nil, false
		}
		row[r] = math.Sqrt(pivot)
		move[r] = (-slope[i] - dot(row[:r], move[:r])) / row[r]
	}
	for r := len(move) - 1; r >= 0; r-- {
		move[r] /= q.factor[r*n+r]
		for c, v := range q.factor[r*n:][:r] {
			move[c] -= move[r] * v
		}
	}
	return move, true
}

// project takes a move, or a part of it, and stops each variable at its own bound, so that many are held for one
// factorisation. It reports false, and does nothing, if none is stopped or the model does not fall.
func (q *quadratic) project(d, move, slope, b []float64) bool {
	n, step := len(d), make([]float64, len(d))
	for share := 1.0; share > leastProjected; share /= 2 {
		var stopped []int
		for r, i := range q.free {
			to := d[i] + share*move[r]
			if step[i] = min(max(to, q.lower[i]), q.upper[i]) - d[i]; to < q.lower[i] || to > q.upper[i] {
				stopped = append(stopped, i)
			}
		}
		if stopped == nil {
			break
		}
		change := 0.0
		for _, i := range q.free {
			change += step[i] * (slope[i] + dot(b[i*n:][:n], step)/2)
		}
		if change < 0 {
			for r, i := range q.free {
				d[i] = min(max(d[i]+share*move[r], q.lower[i]), q.upper[i])
			}
			for _, i := range stopped {
				q.held[i] = true
			}
			return true
		}
	}
	return false
}

// advance moves d as far along move as the box allows, and reports whether that was all the way.
func (q *quadratic) advance(d, move []float64) bool {
	share, blocked, at := 1.0, -1, 0.0
	for r, i := range q.free {
		bound := q.upper[i]
		if move[r] < 0 {
			bound = q.lower[i]
		}
		if room := (bound - d[i]) / move[r]; move[r] != 0 && room < share {
			share, blocked, at = max(room, 0), i, bound
		}
	}
	for r, i := range q.free {
		d[i] += share * move[r]
	}
	if blocked >= 0 {
		d[blocked], q.held[blocked] = at, true
	}
	return blocked < 0
}
