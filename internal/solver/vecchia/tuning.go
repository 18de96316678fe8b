package vecchia

import "github.com/gpfit/gpfit/internal/solver"

// Fixed by the model format: a saved model's predictions or seeded draws depend on these, and it does
// not store them. The same holds for the search in package nearby, the box that is tiled, the steps
// by which a nugget grows, and solver.PivotFloor.
const (
	maxCells = 4096 // in a neighbourhood, and among the inducing points; a file with more is refused

	fewestLatticeBits, mostLatticeBits = 16, 44 // of a coordinate: finer than the gaps, coarser than rounding
	farthest                           = 1e9    // extents along an axis, so that squared distances stay finite
	metricSteps                        = 256    // eight bits are plenty, and hide the last digits of learned parameters
	mostHalvings                       = 44     // of a tile along each axis, which is as fine as the lattice
	levelStep                          = 2      // halvings of the rows from one coarse level to the next

	dimensionProbes             = 48      // rows whose median gives the intrinsic dimension
	dimensionFew, dimensionMany = 32, 256 // neighbours whose radii are compared: the scale of a query
	rangeProbes                 = 32      // rows from which the correlation range is sought
	rangeMargin                 = 3       // a range counts only if rows this many times as far were tried

	// In many dimensions a search is approximate, so its guess of the radius bears on the rows found.
	// Each guess comes from the last search in the chunk.
	guessMargin                               = 1.4          // in volume, so that a guess is seldom short
	chunksWanted, shortestChunk, longestChunk = 32, 64, 1024 // enough for all cores, each with its rows in cache

	// A nugget is a share of each variance that is added to it.
	inducingNugget             = 1e-9        // on K(u, u); it changes no model, as what it takes from VVᵀ stays in the rest
	mostQueryNugget            = 1e-8        // beyond it, a query's system is singular by more than rounding
	drawNugget, mostDrawNugget = 1e-12, 1e-6 // white noise that keeps the factors of a draw real

	exactSites                             = 1024       // the head of the order, drawn from its full covariance
	headProbes, headTolerance              = 128, 1e-9  // sites tried, and the share of variance left, for the head to fix all
	drawNeighbours                         = 63         // more than in learning, as no noise hides the error
	drawNeighboursManySites, manyDrawSites = 31, 250000 // an eighth of the time, above this many sites
	pathsAtOnce                            = 64         // bounds the memory beyond the result
)

// The defaults of a fresh fit. What they choose is saved in its Layout.
const (
	// Above this intrinsic dimension, near rows screen the others poorly, and nearby queries share few.
	manyDimensions = 3.75

	neighbourhoodRows, fewestNeighbourhoodRows = 32, 8 // more gain little on maps; many dimensions take twice as many
	outputAllowance                            = 1.6   // two outputs keep the whole count, and more take fewer rows
	restNeighbours                             = 11    // m where inducing points leave a rest that is far below the noise

	fewestInducing, mostDefaultInducing = 32, 512 // the time goes as their square
	mostBasisEntries                    = 1 << 27 // Z takes at most 1 GB
	rowsPerInducing                     = 4       // with fewer rows, inducing points would save nothing
	// Near rows cannot tell a long summand from the trend, so a sum of kernels gets at least this many.
	sumInducing = 64

	singularProbes = 8 // rows at each end of the order, beside which a fit with no noise tries a query

	// The rest K − VVᵀ is measured against the noise, on restProbes rows.
	restProbes                   = 128
	worthwhileRest               = 0.02 // if the most inducing points leave more, none are taken
	worthwhileRestManyDimensions = 0.15 // a neighbourhood does less there
	finalRestMargin              = 10   // a rest this far below r/n is less than all rows together could tell
)

// Learning.
const (
	// Early stages reach the last one's m in earlySteps, from at least earlyFewest, rising by
	// earlyIncrement, to at most earlyMost, which doubles.
	earlySteps, earlyFewest, earlyIncrement, earlyMost = 3, 11, 8, 31
	stageGrowth                                        = 3  // an early stage must be this many times cheaper than the last, to pay
	inducingWork                                       = 50 // an inducing point takes about the time of this many entries of a neighbourhood

	// So smooth an f needs few neighbours and inducing points to be learned, and more rows add little.
	learningRest, learningRestNeighbours, learningInducingCells = 0.003, 7, 256
	learningBasisEntries, learningBasisWidth                    = 1 << 24, 128 // V's size, and its least width in that count

	// Data look noisy if noisyProbes rows differ from their nearest by noisyShare of what they do
	// from the nearest of the first noisyFarRows.
	noisyProbes, noisyFarRows, noisyShare = 1000, 32, 0.6

	// Seasons are learned with inducing points of their own, if those carry this share of their variance.
	seasonInducing, carriedShare = 48, 0.5

	reorderStretch      = 1.4  // a metric that is stretched less has nearly the same neighbours
	negligibleDirection = 1e-7 // the squared length of a direction too short to call for a new order

	// The gradient needs β, which is known only after a pass. From guessTrendFrom neighbourhoods on, the
	// last call's β spares the second pass, if it proves to be within trendTolerance standard errors.
	// The error in the gradient is then of that size, and it vanishes as a search converges.
	guessTrendFrom, trendTolerance = 4000, 0.1
)

// The early stages start at a few milliseconds each, so that many starts can be tried.
var (
	earlySamples   = []int{1000, 4000, 16000, 120000}
	earlyFullScale = []stageSize{{3, 3000, fewestInducing}, {3, 10000, 64}, {7, 20000, 128}}
)

// Time and memory. These change a result by rounding at most.
const (
	partialSums = 48   // the most parts that are summed separately; it must not depend on the threads
	groupLimit  = 4096 // keeps all processors busy when few neighbourhoods serve many queries
	thin        = 8    // the most rows for which a product is quicker without packing its operands

	// Blocks of covariances that stay in cache.
	solvedCells, rangeRows, interpolatedSites, productRows, productCols = 192, 256, 96, 64, 512
)

// Refine stops near rounding error, or after some minutes' worth of covariances.
const refinedResidual, mostRefineSteps, refineBudget = 1e-10, 500, 2e11

// defaultRule serves a fresh fit, and is saved in its Layout. Prediction affords far more rows than
// learning: a query's rows are factored once for all the queries of a tile.
var defaultRule = solver.Rule{
	Near:               256,
	NearManyDimensions: 512, // near rows screen the others poorly there
	ManyDimensions:     manyDimensions,
	NearFullScale:      192, // the inducing points carry what distant rows would tell
	FullScaleNeighbors: restNeighbours,
	NearPerNeighbor:    4, // more neighbours in learning ask for more in prediction too

	Coarse:                128,
	HalveCoarseRows:       250000, // more rows make more levels
	HalveCoarseDimension:  2.5,    // tiles are many in three dimensions
	GapRows:               12,     // chance leaves so large a ball empty once in e¹² times
	GapGrowth:             3,      // deep in a gap distant rows matter most, and tiles are few
	NegligibleCorrelation: 1e-3,

	OutputExponent: 0.6, // the cost goes as the cube of rows times outputs
	TileMargin:     1.5, // a query in a corner still has rows on every side

	WideMargin: 2.5,  // wider than a tile's, as the query may itself lie in a tile's corner
	WideBoxes:  2048, // boxes of many dimensions, and repeated rows, could be halved almost without end
	WideNear:   16,
	QueryCells: maxCells,
}
