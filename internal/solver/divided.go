package solver

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/kernel"
)

// Divider is a Solver whose evidence is a sum over rows, so that pieces of a problem can be solved apart.
// Its own Data is a sample of all the rows.
type Divider interface {
	// Agree chooses what the pieces of a problem of so many rows have in common. The noise is the sample's.
	Agree(ctx context.Context, m *kernel.Model, noise *Noise, rows int) (Common, error)
	// Differentiate returns a piece's totals without inducing points, and sets grad to its part of the gradient, with
	// the trend at beta. Neighbours are near under the first kernel, which need not move with the second.
	Differentiate(ctx context.Context, c Common, p Piece, near, m *kernel.Model, noise *Noise, beta []float64, grad *Gradient) (Totals, error)
	// Total returns a piece's totals with the inducing points.
	Total(ctx context.Context, c Common, p Piece, m *kernel.Model, noise *Noise) (Totals, error)
	// Join turns the sum of all pieces' totals into what Conditional.Gram would give.
	Join(ctx context.Context, all Totals) (gram *mat.SymDense, logDet float64, err error)
	// Arrange chooses the order and the rule by which the rows that a piece holds are to answer queries.
	Arrange(ctx context.Context, c Common, d *Data, m *kernel.Model, noise *Noise) (order []int32, rule Rule, err error)
	// Restore takes rows in that order. Its Gram and its inducing values are those of all pieces together. It gives
	// means and variances, and nothing that needs Solve.
	Restore(ctx context.Context, c Common, d *Data, m *kernel.Model, noise *Noise, rule Rule, all Totals) (Conditional, error)
}

// Common is what all the pieces of a problem share.
type Common struct {
	// Plain is for rows without the inducing points, and Final for rows beside them.
	Plain, Final Neighbourhood
	// Inducing are rows of the sample, and Carried is as in Rule.
	Inducing []int32
	Carried  int
	// Metric takes sites to where near rows are near.
	Metric [][]float64
	// Pooled says that a query may draw on thousands of rows, in pools.
	Pooled bool
}

// Neighbourhood has the counts of Layout.Neighbors and Rule.BlockRows.
type Neighbourhood struct{ Neighbors, BlockRows int }

// Piece is the rows that one part of a problem owns, among the rows of others that they are conditioned on. All rows
// have one order: by level from coarse to fine, and within a level by owner.
type Piece struct {
	// Data has the rows from coarse to fine. Every piece starts with the same Neighbors + 1.
	*Data
	// Levels counts all the rows, then those that are not in the finest level, and so on, for at most 16 levels.
	Levels []int
	// Owner is zero for the piece's own rows, negative for those of earlier pieces, and positive for later ones'.
	Owner []int8
	// First marks the one piece that answers for the rows that all start with.
	First bool
}

// Totals are sums over some rows.
type Totals struct {
	// Gram is square and row-major, over Data.Columns() and then any inducing cells.
	Gram          []float64
	LogDet, Cells float64
}
