package packed

import (
	"context"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// InvertTo sets u to the upper triangle L⁻ᵀ, in n³/3 operations and as much memory as L.
// Then (LLᵀ)⁻¹ = U·Uᵀ, which Gram(u) yields block by block. u serves no other purpose.
func (l *Lower) InvertTo(ctx context.Context, u *Matrix) error {
	rows := trianglePanelRows(l.n)
	u.resetUpper(l.n, rows)
	return runTasks(ctx, l.n <= smallSize, arith.CeilDiv(l.n, rows), func(_, task int) error {
		first, last := task*rows, min((task+1)*rows, l.n)
		panel := u.strips[first/strip : stripsFor(last)]
		for _, s := range panel {
			clear(s[first*strip:])
		}
		for i := first; i < last; i++ {
			u.strips[i/strip][i*strip+i%strip] = 1
		}
		return l.forward(ctx, panel, first)
	})
}

// trianglePanelRows trades the reuse of a tall panel against the work wasted on its corner.
func trianglePanelRows(n int) int {
	return min(simd.Blocks().Rows, max(1, n/(trianglePanels*simd.Group))*simd.Group)
}

// resetUpper stores each panel from its first row's column on. To keep one numbering of the columns,
// a strip's slice starts early, in the memory of the strips before it.
func (m *Matrix) resetUpper(n, panelRows int) {
	m.rows, m.cols, m.upper = n, n, true
	size, total := padded(n)*strip, 0
	unused := func(s int) int { return s * strip / panelRows * panelRows * strip }
	for s := range stripsFor(n) {
		total += spacing((size-unused(s))/strip) * strip
	}
	m.store, m.strips = resize(m.store, total), m.strips[:0]
	for s, at := 0, 0; s < stripsFor(n); s++ {
		m.strips = append(m.strips, m.store[at-unused(s):][:size:size])
		at += spacing((size-unused(s))/strip) * strip
	}
}

// Product is −A·Bᵀ, which is computed in parts and never stored. The sign is the microkernel's.
type Product struct {
	a, b      *Matrix
	symmetric bool
	rows      int // in a part
}

// Times returns −A·Bᵀ.
func Times(a, b *Matrix) Product { return Product{a: a, b: b, rows: panelHeight(a.rows, 1)} }

// Gram returns the upper triangle of −A·Aᵀ. Blocks have no meaning left of the diagonal.
func Gram(a *Matrix) Product {
	return Product{a: a, b: a, symmetric: true, rows: trianglePanelRows(a.rows)}
}

// Parts is the number of parts. It depends on the sizes and the vector path alone.
func (p Product) Parts() int {
	return arith.CeilDiv(p.a.rows, p.rows) * arith.CeilDiv(p.b.rows, partCols)
}

// Visit hands the product to visit in blocks, which it may overwrite. The blocks of one part come in
// order, on one goroutine. worker is below parallel.Workers(Parts()).
func (p Product) Visit(ctx context.Context, visit func(worker, part int, b Block)) error {
	across := arith.CeilDiv(p.b.rows, partCols)
	small := float64(p.a.rows)*float64(p.b.rows)*float64(p.a.cols) <= smallSize*smallSize*smallSize
	return runTasks(ctx, small, p.Parts(), func(worker, part int) error {
		r := region{i0: part / across * p.rows, j0: part % across * partCols}
		if p.symmetric {
			r.j0 += r.i0
		}
		r.i1, r.j1 = min(r.i0+p.rows, p.a.rows), min(r.j0+partCols, p.b.rows)
		if r.j0 >= r.j1 {
			return nil
		}
		s := borrow(blockValues)
		defer s.release()
		if err := p.compute(ctx, &s.panel, r); err != nil {
			return err
		}
		for i := r.i0; i < r.i1; i += BlockRows {
			j := r.j0
			if p.symmetric {
				j = max(j, i)
			}
			for ; j < r.j1; j += BlockCols {
				b := s.block(i, j, min(BlockRows, r.i1-i), min(BlockCols, r.j1-j))
				b.unpackFrom(s.panel.strips[(i-r.i0)/strip:], j-r.j0)
				visit(worker, part, b)
			}
		}
		return nil
	})
}

func (p Product) compute(ctx context.Context, c *Matrix, r region) error {
	c.Reset(r.i1-r.i0, r.j1-r.j0)
	for _, s := range c.strips {
		clear(s)
	}
	a, b := p.a.strips[r.i0/strip:], p.b.strips[r.j0/strip:stripsFor(r.j1)]
	depth, end := simd.Blocks().Depth, padded(p.a.cols)
	for k0 := 0; k0 < end && ctx.Err() == nil; k0 += depth {
		k1 := min(k0+depth, end)
		for s := range b {
			j, from, rows := r.j0+s*strip, k0, c.strips
			if p.b.upper {
				from = max(k0, j)
			}
			if from >= k1 {
				break
			}
			if p.symmetric {
				rows = rows[:min(len(rows), (j-r.i0)/strip+1)]
			}
			simd.TileSub(rows, s*strip, a, from, b[s][from*strip:k1*strip], following(b, s, from))
		}
	}
	return ctx.Err()
}
