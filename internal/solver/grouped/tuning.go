package grouped

import "math"

// These shape a saved model's predictions, and so are fixed by the model format.
var (
	forAnswers       = accuracy{aim: 1e-11, limit: 1e-8, ample: 1500, most: math.MaxInt}
	forCoarseAnswers = accuracy{aim: 1e-8, limit: 1e-3, ample: 2000, most: math.MaxInt}
)

const (
	// stencil is how many nodes a row is interpolated from. The error of matern52 falls as the fifth power of
	// the step however many there are, and the cost grows as their square.
	stencil = 6
	// A field with up to fewSites distinct sites is never interpolated, and none has more than mostNodes.
	fewSites, mostNodes = 200, 4096
	// mostCoarseBlock is the most rows of a typical block for which an approximation is not better left to neighbours.
	mostCoarseBlock = 500
	// A grid needs blocks that cover its span leastOverlap times over.
	leastOverlap = 3
	// probes is at how many places along a field its error is measured, for kernels that are not stationary.
	probes = 9
	// probeOffset, 1/√5, is where in a step it is measured. At a simple fraction, a round period would divide both the step
	// and the offset, and a kernel that swings many times between nodes would pass for a constant.
	probeOffset = 0.4472135954999579
	// probeRounding is the error, as a share of a summand's variance, that rounding alone may show.
	probeRounding = 2e-15
)

// Rounding.
const (
	// C is often singular. Its diagonal is raised by the least of these shares that lets it be factored, each
	// nudgeGrowth times the one before.
	leastNudge, mostNudge, nudgeGrowth = 0x1p-48, 0x1p-28, 32
	// idleNode stands on the diagonal of C for a node that no cell reads.
	idleNode = 1e-60
	// nullShare is the share of its diagonal below which a direction of C counts as null in quadratic forms.
	nullShare = 1e-11
)

// Learning. The evidence needs less than answers do, and that of a sample less still. A search may try any length, so
// these give way: the evidence is then that of a smoother model.
var (
	forLearning = accuracy{aim: 1e-11, limit: 1e-6, ample: 500, most: 1500, yields: true}
	forSamples  = accuracy{aim: 1e-6, limit: 1e-4, ample: 150, most: 300, yields: true}
)

const (
	// hopedLength is the share of the span that a length is taken to have before anything is learned.
	hopedLength = 0.5
	// The first sample takes a few milliseconds. One is used only if it costs at most sampleShare of all the rows.
	firstCells, stageGrowth, sampleShare = 600, 8, 0.25
	// A sample has at least sampleBlocks blocks, unless that would cut them below sampleBlockRows.
	sampleBlocks, sampleBlockRows = 16, 32
	// informationStep is the change of θ by which K is differenced. Rounding in G·γ forbids a much smaller one.
	informationStep = 1e-4
)

// The cost of an evidence and gradient, in flops of a matrix product. It chooses the split, and so which summands
// are interpolated: a change may move a saved model's answers by as much as its grids do.
const (
	costPerCell           = 12000
	costPerPair           = 800 // of cells in a block, or of nodes
	costPerSummand        = 150 // for each such pair
	costPerWeightPair     = 40  // of the entries of W in a block
	blockCubes, nodeCubes = 7, 9
	loneCubes             = 4   // of a block, where nothing is shared
	costOfChoosing        = 3e7 // leaves to the dense solver what it does in a millisecond
	smallCells            = 200 // which it does with this many cells
)

// costPerCoordinate, of each pair and summand, has no say in the split. Without it, one block of many inputs would undercut the dense solver.
const costPerCoordinate = 10

// Speed.
const (
	// packedSize is the side from which a matrix is worth packing for the microkernel.
	packedSize = 48
	// The blocks are cut into at most mostParts tasks of at least partCost, whose sums over the nodes hold at
	// most partFloats numbers in all.
	mostParts, partCost, partFloats = 32, 2e7, 1 << 22
	// queryCells is how many cells of a query are reduced to the nodes together.
	queryCells = 96
	// threadBytes is about what a thread's scratch takes beyond its blocks.
	threadBytes = 2 << 20
)
