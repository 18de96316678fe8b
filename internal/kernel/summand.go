package kernel

import (
	"slices"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// factor is a leaf at one θ, with unit variance.
type factor interface {
	// coordinates lists the embedded coordinates that it reads.
	coordinates() []int
	// closeness is a square T over them, with |T·Δ| about 1 where the correlation has fallen well.
	closeness() []float64
	// forward sets k for a batch. If keep is set, it returns what backward needs, in ws.
	forward(k []float64, p batch, keep bool, ws *Workspace) (kept []float64)
	// backward adds Σ w·∂k/∂θ to grad. It may overwrite kept.
	backward(grad, w, k, kept []float64, p batch, ws *Workspace)
	// jet returns k with its derivatives at one pair and, unless grad is nil, adds to it the mixed
	// part of w·∂k/∂θ.
	jet(grad []float64, w jet, p *pair, ws *Workspace) jet
}

// Summand is one term B·k. Blocks are row-major with the given stride, a row for each site of a.
// Gradient methods add to grad, which is laid out as θ.
type Summand struct {
	B    []float64 // q×q
	Name string    // such as "periodic*rbf", unique among the summands that act on an output
	*term
	only int
}

// Idle reports whether B is zero at every θ, so that the summand can be skipped.
func (c Summand) Idle() bool {
	if slices.ContainsFunc(c.leaves, func(l *leaf) bool { return l.weight == fixedScalar(0) }) {
		return true
	}
	for o := range c.amplitude.q {
		if (c.only < 0 || o == c.only) && !c.amplitude.silent(o) {
			return false
		}
	}
	return true
}

// AddBGradient adds Σ dB_op ∂B_op/∂θ to grad, over all q² entries.
func (c Summand) AddBGradient(grad, dB []float64) {
	var scaling float64
	for i, b := range c.B {
		scaling += dB[i] * b
	}
	for _, l := range c.leaves {
		l.weight.addGradient(grad, scaling)
	}
	if c.only >= 0 {
		c.amplitude.variance[c.only].addGradient(grad, scaling)
		return
	}
	c.amplitude.addGradient(grad, dB, c.whole, c.theta, c.weight)
}

// Block sets dst[i·stride+j] = L_i L_j k for sites i of a and j of b. It runs on one thread.
func (c Summand) Block(dst []float64, stride int, a, b *Sites, ws *Workspace) {
	c.block(nil, nil, dst, stride, a, b, ws)
}

// BlockGradient adds Σ W_ij ∂k_ij/∂θ to grad. If k is not nil, it also gets the block itself, with
// the same stride as w. The result is Σ W_ij k_ij.
func (c Summand) BlockGradient(grad, w, k []float64, stride int, a, b *Sites, ws *Workspace) float64 {
	return c.block(grad, w, k, stride, a, b, ws)
}

// Pairs sets dst[i] = L_i L′_i k for site i of a and site i of b.
func (c Summand) Pairs(dst []float64, a, b *Sites, ws *Workspace) { c.pairs(nil, nil, dst, a, b, ws) }

// PairsGradient adds Σ w_i ∂k_i/∂θ to grad.
func (c Summand) PairsGradient(grad, w []float64, a, b *Sites, ws *Workspace) {
	if c.learned {
		c.pairs(grad, w, nil, a, b, ws)
	}
}

// block serves Block and BlockGradient: w or k may be nil.
func (t *term) block(grad, w, k []float64, stride int, a, b *Sites, ws *Workspace) float64 {
	if !a.Plain() || !b.Plain() {
		return t.operatorBlock(grad, w, k, stride, a, b, ws)
	}
	return t.pointBlock(grad, w, k, stride, a.X, b.X, ws)
}

func (t *term) pointBlock(grad, w, k []float64, stride int, a, b [][]float64, ws *Workspace) (sum float64) {
	rows, cols := len(a[0]), len(b[0])
	if cols == 1 && stride == 1 { // k is symmetric, and a row is faster than a column
		a, b, rows, cols = b, a, cols, rows
	}
	for j := 0; j < cols; j += batchSize {
		p := batch{a: a, b: b, j: j, cols: min(batchSize, cols-j)}
		for ; p.i < rows; p.i += p.rows {
			p.rows = min(batchSize/p.cols, rows-p.i)
			sum += t.tile(grad, w, k, stride, p, ws)
		}
	}
	return sum
}

// tile evaluates one batch of a block, packing its rows together where they lie apart.
func (t *term) tile(grad, w, k []float64, stride int, p batch, ws *Workspace) (sum float64) {
	defer ws.release(ws.used)
	corner, n := p.i*stride+p.j, p.len()
	packed := p.rows == 1 || p.cols == stride
	var values, weights []float64
	if k != nil && packed {
		values = k[corner : corner+n]
	} else {
		values = ws.take(n)
	}
	switch {
	case w == nil:
	case packed:
		weights = w[corner : corner+n]
	default:
		weights = ws.take(n)
		for r := range p.rows {
			copy(p.row(weights, r), w[corner+r*stride:])
		}
	}
	t.evaluate(grad, weights, values, p, ws)
	if w != nil {
		sum = simd.Dot(weights, values)
	}
	if k != nil && !packed {
		for r := range p.rows {
			copy(k[corner+r*stride:], p.row(values, r))
		}
	}
	return sum
}

// pairs serves Pairs and PairsGradient: one of w and k is nil.
func (t *term) pairs(grad, w, k []float64, a, b *Sites, ws *Workspace) {
	if !a.Plain() || !b.Plain() {
		t.operatorPairs(grad, w, k, a, b, ws)
		return
	}
	t.pointPairs(grad, w, k, a.X, b.X, ws)
}

func (t *term) pointPairs(grad, w, k []float64, a, b [][]float64, ws *Workspace) {
	for i, n := 0, len(a[0]); i < n; i += batchSize {
		p := batch{a: a, b: b, i: i, j: i, rows: 1, cols: min(batchSize, n-i), paired: true}
		t.tile(grad, w, k, 0, p, ws)
	}
}

// evaluate sets k for a batch and, unless w is nil, adds Σ w·∂k/∂θ to grad.
func (t *term) evaluate(grad, w, k []float64, p batch, ws *Workspace) {
	defer ws.release(ws.used)
	keep := w != nil && t.learned
	if len(t.factors) == 1 {
		if kept := t.factors[0].forward(k, p, keep, ws); keep {
			t.factors[0].backward(grad, w, k, kept, p, ws)
		}
		return
	}
	var values, kept [maxFactors][]float64
	for f, factor := range t.factors {
		values[f] = ws.take(len(k))
		kept[f] = factor.forward(values[f], p, keep && t.leaves[f].shapeLearned(), ws)
	}
	product := values[0]
	for _, v := range values[1:len(t.factors)] {
		flushedProduct(k, product, v)
		product = k
	}
	if !keep {
		return
	}
	scratch := ws.take(len(k))
	for f, factor := range t.factors {
		if !t.leaves[f].shapeLearned() {
			continue
		}
		weights := w
		for g := range t.factors {
			if g != f {
				simd.Mul(scratch, weights, values[g])
				weights = scratch
			}
		}
		factor.backward(grad, weights, values[f], kept[f], p, ws)
	}
}
