package solver

import (
	"context"
	"errors"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/packed"
)

// Unsupported is the code of a solver's refusal of a problem that another might take.
const Unsupported = "unsupported-by-solver"

// Summands returns those of the model that a query asks for.
func (q Query) Summands(m *kernel.Model) kernel.Sum {
	if q.Summand == All {
		return m.Active()
	}
	return m.Summands()[q.Summand:][:1]
}

// NewMoments returns zeros for sites with q outputs. It has V and Forms only if variance is set.
func NewMoments(sites, q, columns, metrics int, variance bool) *Moments {
	m := &Moments{Means: arrays.Zeros(columns, sites*q)}
	if variance {
		m.V, m.Forms = make([]float64, sites*q*q), arrays.Zeros(metrics, sites*q*q)
	}
	return m
}

// NewDiagonal returns zeros for the rows of d.
func NewDiagonal(d *Data, columns, metrics int) *Diagonal {
	m := NewMoments(d.Rows(), d.Q, columns, metrics, true)
	return &Diagonal{A: m.V, Solved: m.Means, Forms: m.Forms}
}

// Factor fills and factors the rows that l lacks. A pivot at or below floor is ErrSingular.
func Factor(ctx context.Context, l *packed.Lower, floor float64, fill func(worker int, b packed.Block)) error {
	if err := l.Fill(ctx, fill); err != nil {
		return err
	}
	err := l.Factor(ctx, floor)
	if _, failed := errors.AsType[packed.PivotError](err); failed {
		return ErrSingular
	}
	return err
}

// ErrSingular reports a pivot, innovation or conditional variance at or below PivotFloor.
var ErrSingular = message.Errorf("singular", "the covariance of the observations is singular")

// PivotFloor is the smallest trusted ratio of a pivot to its diagonal entry of K + Λ, where up to
// terms products were subtracted to reach it. Below it, the pivot is rounding error.
func PivotFloor(terms int) float64 { return packed.PivotFloor(terms) }
