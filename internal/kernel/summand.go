package kernel

import (
	"slices"

	"github.com/gpfit/gpfit/internal/kernel/syntax"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/quadrature"
	"github.com/gpfit/gpfit/internal/kernel/sde"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// factor is a leaf at one θ, with unit variance. c counts the coordinates that it reads. If it has a
// state-space form, it also has the method that Modes asks for.
type factor interface {
	// closeness is 1/Δ for the Δ at which the correlation has fallen well.
	closeness(c int) float64
	regularity(c int) quadrature.Regularity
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

// Repeats reports whether a factor is periodic, so that rows far apart may be alike.
func (c Summand) Repeats() bool {
	return slices.ContainsFunc(c.factors, func(f factor) bool {
		switch f.(type) {
		case *periodic, *cosine:
			return true
		}
		return false
	})
}

// Coords lists the embedded coordinates that k reads, in ascending order.
func (c Summand) Coords() []int { return c.coordsOf(func(*kind) bool { return true }) }

// Labels lists those that a category compares: k is zero between sites that differ in any of them.
func (c Summand) Labels() []int { return c.coordsOf(func(k *kind) bool { return k.labels }) }

func (t *term) coordsOf(is func(*kind) bool) (coords []int) {
	for _, l := range t.leaves {
		if is(l.kind) {
			coords = append(coords, l.coords...)
		}
	}
	slices.Sort(coords)
	return slices.Compact(coords)
}

// Uses reports whether B·k depends on element i of θ.
func (c Summand) Uses(i int) bool {
	return slices.ContainsFunc(c.leaves, func(l *leaf) bool { return l.firstParam <= i && i < l.endParam })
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

// Modes returns k, for a space of one input, as a product of sums of modes.
func (c Summand) Modes() ([][]sde.Mode, error) {
	factors := make([][]sde.Mode, len(c.factors))
	for i, f := range c.factors {
		if m, ok := f.(interface{ modes() []sde.Mode }); ok {
			factors[i] = m.modes()
		}
		if _, stretched := f.(*varying); stretched {
			return nil, message.Errorf(message.BadData, "a length that varies has no state-space form")
		}
		if factors[i] == nil {
			return nil, message.Errorf(message.BadData, "%s has no state-space form", c.leaves[i].kind)
		}
	}
	return factors, nil
}

// Block sets dst[i·stride+j] = L_i L_j k for sites i of a and j of b. It runs on one thread.
func (c Summand) Block(dst []float64, stride int, a, b *Sites, ws *Workspace) {
	if sumsOfPoints(a, b) {
		c.sumBlock(dst, stride, a, b, ws)
		return
	}
	c.BlockGradient(nil, nil, dst, stride, a, b, ws)
}

// BlockGradient adds Σ W_ij ∂k_ij/∂θ to grad, unless w is nil. If k is not nil, it gets the block
// itself, with the same stride as w. The result is Σ W_ij k_ij.
func (c Summand) BlockGradient(grad, w, k []float64, stride int, a, b *Sites, ws *Workspace) (sum float64) {
	if a, b = c.simplified(a, ws), c.simplified(b, ws); !a.Plain() || !b.Plain() {
		j := job{integrator: ws.integrator(c.term, len(a.X)), grad: grad, w: w, k: k, a: a, b: b}
		return j.block(stride)
	}
	if b.Len() == 1 && stride == 1 { // k is symmetric, and a row is faster than a column
		a, b = b, a
	}
	rows, cols := a.Len(), b.Len()
	for j := 0; j < cols; j += batchSize {
		p := batch{a: a.X, b: b.X, j: j, cols: min(batchSize, cols-j)}
		for ; p.i < rows; p.i += p.rows {
			p.rows = min(batchSize/p.cols, rows-p.i)
			sum += c.tile(grad, w, k, stride, p, ws)
		}
	}
	return sum
}

// Pairs sets dst[i] = L_i L′_i k for site i of a and site i of b.
func (c Summand) Pairs(dst []float64, a, b *Sites, ws *Workspace) {
	if sumsOfPoints(a, b) {
		c.sumPairs(dst, a, b, ws)
		return
	}
	c.pairs(nil, nil, dst, a, b, ws)
}

// PairsGradient adds Σ w_i ∂k_i/∂θ to grad.
func (c Summand) PairsGradient(grad, w []float64, a, b *Sites, ws *Workspace) {
	if c.learned {
		c.pairs(grad, w, nil, a, b, ws)
	}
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
	var j job
	if a, b = t.simplified(a, ws), t.simplified(b, ws); !a.Plain() || !b.Plain() {
		j = job{integrator: ws.integrator(t, len(a.X)), grad: grad, w: w, k: k, a: a, b: b}
		defer j.serve()
	}
	for i := 0; i < a.Len(); i += batchSize {
		p := batch{a: a.X, b: b.X, i: i, j: i, rows: 1, cols: min(batchSize, a.Len()-i), paired: true}
		if j.integrator != nil {
			j.run(p, i, j.simple())
		} else {
			t.tile(grad, w, k, 0, p, ws)
		}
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
	var values, kept [syntax.MaxFactors][]float64
	for f, factor := range t.factors {
		values[f] = ws.take(len(k))
		kept[f] = factor.forward(values[f], p, keep && t.leaves[f].shapeLearned(), ws)
	}
	product := values[0]
	for _, v := range values[1:len(t.factors)] {
		loops.FlushedProduct(k, product, v)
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
