package space

import (
	"context"
	"errors"

	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/linalg"
)

// Triangle is a Cholesky factor that is filled in place, and whose memory can be used again.
// Its zero value is ready.
type Triangle struct{ lower packed.Lower }

// Factor factors the n×n matrix whose blocks fill writes. worker is below parallel.Workers(n).
func (t *Triangle) Factor(ctx context.Context, n int, fill func(worker int, b packed.Block)) error {
	t.lower.Reset(n)
	err := solver.Factor(ctx, &t.lower, solver.PivotFloor(n), fill)
	if errors.Is(err, solver.ErrSingular) {
		return linalg.ErrNotPositiveDefinite
	}
	return err
}

// SolveVecTo implements Inverse.
func (t *Triangle) SolveVecTo(dst, b []float64) {
	copy(dst, b)
	_ = t.lower.Solve(context.Background(), packed.BothSteps, [][]float64{dst}) // only a context can fail it
}
