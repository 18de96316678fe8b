package vecchia

import "github.com/gpfit/gpfit/internal/solver"

// Saved with each model, in its Layout.

// defaultRule serves a fresh fit. Prediction affords far more rows than learning: a query's rows
// are factored once for all the queries of a tile.
var defaultRule = solver.Rule{
	Near:               256,
	NearManyDimensions: 512, // near rows screen the others poorly there
	ManyDimensions:     manyDimensions,
	NearFullScale:      192, // the inducing points carry what distant rows would tell
	FullScaleNeighbors: restNeighbours,
	NearPerNeighbor:    4, // more neighbours in learning ask for more in prediction too

	Coarse:                128,
	HalveCoarseRows:       manyRows, // more rows make more levels
	HalveCoarseDimension:  2.5,      // tiles are many in three dimensions
	GapRows:               12,       // chance leaves so large a ball empty once in e¹² times
	GapGrowth:             3,        // deep in a gap distant rows matter most, and tiles are few
	NegligibleCorrelation: 1e-3,

	OutputExponent: 0.6, // the cost goes as the cube of rows times outputs
	TileMargin:     1.5, // a query in a corner still has rows on every side

	WideMargin: 2.5,
	WideBoxes:  2048, // boxes of many dimensions, and repeated rows, could be halved almost without end
	WideNear:   16,
	QueryCells: maxCells,
}
