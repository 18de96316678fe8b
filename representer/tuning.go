package representer

// Stated limits, far above real use.
const (
	maxDegree = 32
	maxWidth  = 1000
	// maxClasses keeps a column of measurements from being taken for classes. So does the need for
	// two rows to a class, beyond fewClasses.
	maxClasses, fewClasses = 100, 10
	// maxWhole is the last integer before a float skips some.
	maxWhole = 1 << 53
)

// Defaults. A network's objective is not convex and each step costs O(n³), so it stops sooner.
const (
	defaultTolerance, networkTolerance = 1e-6, 1e-4
	defaultIterations                  = 500
)

// Text is a column of numbers with stray words if it has at least this many numbers for each word.
const numbersPerWord = 3

// Lengths are scanned from longestStretch, where f is nearly straight, down to the rows' spacing
// over finestPerSpacing. The scan runs on a sample, so more than spacingRows rows are no closer.
const longestStretch, finestPerSpacing, spacingRows = 4.0, 3, 1000

// A row is isolated if all others add less than isolatedShare to its own kernel value. A majority
// shows in isolatedSample rows, and means little below isolatedLeastRows.
const isolatedShare, isolatedSample, isolatedLeastRows = 0.01, 32, 10

// A network's λ for classes is at least classLambda, and classLambdaPerLoss times one layer's
// held-out loss. Its further layers would spend a smaller one on the noise.
const classLambda, classLambdaPerLoss = 0.05, 3

// Margins are near 1, so their slope to log odds lies within these bounds, which the halvings narrow
// to one part in 10⁸. Log odds are capped so that sums of odds stay finite.
const leastSlope, mostSlope, slopeHalvings, maxLogOdds = 1e-3, 1e3, 30, 600

// A chunk of a query has some tens of megabytes of features and outputs. A task of building features
// has enough cells to repay its hand-over to a worker.
const chunkCells, maxChunkRows, taskCells = 1 << 22, 1 << 16, 1 << 18
