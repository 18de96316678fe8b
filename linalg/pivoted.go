package linalg

import (
	"context"
	"fmt"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// PivotedCholesky returns F with F·Fᵀ = a and a column for each dimension of a's range, or an empty
// matrix if a is zero. It suits singular covariances, also where variances differ widely in scale,
// and costs at most n² operations a column.
//
// a must be positive semidefinite. That is not checked, because rounding leaves computed covariances
// slightly indefinite: a negative variance counts as zero, and a correlation past ±1 as ±1.
// An element that is not finite is ErrNotPositiveDefinite.
func PivotedCholesky(ctx context.Context, a mat.Symmetric) (*mat.Dense, error) {
	n := a.SymmetricDim()
	var l packed.Lower
	var spoiled atomic.Bool
	l.Reset(n)
	err := l.Fill(ctx, func(_ int, b packed.Block) {
		readLower(b, a)
		for r := range b.Rows {
			if !arith.Finite(simd.Sum(b.Row(r))) {
				spoiled.Store(true)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if spoiled.Load() {
		return nil, fmt.Errorf("%w: an element is not finite", ErrNotPositiveDefinite)
	}
	columns, err := l.Pivoted(ctx, packed.PivotFloor(n))
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		return new(mat.Dense), nil
	}
	f := mat.NewDense(n, len(columns), nil)
	for first := 0; first < len(columns); first += simd.Strip { // a cache line of each row at a time
		for i := range n {
			row := f.RawRowView(i)[first:]
			for j, column := range columns[first:min(first+simd.Strip, len(columns))] {
				row[j] = column[i]
			}
		}
	}
	return f, nil
}
