package spectral

// These fix which function a seed gives.
const (
	// blockDraws share their frequencies, and so their sines. A covariance over many draws is unbiased, and its
	// error from this sharing stays below its error from the number of draws.
	blockDraws = 16
	// summandWaves give a block a prior correlation that is right to about 2%, and a posterior variance to 10 to 35%.
	// A summand with linear factors divides them among its parts, which get at least slabWaves each.
	summandWaves = 1024
	// mostParts are those of a product of two linear kernels on 64 inputs.
	mostParts = 4096

	// Of the waves, plainShare follow the spectrum itself. The others are spread evenly in the log of the spectrum's mass
	// above them, where the posterior's variance lies near the data, or below them, where that of a wide mean does.
	plainShare = 0.4
	// lowShare is the weight of a low tail among those, where a high one has 1. A length that varies needs its low tail as much.
	lowShare = 0.15
	// highDepth and lowDepth are the logs of the mass that those tails reach down to. The first is that of rounding.
	highDepth, lowDepth = 36, 12
	// smoothNu is the ν from which a Matérn kernel's tail is as much that of its Gaussians as that of their scales.
	smoothNu = 10

	// widestPhase, across the data, keeps the digits of a sine. Higher frequencies are folded down to it, unless that is
	// below lowestCeiling per length, and they still part any two points that are not all but equal.
	widestPhase, lowestCeiling = 1e9, 1e3
	// labelBits in each of two coordinates keep a million labels apart.
	labelBits = 24
	// lawCells are a few percent wide in frequency wherever a spectrum has much of its mass.
	lawCells = 2048
)

// These change a result by rounding at most.
const (
	slabWaves  = 64  // whose sines at batchAtoms stay in the second cache
	batchAtoms = 96  // a multiple of simd.Group
	taskSites  = 384 // a millisecond's work, or more
)
