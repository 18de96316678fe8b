package nearby

// Fixed by the model format: these decide which points a search finds where it is approximate, and
// the order in which sites are drawn.
const (
	leafSize       = 32        // a bit for each point fits the mask that a vector scan returns
	varianceSample = 64        // points that are enough to find a node's widest coordinate
	exactSlack     = 1 - 1e-12 // keeps a node whose distance equals the bound but for rounding
	levelRatio     = 0.8       // by which squared distances fall within one level of MaxMin

	// A search is exact for this many leaves, divided by the coordinates. Few dimensions seldom need more.
	searchLeaves, orderLeaves = 2048, 256
	// The k-th point of MaxMin rightly reaches about 1/k of the leaves, and is allowed this many times that.
	earlyLeaves, fewestOrderLeaves = 16, 8

	mostClusterDepth = 52 * ClusterDims // halvings, past which only rounding parts the points
)

// The first halvings of Clusters are made at once, by a grid with up to gridPoints to a cell. Its counts stay in cache.
const gridPoints, mostGridHalvings = 32, 16

// taskPoints are copied, or given their cells, in one task.
const taskPoints = 1 << 13

// sharedLeaves take about a millisecond to divide, which is worth a goroutine.
const sharedLeaves = 256
