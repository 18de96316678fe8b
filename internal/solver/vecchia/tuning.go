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

	// Those of format 2.
	fewCoordinates   = 3     // above it, some length always moves, and rounding the metric would save no order
	shearSteps       = 4     // of a rounded metric's entries off the diagonal, to the least on it
	mostChunkBlocks  = 64    // whose rows stay in cache beside the lanes
	blockGuessMargin = 1.5   // in squared distance
	mostViews        = 6     // more would each get too few rows
	viewBlockRows    = 16    // at most, since a block that is compact in one frame is not in another
	labelDistance    = 1e3   // lengths between labels, for a summand that compares them
	largestPrecision = 1e100 // of a row in a pool, and the inverse of the least, so that products stay finite
	mostCarried      = 31    // the first summands, each of which has a bit in a Rule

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

// ladder has the ratios within an octave to which a metric is rounded. They stretch it by an eighth at most.
var ladder = [...]float64{1, 0.8, 0.625}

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
	mapRowsPerInducing                  = 16      // with fewer, a neighbourhood on a map holds all the rows that bear on a place
	// Near rows cannot tell a long summand from the trend, so a sum of kernels gets at least this many.
	sumInducing = 64

	// Summands are carried by inducing points of their own if those leave worthwhileRest, on loadSample rows for each that
	// there may be. Up to as many again bring that towards loadRest. The noise counts as leastLoadNoise of the prior variance more.
	loadSample, loadRest, leastLoadNoise = 4, 0.001, 0.003
	loadPatience                         = 2   // the search ends once this many times the latest gain, at every further step, would not do
	pivotShare                           = 0.9 // of the largest variance that is left

	// In many dimensions a query takes half the rows beside inducing points, in a third of the time, for sds up to 3% wider.
	nearBesideInducing = 256

	singularProbes = 8 // rows at each end of the order, beside which a fit with no noise tries a query

	// The rest K − VVᵀ is measured against the noise, on restProbes rows.
	restProbes                   = 128
	worthwhileRest               = 0.02 // if the most inducing points leave more, none are taken
	worthwhileRestManyDimensions = 0.15 // a neighbourhood does less there
	// Past veryManyDimensions the nearest rows are little better than any others, and even this rest halves the mean's error.
	veryManyDimensions, worthwhileRestVeryManyDimensions = 10, 1.5
	finalRestMargin                                      = 10.0 // a rest this far below r/n is less than all rows together could tell
)

// Blocks of 24 rows or so among 80 are as accurate as each row with 31 neighbours, in under half the time. Past
// manyRows the parameters are known closely anyway. Two and three outputs take fewer rows, and more take no blocks.
var (
	mapBlocks           = stageSize{neighbours: 79, block: 32}
	fewRowBlocks        = stageSize{neighbours: 95, block: 32}
	manyRowBlocks       = stageSize{neighbours: 63, block: 32}
	manyDimensionBlocks = stageSize{neighbours: 127, block: 16}
	carriedBlocks       = stageSize{neighbours: 47, block: 16} // the time goes as their product with the inducing points
	outputBlocks        = [...]stageSize{{neighbours: 55, block: 16}, {neighbours: 47, block: 16}}
)

// How a fresh fit suits its rule to the data.
const (
	manyRows = 250000
	fineRows = 1 << 15 // up to which the dense solver is a rival, and time is short anyway

	soundingProbes  = 12
	soundedGrowth   = 2.2   // rows to try for each that the last pools held: theirs grow, and the outermost are cut
	soundedRounding = 1e-11 // the share of the prior's variance below which a posterior's is not to be trusted
	mostSoundedRows = 3 * heavyPools * largestPool
	heavyPools      = 32 // the nearest, which hold nearly all the weight

	negligibleExcess       = 0.005 // of the variance, which is a fourteenth of an sd in the mean
	mostPoolLoss           = 0.04  // which no band shows, and so makes an sd too small by a fiftieth
	enoughPools            = 48    // fewer would save little time
	leastPool, largestPool = 1.5, 100
	// Limits on inertia rise by inertiaStep from that of two adjacent rows, to mostInertia times that.
	inertiaStep, leastInertia, mostInertia = 3, 1e-200, 1e6

	// A query in a tile's corner has less than half the radius on one side. Noisy rows screen poorly, and need smaller tiles.
	nearPerNeeded, noisyTileMargin = 2.25, 2.2
	// Where pools lose more than the rows beyond a corner's reach would add, finer ones gain more than larger tiles lose.
	finerPools, finerTileMargin = 0.7, 1.8
	nearPerCoarse               = 3 // where few near rows screen the others, so do few at the edge of a gap
	fewestNear                  = 96

	heavyWeight   = 0.5 // of a row in its own prediction, from which it is left out of its neighbours and not of pools
	settledChange = 0.2 // in a parameter, or on average in the log of the noise, within which a layout still suits
)

// By coordinates. A view helps only a tile that is small in it too, and these make five to seven times as many.
var viewTileMargins = [...]float64{4, 4, 2.5}

var fineBudget, usualBudget = budget{384, 432, 4, 0.005}, budget{160, 216, 0.5, 0.015}

// The fine budget holds up to fineMapRows. In three coordinates few rows lie near the middle of a ball, so it is larger, and lasts longer.
const fineMapRows, fineSolidNear, fineSolidRows = 40000, 512, 1 << 16

// The measure of accuracy.
const (
	gaugeProbes = 32 // rows, which give a root mean square to about a seventh
	// Twice the rows remove at least half of a prediction's squared error, as they do for a plain mean, short of veryManyDimensions.
	gaugeWidening, gaugeRemoved = 2, 0.5
	// gaugeRounding is the share of a row's variance below which f's part is lost in rounding.
	gaugeRounding = 1e-9
)

// Learning.
const (
	// Early stages reach the last one's m in earlySteps, from at least earlyFewest, rising by
	// earlyIncrement, to at most earlyMost, which doubles.
	earlySteps, earlyFewest, earlyIncrement, earlyMost = 3, 11, 8, 31
	stageGrowth                                        = 3  // an early stage must be this many times cheaper than the last, to pay
	inducingWork                                       = 50 // an inducing point takes about the time of this many entries of a neighbourhood

	// A block has about blockFill of its most rows, which cost as much as blockWork of that count would on their own.
	blockFill, blockWork = 0.7, 0.5
	rowOperations        = 8000 // to gather a row, and keep its part of the sums

	// So smooth an f needs few neighbours and inducing points to be learned, and more rows add little.
	learningRest, learningRestNeighbours, learningInducingCells = 0.003, 7, 256
	learningBasisEntries, learningBasisWidth                    = 1 << 24, 128 // V's size, and its least width in that count

	smoothMapRows = 24000 // give the noise's sd to half a percent, and the first few thousand tell all the rest

	// Data look noisy if noisyProbes rows differ from their nearest by noisyShare of what they do
	// from the nearest of the first noisyFarRows.
	noisyProbes, noisyFarRows, noisyShare = 1000, 32, 0.6

	// Seasons are learned with inducing points of their own, if those carry this share of their variance.
	seasonInducing, carriedShare = 48, 0.5

	// Past dearOrderRows an order takes ten times as long as all the early stages, which therefore bear a larger stretch.
	dearOrderRows, dearOrderStretch = 1000000, 20

	mostInforming, informingStep = 10000, 1e-5 // rows that give the information to a few percent; a step well above rounding

	earlyStretch        = 2.7  // which costs a stage about a third of its neighbours
	reorderStretch      = 1.4  // a metric that is stretched less has nearly the same neighbours
	negligibleDirection = 1e-7 // the squared length of a direction too short to call for a new order

	// The gradient needs β, which is known only after a pass. From guessTrendFrom neighbourhoods on, the
	// last call's β spares the second pass, if it proves to be within trendTolerance standard errors.
	// The error in the gradient is then of that size, and it vanishes as a search converges.
	guessTrendFrom, trendTolerance = 4000, 0.1
)

// The early stages start at a few milliseconds each, so that many starts can be tried.
var (
	// Their neighbours are hundredths of the last stage's.
	earlyBlocks    = []stageSize{{40, 1500, 0, 16}, {60, 8000, 0, 32}, {75, 40000, 0, 32}}
	earlySamples   = []int{1000, 4000, 16000, 120000}
	earlyFullScale = []stageSize{{3, 3000, fewestInducing, 0}, {3, 10000, 64, 0}, {7, 20000, 128, 0}}
)

// Learning on pools.
const (
	poolTrialRows = 256 // around each probe
	// f's spread within a pool, as a share of the noise. It is allowed for, and a third of it would move the noise's sd by 0.5%.
	mostPoolSpread = 0.03
	mostPoolBlur   = 0.02 // the error of taking a pool for a point, as a share of its mean's noise
	// Smaller pools would save no time, and larger ones would overrun the trial's rows.
	leastLearningPool, largestLearningPool, fewestLearningPools = 2, 16, 1000
)

// patchings are the stages in many dimensions. Beyond some 30,000 cells the parameters are known closely anyway.
var patchings = []patching{{100, 8}, {700, 4}, {1500, 32}}

// Patches shrink to keep all cells times a patch's squared within patchWork, a third of a second, but not below leastLargePatch.
const patchWork, leastLargePatch = 2e10, 1000

// The first of them also has scatteredCells from all over, and would hold all of fewer than leastPatchedCells.
const scatteredCells, leastPatchedCells = 350, 1200

// Time and memory. These change a result by rounding at most.
const (
	partialSums  = 48      // the most parts that are summed separately; it must not depend on the threads
	groupLimit   = 4096    // keeps all processors busy when few neighbourhoods serve many queries
	keptWeights  = 1 << 25 // a quarter of a gigabyte
	keptPerRow   = 5       // numbers that describe a row beside its weights
	pathsPerTask = 32      // which the registers hold
	thin         = 8       // the most rows for which a product is quicker without packing its operands

	gatheredRows    = 256  // are fetched before any is used, so that their misses of the cache overlap
	tileGuessMargin = 1.15 // in rows, so that a tile's first search is seldom short
	// With less noise than this share of f's variance, rounding would show in a change of the rows' order.
	leastStripNoise = 1e-6

	// Blocks of covariances that stay in cache.
	solvedCells, rangeRows, interpolatedSites, productRows = 192, 256, 96, 64
	mostProductCols, productCoordinates                    = 512, 4096
)

// What conjugate gradients leave lies just where neighbours serve worst, so it errs residualMargin times as much as data of its size.
const residualMargin = 2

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

	RoundMetric:  true,
	SummandShare: 0.25,
}
