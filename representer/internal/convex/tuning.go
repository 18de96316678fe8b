package convex

// All solvers.
const (
	// roundoff is the share of the gradient at f = 0 that is added to the scale of the optimality
	// conditions, so that an exact fit, whose gradient is all rounding, can meet them.
	roundoff               = 1e-8
	armijo, leastStep      = 1e-4, 1e-18 // the usual sufficient decrease, and a step that moves nothing
	lossRounding           = 1e-10       // relative: a full step may raise J by this, and the gradient then judges it
	refinements            = 3           // passes that solve again for what rounding has left
	firstDamping           = 1e-14       // of the diagonal for each row: the rounding of Cholesky's method
	lossDifference         = 1e-8        // relative, for the curvature of a Func: the root of the precision
	leastCurvature         = 1e-3        // of a Func, relative to its slope
	chunkRows, hessianRows = 4096, 512   // at a time, to stay in cache
)

// Coordinates.
const (
	nearlyActive  = 0.7 // of the threshold: a zero weight with such a gradient stays in the working set
	leastEntering = 64  // weights that may enter at once; more if the support is larger
	// A working set is solved to the tolerance over innerDivisor, or while it changes to the residual over looseDivisor.
	innerDivisor, looseDivisor   = 10, 100
	maxRounds, maxFaces          = 20, 16 // for one quadratic; the outer loop takes up what is left
	leastSweeps, weightsPerSweep = 5, 200 // sweeps cost about as much as the factorisation after them
	leastProjectedStep           = 0.01   // shorter ones drop no more weights than the first to reach zero
)

// Newton's method on z.
const (
	leastProducts   = 30 // about the fewest products with G that give a useful step
	productSlowdown = 15 // a product is bound by memory, and this many times slower than Cholesky
	// Cheap steps end at this relative gain in J, or for a rough fit at this share of its tolerance.
	cheapGain, roughGain = 1e-7, 0.03
	// Nash's test ends conjugate gradients, after leastIterations, once one gains this share of the mean.
	leastIterations, truncation = 5, 0.05
	interceptWeight             = 100 // makes c large beside G, so that the step in b is hardly damped
	// An inner solve leaves an error of forcing in the step, and at most leftSquares of its squared residual.
	forcing, leftSquares = 0.02, 1e-4
)

// Support vector machines.
const (
	maxWorkingSet              = 3072    // bounds the part of the kernel matrix that is held at once
	violators                  = 256     // rows that enter the working set from each side of the margin
	gapDivisor                 = 20      // a working set is solved to the whole gap over this, since it will change
	firstStage, stageTolerance = 10, 0.1 // C·Σφ² at which a round is still cheap, and the rough gap of a stage
	batches, extraSteps        = 50, 100 // each batch has a step for every row and a few more
	flat                       = 1e-12   // stands in for a curvature of zero, such as that between two equal rows
	faceDamping                = 1e-10   // of the diagonal, since free rows may be all but equal
)
