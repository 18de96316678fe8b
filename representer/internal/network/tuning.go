package network

const (
	// The consensus is tightened from the first ε to the last at most, tenfold at a time.
	firstEpsilon, lastEpsilon = 0.1, 1e-9
	looseTolerances           = 100 // loose stages only lead the way, and need not be finished
	interceptVariance         = 10  // c: the intercepts move with z, as if c were added to the kernel
	// Hidden values start where tanh is nearly linear, with noise to tell the units apart.
	startSize, startNoise = 0.4, 0.02
	remembered            = 24   // steps that correct the Gauss-Newton matrix
	leastCurvature        = 1e-3 // along a remembered step, so that the correction stays definite
	// A step is cut to a third, up to tries times, until it gains this share of what its slope promises.
	tries, armijo = 12, 0.01
	dampingDecay  = 0.7 // after a full step; slower than its growth, so that it does not oscillate
)
