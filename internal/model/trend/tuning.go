package trend

// Saved models rebuild their trend with these, so they are part of the format.
const (
	// A column with less than this share of its squared norm outside the earlier ones is dependent.
	leastIndependent = 1e-10
	// zeroSine is the rounding error of a sine sampled at its zeros, which would pass for a column.
	zeroSine = 1e-10
)

// From manyColumns on, their products are quicker in tiles than pair by pair.
const manyColumns = 32

// residualRun is the number of residuals that are held at once.
const residualRun = 1 << 16
