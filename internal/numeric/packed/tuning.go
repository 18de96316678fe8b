package packed

import "github.com/gpfit/gpfit/internal/numeric/simd"

// A Block has at most this shape, so that it stays in cache between the caller and the strips.
const (
	BlockRows = simd.Group
	BlockCols = 512
)

// FewVectors is the most right-hand sides for which a pass through L each beats one pass in strips.
const FewVectors = 2

const (
	// Work on a square matrix up to this size fits in cache and takes a few milliseconds at most,
	// so it stays on the caller's goroutine.
	smallSize = 512

	partCols        = 3 * BlockCols // of a product's part, whose panel stays in the level 2 cache
	narrowestRegion = 256           // columns; narrower tasks would waste the cache
	trianglePanels  = 16            // at least, since each wastes work on its corner
	backwardBatch   = 8             // strips of Lᵀ that are made together, to read L in longer runs
	pivotBatch      = 64            // pivoted columns that are subtracted from the triangle together

	// The rows in a part of a solve with one vector. Shorter parts keep threads waiting less, and
	// longer ones read memory better.
	forwardRows, backwardRows = 8 * strip, 32 * strip

	// Strips that lie near a multiple of cachePeriod columns apart compete for the same sets of the
	// level 2 cache.
	cachePeriod, cacheMargin = 512, 64
)
