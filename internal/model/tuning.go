package model

// defaultKernel is smooth enough for most measurements, yet forgives a rough function.
// Under a link there is no noise to take up what is rough, and linkedKernel predicts real series and maps better.
const defaultKernel, linkedKernel = "matern52", "matern32"

// Stated limits, far above real use.
const (
	maxNoiseLevels = 1000
	maxParameters  = 6000
	// maxScale bounds an output's sd, and its inverse, so that variances can be written down.
	maxScale = 1e140
	// maxScaleRatio bounds the ratio of two outputs' sds, which share one unit in the solvers.
	maxScaleRatio = 1e60
	// maxRidge bounds λ over an output's variance, which V + wᵀ(N − Λ)w then loses to rounding.
	maxRidge = 1e10
)

const (
	// flatSpread is the ratio of an output's spread to its size at which the spread is only rounding.
	flatSpread = 16 * 0x1p-52
	// fewValues is the number of value rows below which slopes help to set an output's scale.
	fewValues = 5
)

// When to warn.
const (
	// farLengths is how far beyond the data a query may go, in learned lengths: the fit is then mostly trend.
	farLengths = 2
	// fewRows are too few to learn parameters that serve for twice as many.
	fewRows = 30
	// A misfit is poor if it is both this many times its expected value, and this many sds above it.
	poorRatio, poorSDs = 2, 8
	// conflictSquare is the squared gap between two rows, over its variance, that noise cannot explain.
	conflictSquare = 100
	// An approximate log evidence this far from the exact one, in all and for each cell, may have another optimum.
	leastGap, gapPerCell = 20, 0.003
	// noNoise is the share of the variance below which σ² is as good as none.
	noNoise = 1e-7
	// DiscountedWeight is the robust weight below which a row is reported.
	DiscountedWeight = 0.25
	// Discounted rows are a surprise from this log likelihood ratio, which five in a row reach, against at least this share.
	discountSurprise, leastOutlierShare = 13.0, 0.05
)

// Outputs come in steps if this share of them recur, once each tail, where outliers lie, is cut off.
const roundedShare, roundingTail = 0.9, 0.1

// An approximate solver keeps, for each row, its place in an order and a search tree over each coordinate.
const orderBytes, treeBytes = 50, 32

// A member that is a step from the best parameters is conditioned, and asked for means. That takes about these
// multiples of one evidence and gradient, and all such members may add memberShare to the cost of learning.
const (
	cubicMemberCost, linearMemberCost, approximateMemberCost = 0.5, 3.0, 6.0
	// Below cheapCells a whole fit takes a moment, and there is more for members to tell.
	cheapCells, cheapMemberShare = 1000, 1.0
	memberShare                  = 0.2
)

// mixtureCovariances, of one variance and one member, keep a piece of a query within some tens of megabytes.
const mixtureCovariances = 1 << 15

// skewedSD, of a logarithm, puts the mean at seven times the median, and the sd at seven times the mean.
const skewedSD = 2

// With more than manyParameters, their number is what makes a fit long.
const manyParameters = 40

// leastKeptPassRows spares small models, of which groups have a great many, the memory of passes that take microseconds.
const leastKeptPassRows = 1000
