package linalg

import (
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

func sizeDense(dst *mat.Dense, rows, cols int) {
	if dst.IsEmpty() {
		dst.ReuseAs(rows, cols)
	} else if r, c := dst.Dims(); r != rows || c != cols {
		panic(mat.ErrShape)
	}
}

func sizeSymmetric(dst *mat.SymDense, n int) {
	if dst.IsEmpty() {
		dst.ReuseAsSym(n)
	} else if dst.SymmetricDim() != n {
		panic(mat.ErrShape)
	}
}

func pack(a mat.Matrix) *packed.Matrix {
	m := new(packed.Matrix)
	m.Reset(a.Dims())
	m.Fill(func(b packed.Block) { read(b, a) })
	return m
}

// copyDense is dst.Copy(a), but quick for a transposed a.
func copyDense(dst *mat.Dense, a mat.Matrix) {
	raw := dst.RawMatrix()
	read(packed.Block{Rows: raw.Rows, Cols: raw.Cols, Stride: raw.Stride, Data: raw.Data}, a)
}

// read fills a block from its place in a.
func read(b packed.Block, a mat.Matrix) {
	if dense, ok := a.(*mat.Dense); ok {
		for r := range b.Rows {
			copy(b.Row(r), dense.RawRowView(b.I + r)[b.J:])
		}
	} else if dense, ok := a.T().(*mat.Dense); ok {
		raw := dense.RawMatrix()
		readTransposed(b, raw.Data, raw.Stride)
	} else {
		for r := range b.Rows {
			for c := range b.Cols {
				b.Data[r*b.Stride+c] = a.At(b.I+r, b.J+c)
			}
		}
	}
}

// readLower is read for a block of which only the part up to the diagonal matters.
func readLower(b packed.Block, a mat.Symmetric) {
	dense, ok := a.(*mat.SymDense)
	if !ok {
		read(b, a)
		return
	}
	raw := dense.RawSymmetric() // holds the upper triangle, and anything below it
	readTransposed(b, raw.Data, raw.Stride)
	for r := range b.Rows {
		clear(b.Row(r)[min(max(0, b.I+r+1-b.J), b.Cols):])
	}
}

// readTransposed fills a block from its place in the transpose of a row-major matrix.
func readTransposed(b packed.Block, data []float64, stride int) {
	const side = simd.Strip
	data = data[b.J*stride+b.I:]
	rows, cols := b.Rows/side*side, b.Cols/side*side
	for c := 0; c < cols; c += side {
		simd.Transpose(b.Data[c:], b.Stride, side*b.Stride, data[c*stride:], stride, side, rows/side)
	}
	for r := range b.Rows {
		first := cols
		if r >= rows {
			first = 0
		}
		for c := first; c < b.Cols; c++ {
			b.Data[r*b.Stride+c] = data[c*stride+r]
		}
	}
}
