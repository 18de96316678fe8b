package separable

// Scoring. These shape only learning.
const (
	// leastGain, in log evidence, is well below what the search over the kernel's own parameters heeds.
	leastGain = 2e-3
	// A search that is cut short goes on at the next evaluation, if it was the best.
	mostSteps, leastShare = 40, 0.01
	// A step takes at most this share off a noise variance, which would otherwise pass zero.
	mostFall = 0.9
)

// Costs, in a product's flops: of an eigendecomposition for each side³, and of a step's products for each rows × outputs².
const eigenCost, productCost, typicalSteps = 150, 100, 10
