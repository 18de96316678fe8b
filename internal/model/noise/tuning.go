package noise

// Starts and bounds.
const (
	startShare = 0.1 // of the variance, taken for noise at the plain start
	// σ² runs from rounding error to far more than the data's variance, of which these are shares.
	leastWhite, mostWhite = 1e-12, 1e3
	leastScale, mostScale = 1e-4, 1e4 // error scales, wide enough for errors in the wrong unit
	maxCoefficient        = 30        // of a curve, in about units of log σ²: the whole range of σ²
	// log λ runs from an all but free curve to one that is flat, at mostStiffness + log n.
	leastStiffness, mostStiffness = -4, 8
)

// The curve.
const (
	rowsPerInterval               = 8     // the fewest that say anything of a variance
	leastIntervals, mostIntervals = 3, 20 // each adds a parameter to learn
	surfaceIntervals              = 4     // for each of several inputs, whose parameters multiply
	quantileShare                 = 0.7   // of a knot's place; the rest is an even grid
	// maxLogFactor keeps the exponential of the curve finite, wherever an optimiser may step.
	// Saved models predict with it, so it is part of their format.
	maxLogFactor = 60
)

// Weak priors, in logs, for the average over parameters. Noise is seldom more than all the variance, and
// seldom less than a thousandth of it unless the rows show so. Stated errors are seldom off tenfold.
const (
	typicalWhite, whiteSD = 0.05, 2.5
	scaleSD               = 2
)
