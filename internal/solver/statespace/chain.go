package statespace

import (
	"context"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/numeric/tall"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/statespace/lanes"
)

// A filterState is the filter's state after some rows.
type filterState struct {
	D, a   *jet
	gram   *jet // RᵀAR over those rows, if it was asked for
	logDet float64
	time   float64 // of the latest of them
}

// A link ties a block to the rest of the series.
type link struct {
	D, a *jet // from the rows before the block, at its start
	N, r *jet // from the rows after it, at its end
	// The block's own share of N and r at its start, and the response of the mean at its end to
	// the mean at its start.
	Y, b, Ψ *jet
}

// A chain joins the summaries of blocks exactly, in O(d³) each. It can be used again.
type chain struct {
	end       filterState
	links     []link
	summaries []lanes.Vector
	kept      arena
	grams     [gramParts]tall.Gram
}

// A chainOptions says how to run a chain.
type chainOptions struct {
	start *filterState // nil for the prior
	links bool         // whether links are wanted; if not, the sweep may get longer blocks
	// strict applies the floor on pivots. Rows that have passed it once are not held to it again,
	// since another cut into blocks rounds differently.
	strict bool
}

func (c *chain) run(ctx context.Context, s *sweep, how chainOptions) error {
	s.uniforms[s.floor] = 0
	if how.strict {
		s.uniforms[s.floor] = solver.PivotFloor(min(len(s.data.Y), rowPivotTerms))
	}
	if !how.links {
		s.length = max(s.length, untapedLength(s.series.n))
	}
	if err := c.summarize(ctx, s); err != nil {
		return err
	}
	w := workers.Get().(*worker)
	defer workers.Put(w)
	c.begin(s, how.start)
	for block := range s.blocks() {
		if block%64 == 63 && ctx.Err() != nil {
			return ctx.Err()
		}
		w.scratch.reset()
		if err := c.join(&w.scratch, s, block, how); err != nil {
			return err
		}
	}
	if how.links {
		c.linkBackward(&w.scratch)
	}
	return nil
}

func (c *chain) begin(s *sweep, start *filterState) {
	m := &c.kept
	m.reset()
	c.links = c.links[:0]
	if start == nil {
		c.end = filterState{D: m.zeros(s.form.d, s.form.d, s.D.layers), a: m.zeros(s.form.d, s.width, 1), gram: m.zeros(s.gram.rows, s.gram.rows, 1)}
	} else {
		c.end = filterState{D: m.clone(start.D), a: m.clone(start.a), gram: m.clone(start.gram), logDet: start.logDet}
	}
	c.end.time = s.series.time(s.series.n - 1)
}

// join moves the filter's state over a block. Its summary began at the prior, where the true start has mean
// a and a covariance smaller by D. The block's rows have information J about that start.
func (c *chain) join(m *arena, s *sweep, block int, how chainOptions) error {
	frame, lane := c.summaries[block/lanes.Width*s.summarySlots:], block%lanes.Width
	read := func(f *field) *jet { return m.read(f, frame, lane) }
	d, at := s.form.d, &c.end
	J, Φ, g := read(&s.J), read(&s.Φ), read(&s.g)

	M := m.zeros(d, d, J.layers).addProduct(-1, at.D, J)
	for i := range d {
		M.v[i*d+i]++
	}
	E, logDet := m.inverse(M, s.form.variance)
	at.logDet += logDet + frame[s.logDet][lane]
	// The eigenvalues of M = I − DJ lie in (0, 1]. They are the pivots of the boundary between blocks.
	trace := 0.0
	for i := range d {
		trace += E.v[i*d+i]
	}
	if !arith.Finite(at.logDet) || trace < 0 || (how.strict && !(trace*solver.PivotFloor(joinPivotTerms) < 1)) {
		return solver.ErrSingular
	}

	X := m.times(E, at.D).addTranspose(0.5)
	b := m.clone(g).addProduct(1, J, at.a)
	shift := m.clone(at.a).addProduct(1, X, b)
	if s.sums {
		at.gram.add(1, read(&s.gram)).addProduct(1, m.transpose(at.a), g).addProduct(1, m.transpose(b), shift)
	}
	if k := &c.kept; how.links {
		c.links = append(c.links, link{
			D: k.clone(at.D), a: k.clone(at.a), Y: k.times(J, E).addTranspose(0.5),
			b: k.zeros(d, s.width, 1).addProduct(-1, m.transpose(E), b), Ψ: k.times(Φ, E),
		})
	}
	copy(at.a.v, read(&s.a).addProduct(1, Φ, shift).v)
	copy(at.D.v, read(&s.D).addProduct(1, m.times(Φ, X), m.transpose(Φ)).addTranspose(0.5).v)
	return nil
}

// linkBackward fills in N and r from the last block to the first, in the memory of Y and b.
func (c *chain) linkBackward(m *arena) {
	D, a := c.end.D, c.end.a
	N, r := c.kept.zeros(D.rows, D.rows, D.layers), c.kept.zeros(a.rows, a.cols, 1)
	for block := len(c.links) - 1; block > 0; block-- {
		m.reset()
		l := &c.links[block]
		l.N, l.r = N, r
		ΨT := m.transpose(l.Ψ)
		N = l.Y.addProduct(1, ΨT, m.times(N, l.Ψ)).addTranspose(0.5)
		r = l.b.addProduct(1, ΨT, r)
	}
	c.links[0].N, c.links[0].r = N, r
}
