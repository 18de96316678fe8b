package lanes

// Matrix is a matrix of traced values.
type Matrix struct {
	Rows, Cols int
	Values     []Value // row-major
}

// Build returns the matrix with these entries.
func Build(rows, cols int, entry func(i, j int) Value) Matrix {
	m := Zeros(rows, cols)
	for k := range m.Values {
		m.Values[k] = entry(k/cols, k%cols)
	}
	return m
}

// Zeros returns a matrix of zeros.
func Zeros(rows, cols int) Matrix { return Matrix{rows, cols, make([]Value, rows*cols)} }

// Identity returns the n×n identity.
func Identity(n int) Matrix {
	m := Zeros(n, n)
	for i := range n {
		m.Set(i, i, One)
	}
	return m
}

// At returns an entry.
func (m Matrix) At(i, j int) Value { return m.Values[i*m.Cols+j] }

// Set changes an entry.
func (m Matrix) Set(i, j int, v Value) { m.Values[i*m.Cols+j] = v }

// Place copies a block to row i and column j.
func (m Matrix) Place(i, j int, block Matrix) {
	for k, v := range block.Values {
		m.Set(i+k/block.Cols, j+k%block.Cols, v)
	}
}

// T returns the transpose.
func (m Matrix) T() Matrix { return Build(m.Cols, m.Rows, func(i, j int) Value { return m.At(j, i) }) }

// Map returns f of each entry.
func (m Matrix) Map(f func(Value) Value) Matrix {
	return Build(m.Rows, m.Cols, func(i, j int) Value { return f(m.At(i, j)) })
}

// Neg returns −m.
func (m Matrix) Neg() Matrix { return m.Map(func(v Value) Value { return -v }) }

// Mirror returns the symmetric matrix with the lower triangle of m. What only the upper triangle
// needed is then never computed.
func (m Matrix) Mirror() Matrix {
	return Build(m.Rows, m.Cols, func(i, j int) Value { return m.At(max(i, j), min(i, j)) })
}

// Times returns a·b.
func (t *Trace) Times(a, b Matrix) Matrix { return t.Plus(Zeros(a.Rows, b.Cols), a, b) }

// Plus returns c + f[0]·f[1] + f[2]·f[3] + ….
func (t *Trace) Plus(c Matrix, f ...Matrix) Matrix {
	var terms []Product
	return Build(c.Rows, c.Cols, func(i, j int) Value {
		terms = terms[:0]
		for pair := 0; pair < len(f); pair += 2 {
			a, b := f[pair], f[pair+1]
			for k, v := range a.Values[i*a.Cols:][:a.Cols] {
				if v != Zero {
					terms = append(terms, Product{v, b.At(k, j)})
				}
			}
		}
		return t.Sum(c.At(i, j), terms...)
	})
}

// Scale returns x·m.
func (t *Trace) Scale(x Value, m Matrix) Matrix {
	return m.Map(func(v Value) Value { return t.Mul(x, v) })
}

// AddScaled returns c + x·m.
func (t *Trace) AddScaled(c Matrix, x Value, m Matrix) Matrix {
	return Build(c.Rows, c.Cols, func(i, j int) Value { return t.MulAdd(x, m.At(i, j), c.At(i, j)) })
}

// Kronecker returns a ⊗ b. Equal entries share their product.
func (t *Trace) Kronecker(a, b Matrix) Matrix {
	products := map[Product]Value{}
	return Build(a.Rows*b.Rows, a.Cols*b.Cols, func(i, j int) Value {
		x, y := a.At(i/b.Rows, j/b.Cols), b.At(i%b.Rows, j%b.Cols)
		v, ok := products[Product{x.abs(), y.abs()}]
		if !ok {
			v = t.Mul(x.abs(), y.abs())
			products[Product{x.abs(), y.abs()}] = v
		}
		if (x < 0) != (y < 0) {
			return -v
		}
		return v
	})
}
