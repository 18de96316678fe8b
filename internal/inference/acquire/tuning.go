package acquire

// Rounding, in the model's units, in which the rows vary by about one.
const (
	// leastVariance keeps a score finite, and leastGain, which is many such sds, keeps rounding from passing for a gain.
	leastVariance, leastGain = 1e-24, 1e-9
	// A site of a batch adds nothing if less than this share of its variance is left, or this much.
	leastPivot, leastPivotVariance = 1e-8, 1e-13
	// Beyond tail sds the series is good to 1e-10, and terms come to less than 1e-130, which leastPlainSum dwarfs.
	tail, leastPlainSum = 25, 1e-100
)

// leastRescored candidates cost little more to score than one.
const leastRescored = 64

// Climbing.
const (
	// An ordered side of up to mostSwapped values is tried at each, as labels are. Past mostLabels, the starts must do.
	mostSwapped, mostLabels = 32, 1024
	mostSwapRounds          = 3
	// leastStepGain is a fifth of a percent of what a site is worth.
	leastStepGain              = 2e-3
	longestStep, shorterStride = 0.5, 0.01
)

// stepFactors are tried at once, in place of a line search.
var stepFactors = []float64{3, 1, 0.3, 0.05}
