package packed

// These serve a caller whose own vector loops work in strips, and so need no block to be transposed.

// FillStrips sets a triangle that has no factored rows, on the caller's goroutine. fill writes the strip of the rows
// from first, to the end of its diagonal tile. What it puts past the last row or the diagonal is ignored.
func (l *Lower) FillStrips(fill func(first int, strip []float64)) {
	for s, values := range l.strips {
		fill(s*strip, values)
	}
	for j, used := 0, l.n%strip; used > 0 && j < padded(l.n); j++ {
		clear(l.strips[l.n/strip][j*strip:][used:strip])
	}
}

// Strips returns the matrix's own memory. The padding after its last column must be zero before a solve.
func (m *Matrix) Strips() [][]float64 { return m.strips }
