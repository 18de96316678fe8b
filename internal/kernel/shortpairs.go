package kernel

import "github.com/gpfit/gpfit/internal/base/arrays"

// ShortPairs evaluates K of one output, and then perhaps its gradient, on a few pairs of points at θ after θ. On so few,
// the calls that choose a way and the second evaluation for a gradient would outweigh the arithmetic. Its zero value
// is ready for Set, and it is for one goroutine.
type ShortPairs struct {
	left, right Sites
	batch       batch
	sum         Sum
	// By summand, k without its B, and what a lone factor has kept for its gradient.
	k, kept [][]float64
	ws      Workspace
	byB     [1]float64
}

// Set takes the pairs of the given points of a and of b. They must fit one batch.
func (s *ShortPairs) Set(a, b *Sites, ofA, ofB []int32) {
	if len(ofA) > batchSize {
		panic("kernel: too many pairs to be short")
	}
	s.left.X, s.right.X = arrays.Resized(s.left.X, len(a.X)), arrays.Resized(s.right.X, len(a.X))
	for d := range a.X {
		s.left.X[d], s.right.X[d] = arrays.GatherRowsInto(s.left.X[d], a.X[d], ofA, 1), arrays.GatherRowsInto(s.right.X[d], b.X[d], ofB, 1)
	}
	s.batch = batch{a: s.left.X, b: s.right.X, rows: 1, cols: len(ofA), paired: true}
}

// Values sets dst to K at each pair. If keep is set, AddGradient may follow, once.
func (s *ShortPairs) Values(dst []float64, sum Sum, keep bool) {
	s.ws.release(0)
	if s.sum = sum; len(s.k) != len(sum) {
		s.k, s.kept = make([][]float64, len(sum)), make([][]float64, len(sum))
	}
	if len(sum) == 0 {
		clear(dst)
	}
	for i, c := range sum {
		k, b := s.ws.take(len(dst)), c.B[0]
		if s.k[i] = k; len(c.factors) == 1 {
			s.kept[i] = c.factors[0].forward(k, s.batch, keep && c.learned, &s.ws)
		} else {
			c.evaluate(nil, nil, k, s.batch, &s.ws)
		}
		if i == 0 {
			for pair, v := range k {
				dst[pair] = b * v
			}
			continue
		}
		for pair, v := range k {
			dst[pair] += b * v
		}
	}
}

// AddGradient adds Σ w·∂K/∂θ to grad.
func (s *ShortPairs) AddGradient(grad, w []float64) {
	scaled := s.ws.take(len(w))
	for i, c := range s.sum {
		s.byB[0] = arrays.ShortDot(w, s.k[i])
		for pair, v := range w {
			scaled[pair] = c.B[0] * v
		}
		switch {
		case !c.learned:
		case len(c.factors) == 1:
			c.factors[0].backward(grad, scaled, s.k[i], s.kept[i], s.batch, &s.ws)
		default:
			c.evaluate(grad, scaled, s.k[i], s.batch, &s.ws)
		}
		c.AddBGradient(grad, s.byB[:])
	}
}
