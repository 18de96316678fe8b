package kriging

// Fixed by the model format: these choose the route and the batches of a saved model's seeded draws.
const (
	directCells = 2048    // the most query cells whose joint covariance is formed and factored
	directWork  = 1 << 26 // bounds query cells × training cells on that route, which may hold their weights
	batchCells  = 1 << 23 // bounds the numbers in one batch of draws
	fewestPaths = 4       // in a batch, which shares one pass over the rows
)

const (
	// identifiedShare is the least share of A_ii that the trend may leave in P_ii. Below it, the row
	// alone identifies a trend column, and what is left is rounding error.
	identifiedShare = 1e-9
	// rowChunk is the number of rows in one parallel task, enough to hide the cost of starting it.
	rowChunk = 8192
)

// From manyColumns of the trend on, its variances are quicker in tiles.
const manyColumns = 16
