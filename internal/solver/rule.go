package solver

import (
	"math"
	"slices"
)

// Rule holds the constants by which an approximate solver chooses the rows that a query is kriged
// from, or that a row is conditioned on. A saved model keeps its own, so that tuning the defaults
// cannot move its predictions. Counts of rows are for one output.
type Rule struct {
	// Near is how many of the nearest rows a query takes.
	Near int
	// NearManyDimensions replaces Near where the intrinsic dimension is above ManyDimensions.
	// There each query has rows of its own, and takes none from coarser levels.
	NearManyDimensions int
	ManyDimensions     float64
	// NearFullScale replaces Near where there are inducing points and Layout.Neighbors is at most
	// FullScaleNeighbors. Then too a query takes no rows from coarser levels.
	NearFullScale, FullScaleNeighbors int
	// NearPerNeighbor times Layout.Neighbors is a floor on the nearest rows, within QueryCells.
	NearPerNeighbor int

	// Coarse is how many rows a query beside a gap takes from each coarser level of the order. It is
	// halved above HalveCoarseRows rows, or above an intrinsic dimension of HalveCoarseDimension.
	Coarse, HalveCoarseRows int
	HalveCoarseDimension    float64
	// A gap is an empty ball that would hold GapRows rows if they were spread evenly. Deep inside
	// one, a query takes up to 1 + GapGrowth times Coarse.
	GapRows, GapGrowth float64
	// NegligibleCorrelation is that below which rows of coarser levels are left out.
	NegligibleCorrelation float64

	// With q outputs, the counts of near and coarse rows are divided by q to the power OutputExponent.
	OutputExponent float64
	// Queries in one tile share their rows. The ball of those rows is at least TileMargin times as
	// wide as the tile's diagonal.
	TileMargin float64

	// A mean over a box is wide unless the ball of its nearest rows is WideMargin times its width.
	// It is then halved until WideBoxes boxes have been added, and each box brings at least WideNear
	// rows, to a total of at most QueryCells cells.
	WideMargin                      float64
	WideBoxes, WideNear, QueryCells int

	// The rest are zero in format 1.

	// BlockRows, if positive, has rows conditioned in compact blocks of at most so many, each on the
	// earlier rows nearest to it. Layout.Neighbors + 1 then counts a block and those together.
	BlockRows int
	// RoundMetric rounds the metric in which rows are near so coarsely that learning seldom changes it.
	RoundMetric bool
	// SummandShare is the part of a neighbourhood that goes to summands for which other rows are near.
	SummandShare float64
	// Carried, unless it is zero, has a bit for each summand that the inducing points carry, in place of all.
	// Rows are then near in the metric of the others. Faint summands need no such points.
	Carried int
	// PoolInertia, if positive, has queries see close rows as one: their mean, weighted by precision, at their
	// centre. It bounds a pool's Σ distance² ÷ noise, in the rounded metric and the model's units.
	PoolInertia float64
}

// Valid reports whether a solver can obey the rule in bounded time and memory. The zero Rule is not valid.
func (r Rule) Valid() bool {
	const cells = 1 << 13
	return within(1, cells, r.Near, r.NearManyDimensions, r.NearFullScale, r.WideNear, r.QueryCells) &&
		within(0, cells, r.FullScaleNeighbors, r.NearPerNeighbor, r.WideBoxes) &&
		within(0, cells/8, r.Coarse) && r.HalveCoarseRows >= 0 &&
		within(0, cells, r.ManyDimensions, r.HalveCoarseDimension, r.GapRows) &&
		within(0, 1, r.NegligibleCorrelation, r.OutputExponent) &&
		within(0, 32, r.BlockRows) && r.Carried >= 0 && within(0, 0.75, r.SummandShare) && within(0, math.MaxFloat64, r.PoolInertia) &&
		within(0, 8, r.GapGrowth) && within(1, 16, r.TileMargin, r.WideMargin)
}

func within[T int | float64](least, most T, values ...T) bool {
	return slices.Min(values) >= least && slices.Max(values) <= most // a NaN spreads to both
}

// FirstRule returns the layout's rule if that is format 1's, and otherwise zero.
func (l *Layout) FirstRule() Rule {
	switch {
	case l != nil && len(l.Parts) > 0:
		return l.Parts[0].FirstRule()
	case l == nil || l.Rule.RoundMetric:
		return Rule{}
	}
	return l.Rule
}
