package statespace

// Fixed by the model format: a saved model's predictions or seeded draws depend on these, and it does
// not store them. They also depend on the tolerance to which package sde cuts a periodic kernel.
const (
	maxStates = 256 // a row costs O(d²), and past this d the other solvers always do better

	panelWidth = 3       // in units of 1/rate; it keeps the relative error of a mean's quadrature below 1e-15
	maxPanels  = 1 << 22 // bounds the work on one interval
	deadAfter  = 45      // e-foldings, after which a term is far below rounding error

	seriesBelow     = 0.1     // |κx²| below which an oscillator's series are exact to rounding, and its closed forms are not
	negligibleNoise = 0x1p-50 // the share of a state's variance below which process noise is rounding error

	// The filter forgets, so a pivot's rounding error is that of a bounded number of terms.
	rowPivotTerms, joinPivotTerms = 1000, 32
)

// Learning.
const (
	firstSample, sampleGrowth = 4096, 12 // rows; each stage costs little beside the next
	sampleSaving              = 3        // a sample of more than a third of the rows would save too little
	firstSaving               = 2        // but for the first, which takes all the starts
	sampleRuns                = 16       // unbroken runs, so that no one stretch of the series speaks for all
	informingRuns             = 17       // prime to sampleRuns, so that in a sample they fall on its runs and between them in proportion
	mostInforming             = 1 << 19  // rows, which give the information to well under a percent
	slopeStep                 = 1e-6     // in θ, for the information alone

	// A season's last harmonics are left out where each is worth less log evidence than this: on a sample, and on all
	// rows if those cost dearOperations, where learning stops at a coarser tolerance still.
	sampleSlack, dearSlack, dearOperations = 0.1, 2e-3, 1e10
)

// Time and memory. These change a result by rounding at most.
const (
	// A query smooths a whole block, so its blocks are shorter. A tape may outgrow tapeBudget only
	// to hold tapeSteps steps, or as many as balance the joins.
	longestBlock, longestQueryBlock = 1024, 256
	longestUntapedBlock             = 4096
	tapeBudget, tapeSteps           = 32 << 20, 16
	joinSteps, joinStepsDivisor     = 25, 12 // the best block has about √(n·(d + 25)/12) rows
	twoCoreWork                     = 1e5    // the n·d² above which a second core pays

	// Two groups are summarised at once if that leaves leastTasks, several for each core, and four if their registers also
	// fit in nearestCache bytes. Their rows are read in windows of about windowBytes, which the next cache holds.
	leastTasks, nearestCache, windowBytes = 8, 48 << 10, 256 << 10

	// Pivots within moderatePivot of one either way can share a log.
	moderatePivot = 1e40

	// Every forgettingSteps, a summary asks whether the filter keeps less than forgottenShare of its start's variance.
	forgettingSteps, forgottenShare = 32, 1e-36

	// Past wideColumns, matrix products take over the Gram matrix, in gramParts partial sums. Blocks are then
	// shorter, so that their columns stay in cache, unless many states make joins dear.
	wideColumns, gramParts              = 12, 4
	longestWideBlock, wideStepsPerState = 128, 8

	// Past uncachedRows, unsorted rows miss the cache on every pass, and a sorted copy repays its memory.
	uncachedRows = 1 << 21

	// A query that repeats leastRun rows or more is answered from a window, which holds windowNumbers where rows are unsorted.
	leastRun, windowNumbers = 1024, 16 << 20

	solveColumns  = 32      // columns solved together, which bounds the tape
	batchQueries  = 1 << 14 // so that queries crowded into one block still use every core
	pointSlots    = 256     // input slots run together, which stay in the first cache
	taskRows      = 4096    // rows or operators in a task at most, which keeps the cores level
	taskOperators = 32      // at least, since neighbouring operators share their smoothed blocks
	taskVariances = 256     // prior variances of operators in a task; each may need quadrature
	cachedShapes  = 64      // programs of each kind that are kept; a search for a kernel makes many
)
