package linalg

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// Mul sets dst = a·b. It works on a copy of each, so a transposed operand costs nothing more.
func Mul(ctx context.Context, dst *mat.Dense, a, b mat.Matrix) error {
	rows, inner := a.Dims()
	bRows, cols := b.Dims()
	if inner != bRows {
		panic(mat.ErrShape)
	}
	sizeDense(dst, rows, cols)
	return packed.Times(pack(a), pack(b.T())).Visit(ctx, func(_, _ int, block packed.Block) {
		for r := range block.Rows {
			negate(dst.RawRowView(block.I + r)[block.J:], block.Row(r))
		}
	})
}

// Gram sets dst = a·aᵀ, in half the operations of Mul.
func Gram(ctx context.Context, dst *mat.SymDense, a mat.Matrix) error {
	rows, _ := a.Dims()
	sizeSymmetric(dst, rows)
	return writeGram(ctx, dst, pack(a))
}

func writeGram(ctx context.Context, dst *mat.SymDense, a *packed.Matrix) error {
	raw := dst.RawSymmetric()
	return packed.Gram(a).Visit(ctx, func(_, _ int, b packed.Block) {
		for r := range b.Rows {
			i := b.I + r
			skip := min(max(0, i-b.J), b.Cols)
			negate(raw.Data[i*raw.Stride+b.J+skip:], b.Row(r)[skip:])
		}
	})
}

// negate sets dst = 0 − x, which unlike −x makes no negative zeros.
func negate(dst, x []float64) {
	clear(dst[:len(x)])
	simd.Axpy(dst, -1, x)
}
