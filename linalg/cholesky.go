package linalg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/numeric/packed"
)

// ErrNotPositiveDefinite reports a matrix that is singular or indefinite to working precision, or not finite.
var ErrNotPositiveDefinite = message.Errorf("not-positive-definite", "linalg: matrix is not positive definite")

// Cholesky is the factorisation A = L·Lᵀ. It holds one triangle, is immutable, and is safe for concurrent use.
type Cholesky struct{ l *packed.Lower }

// NewCholesky factorises a in n³/3 operations. A pivot below a small multiple of n·ε·A_ii is
// ErrNotPositiveDefinite even if it is positive, since solutions would be rounding error.
func NewCholesky(ctx context.Context, a mat.Symmetric) (*Cholesky, error) {
	l := new(packed.Lower)
	l.Reset(a.SymmetricDim())
	return factor(ctx, l, func(_ int, b packed.Block) { readLower(b, a) })
}

// Append returns the factorisation of A with m more rows and columns, in O(m·n²) operations:
//
//	[ A      crossᵀ ]
//	[ cross  corner ]
//
// The receiver stays valid, and the two share memory.
func (c *Cholesky) Append(ctx context.Context, cross mat.Matrix, corner mat.Symmetric) (*Cholesky, error) {
	n, m := c.Size(), corner.SymmetricDim()
	if rows, cols := cross.Dims(); rows != m || cols != n {
		panic(mat.ErrShape)
	}
	return factor(ctx, c.l.Grown(n+m), func(_ int, b packed.Block) {
		b.I -= n
		left := b
		left.Cols = max(0, min(b.Cols, n-b.J))
		if left.Cols > 0 {
			read(left, cross)
		}
		if left.Cols < b.Cols {
			b.J, b.Cols, b.Data = b.J+left.Cols-n, b.Cols-left.Cols, b.Data[left.Cols:]
			readLower(b, corner)
		}
	})
}

func factor(ctx context.Context, l *packed.Lower, fill func(int, packed.Block)) (*Cholesky, error) {
	err := l.Fill(ctx, fill)
	if err == nil {
		err = l.Factor(ctx, packed.PivotFloor(l.Size()))
	}
	if pivot, ok := errors.AsType[packed.PivotError](err); ok {
		return nil, fmt.Errorf("%w: %w", ErrNotPositiveDefinite, pivot)
	}
	if err != nil {
		return nil, err
	}
	return &Cholesky{l}, nil
}

// Size is n, the number of rows of A.
func (c *Cholesky) Size() int { return c.l.Size() }

// LogDet returns log|A|.
func (c *Cholesky) LogDet() float64 { return c.l.LogDet() }

// LTo sets dst to the lower triangle L.
func (c *Cholesky) LTo(dst *mat.TriDense) {
	if dst.IsEmpty() {
		dst.ReuseAsTri(c.Size(), mat.Lower)
	}
	if n, kind := dst.Triangle(); n != c.Size() || kind != mat.Lower {
		panic(mat.ErrShape)
	}
	for i := range c.Size() {
		for j := range i + 1 {
			dst.SetTri(i, j, c.l.At(i, j))
		}
	}
}

// SolveVecTo sets dst = A⁻¹b, in 2n² operations. Both have length n.
func (c *Cholesky) SolveVecTo(dst, b []float64) {
	if len(dst) != c.Size() || len(b) != c.Size() {
		panic(mat.ErrShape)
	}
	copy(dst, b)
	_ = c.l.Solve(context.Background(), packed.BothSteps, [][]float64{dst}) // only a context can fail it
}

// SolveTo sets dst = A⁻¹b, in 2n² operations a column.
func (c *Cholesky) SolveTo(ctx context.Context, dst *mat.Dense, b mat.Matrix) error {
	return c.solve(ctx, dst, b, packed.BothSteps)
}

// SolveLowerTo sets dst = L⁻¹b, in n² operations a column.
func (c *Cholesky) SolveLowerTo(ctx context.Context, dst *mat.Dense, b mat.Matrix) error {
	return c.solve(ctx, dst, b, packed.ForwardStep)
}

func (c *Cholesky) solve(ctx context.Context, dst *mat.Dense, b mat.Matrix, steps packed.Steps) error {
	n, m := b.Dims()
	if n != c.Size() {
		panic(mat.ErrShape)
	}
	sizeDense(dst, n, m)
	transposed := mat.NewDense(m, n, nil)
	copyDense(transposed, b.T())
	columns := slices.Collect(slices.Chunk(transposed.RawMatrix().Data, n))
	if err := c.l.Solve(ctx, steps, columns); err != nil {
		return err
	}
	copyDense(dst, transposed.T())
	return nil
}

// InverseTo sets dst = A⁻¹, in 2n³/3 operations.
func (c *Cholesky) InverseTo(ctx context.Context, dst *mat.SymDense) error {
	sizeSymmetric(dst, c.Size())
	var u packed.Matrix
	if err := c.l.InvertTo(ctx, &u); err != nil {
		return err
	}
	return writeGram(ctx, dst, &u)
}
