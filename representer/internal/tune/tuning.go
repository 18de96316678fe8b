package tune

// The folds.
const (
	// Folds is the number of parts into which the rows are dealt.
	Folds = 5
	// No further folds are fitted once these many rows are held out, for cheap fits and for dear ones.
	enoughHeldOut, barelyEnoughHeldOut = 2000, 600
	cheapSample, dearSample            = 800, 400 // the most rows on which every length is tried
	// A coarse fit tells good lengths from bad; a fine one tells neighbouring settings apart.
	coarseTolerance, fineTolerance, maxIterations = 0.2, 0.01, 30
)

// The path of λ. Differences of score are relative.
const (
	// Decades from the top to where the penalty hardly matters. Other losses have l1Decades + log₁₀ n.
	l1Decades, l1SquaredDecades, ridgeDecades = 4, 8, 10
	traceRows                                 = 64   // enough for the mean of a kernel's diagonal
	leastGain                                 = 1e-4 // a smaller λ must earn its place by more than the solvers' error
	clearLoss                                 = 0.01 // a score that is worse by more counts towards ending the path
	stillFalling                              = 0.95 // a last score below this share of the one before asks for a smaller λ
)

// The lengths.
const (
	maxAdjustments = 8     // steps of √2 on all rows
	betterLength   = 0.998 // a smaller gain in score is the folds' noise
	// A path starts this many times above the best λ of the sample, or of the neighbouring length.
	aboveSample, aboveNeighbour = 100, 30
	farShorter                  = 3 // than the best length: a score twice as bad there ends the scan
)
