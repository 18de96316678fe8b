package packed

import (
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// Matrix is a rectangular matrix in strips. Its zero value is empty.
type Matrix struct {
	rows, cols int
	strips     [][]float64
	store      []float64
	// upper marks an upper triangle, whose strips must not be touched left of their panel's first row.
	upper bool
}

// Reset gives the matrix a new shape and undefined values, reusing its memory if it can.
func (m *Matrix) Reset(rows, cols int) {
	m.rows, m.cols, m.upper = rows, cols, false
	size, step := padded(cols)*strip, spacing(padded(cols))*strip
	m.store = resize(m.store, stripsFor(rows)*step)
	m.strips = slices.Grow(m.strips[:0], stripsFor(rows))
	for s := range stripsFor(rows) {
		m.strips = append(m.strips, m.store[s*step:][:size:size])
	}
}

// spacing is the distance in columns between strips.
func spacing(cols int) int {
	if cols > cachePeriod-cacheMargin && (cols+cacheMargin)%cachePeriod < 2*cacheMargin {
		return cols + 2*cacheMargin
	}
	return cols
}

// Fill sets every element from the blocks that fill writes, on the caller's goroutine.
func (m *Matrix) Fill(fill func(Block)) {
	s := borrow(blockValues)
	defer s.release()
	for j := 0; j < m.cols; j += BlockCols {
		for i := 0; i < m.rows; i += BlockRows {
			b := s.block(i, j, min(BlockRows, m.rows-i), min(BlockCols, m.cols-j))
			fill(b)
			b.packInto(m.strips)
		}
	}
}

func (m *Matrix) setRows(rows [][]float64) {
	m.Fill(func(b Block) {
		for r := range b.Rows {
			copy(b.Row(r), rows[b.I+r][b.J:])
		}
	})
}

// Rows calls visit with a copy of each run of size rows in turn, as one block of the whole width.
func (m *Matrix) Rows(size int, visit func(Block)) {
	s := borrow((padded(size) + strip) * (padded(m.cols) + strip))
	defer s.release()
	var held Block
	for i := 0; i < m.rows; i += size {
		end := min(i+size, m.rows)
		if end > held.I+held.Rows {
			first := i / strip * strip
			held = s.block(first, 0, padded(end)-first, m.cols)
			held.unpackFrom(m.strips[first/strip:], 0)
		}
		visit(Block{I: i, Rows: end - i, Cols: m.cols, Stride: held.Stride, Data: held.Data[(i-held.I)*held.Stride:]})
	}
}

// panelHeight is the height of the panels into which this many independent rows are best cut: small
// enough for the cache and to give every worker some, and even.
func panelHeight(rows, workers int) int {
	panels := workers * arith.CeilDiv(rows, workers*simd.Blocks().Rows)
	return max(1, arith.CeilDiv(rows, max(1, panels)*simd.Group)) * simd.Group
}

// subProducts sets C −= A·Bᵀ over columns [k0, k1) of the strips a and b. C starts at column col of c.
func subProducts(c [][]float64, col int, a, b [][]float64, k0, k1 int) {
	for j := range b {
		simd.TileSub(c, col+j*strip, a, k0, b[j][k0*strip:k1*strip], following(b, j, k0))
	}
}

// following is the strip after number j, from column k, for prefetching.
func following(b [][]float64, j, k int) []float64 {
	if j+1 == len(b) {
		return nil
	}
	return b[j+1][k*strip:]
}
