package vecchia

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/linalg"
)

// The dense steps here work on one neighbourhood or chunk, and end in milliseconds. Their callers
// watch the context in between, and cancellation is the only way in which they could fail.
var uncancelled = context.Background()

// reshape returns a matrix with undefined contents, in the memory of reuse if that has room.
func reshape(reuse *mat.Dense, rows, cols int) *mat.Dense {
	var data []float64
	if reuse != nil {
		data = reuse.RawMatrix().Data
	}
	return mat.NewDense(rows, cols, arrays.Resized(data, rows*cols))
}

func rowsOf(m *mat.Dense) [][]float64 {
	rows := make([][]float64, m.RawMatrix().Rows)
	for i := range rows {
		rows[i] = m.RawRowView(i)
	}
	return rows
}

// product returns a·b in the memory of reuse, which may be nil.
func product(reuse *mat.Dense, a, b mat.Matrix) *mat.Dense {
	rows, _ := a.Dims()
	_, cols := b.Dims()
	out := reshape(reuse, rows, cols)
	left, isDense := a.(*mat.Dense)
	right, isTransposed := b.T().(*mat.Dense)
	if !isDense || !isTransposed || min(rows, cols) > thin {
		_ = linalg.Mul(uncancelled, out, a, b)
		return out
	}
	for j := range cols {
		for i := range rows {
			out.RawRowView(i)[j] = simd.Dot(left.RawRowView(i), right.RawRowView(j))
		}
	}
	return out
}

// square returns a·aᵀ, in half the operations of product.
func square(reuse, a *mat.Dense) *mat.Dense {
	n, _ := a.Dims()
	out := reshape(reuse, n, n)
	data := out.RawMatrix().Data
	_ = linalg.Gram(uncancelled, mat.NewSymDense(n, data), a)
	for i := range n {
		for j := range i {
			data[i*n+j] = data[j*n+i]
		}
	}
	return out
}

// addProduct sets dst += scale·a·b.
func addProduct(dst *mat.Dense, scale float64, a, b mat.Matrix) {
	simd.Axpy(dst.RawMatrix().Data, scale, product(nil, a, b).RawMatrix().Data)
}

// addGram sets dst += aᵀa.
func addGram(dst, a *mat.Dense) {
	rows, cols := a.Dims()
	if cols <= thin {
		sums := dst.RawMatrix().Data
		for r := range rows {
			row := a.RawRowView(r)
			for i, x := range row {
				for j, y := range row {
					sums[i*cols+j] += x * y
				}
			}
		}
		return
	}
	var gram mat.SymDense
	_ = linalg.Gram(uncancelled, &gram, a.T())
	for i := range cols {
		for j, row := 0, dst.RawRowView(i); j < cols; j++ {
			row[j] += gram.At(i, j)
		}
	}
}

// addBlocks adds scale times the q×q blocks on the diagonal of a·bᵀ to dst.
func addBlocks(dst []float64, scale float64, a, b *mat.Dense, q int) {
	for i := range a.RawMatrix().Rows {
		for p := range q {
			dst[i*q+p] += scale * simd.Dot(a.RawRowView(i), b.RawRowView(i/q*q+p))
		}
	}
}

// cholesky is a factor L. Its methods treat each row of a matrix as a vector.
type cholesky struct{ packed.Lower }

// factor makes l the factor of the n×n matrix whose blocks fill writes.
func (l *cholesky) factor(ctx context.Context, n int, floor float64, fill func(worker int, b packed.Block)) error {
	l.Reset(n)
	return solver.Factor(ctx, &l.Lower, floor, fill)
}

// factorMatrix factors a with each diagonal entry raised by nugget times itself.
func factorMatrix(ctx context.Context, a *mat.Dense, nugget float64) (*cholesky, error) {
	l := new(cholesky)
	return l, l.factor(ctx, a.RawMatrix().Rows, 0, func(_ int, b packed.Block) {
		for r := range b.Rows {
			row := b.Row(r)
			copy(row, a.RawRowView(b.I + r)[b.J:])
			if j := b.I + r - b.J; j >= 0 && j < b.Cols {
				row[j] = raised(row[j], nugget)
			}
		}
	})
}

// raised adds a share of a variance to it, and makes even a variance of zero positive.
func raised(variance, nugget float64) float64 { return variance + nugget*(variance+1e-100) }

// forward sets x = L⁻¹x.
func (l *cholesky) forward(x *mat.Dense) { _ = l.Solve(uncancelled, packed.ForwardStep, rowsOf(x)) }

// backward sets x = L⁻ᵀx.
func (l *cholesky) backward(x *mat.Dense) { _ = l.Solve(uncancelled, packed.BackwardStep, rowsOf(x)) }

// solve sets x = (LLᵀ)⁻¹x.
func (l *cholesky) solve(x *mat.Dense) { _ = l.Solve(uncancelled, packed.BothSteps, rowsOf(x)) }

func (l *cholesky) inverse() *mat.Dense {
	x := mat.NewDense(l.Size(), l.Size(), nil)
	for i := range l.Size() {
		x.Set(i, i, 1)
	}
	l.solve(x)
	return x
}
