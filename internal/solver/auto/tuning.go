package auto

// What a cubic solver is given, in cells' worth of work.
var (
	// cubicCells is the most: under a minute on two cores, whether for a few inverses or for one factor.
	cubicCells = [...]float64{Learning: 8000, Final: 25000}
	// Up to cheapCells it takes about as long as an approximation, which is not tried.
	cheapCells = [...]float64{Learning: 1200, Final: 3200}
)

// What a structured solver is given: so many cells' worth of cubic work, and so many operations for each cell.
// That is some tens of times an approximation's cost, since neighbours serve grouped rows poorly.
var (
	structuredCells   = [...]float64{Learning: 3500, Final: 8000}
	structuredPerCell = [...]float64{Learning: 3e6, Final: 2e7}
)

// When an approximation serves.
const (
	// fewDimensions is the most in which near rows screen the others well. In more, it seldom serves on few rows.
	// Nor does it for derivatives and intervals, whose covariances are so dear that its first stage outweighs a factor.
	fewDimensions = 4
	// A query solves once for each coupled output, so up to queryOutputs of them divide the work that is cheap.
	queryOutputs = 3
	// It must be leastSaving times cheaper, as it takes more steps and is measured too.
	leastSaving = 3
	// Up to polishedCells an exact step or two after it take a moment, and need no reason.
	polishedCells = 2000
	// Errors of the mean are in posterior sds. finalError widens a band by a third of a percent. Past dearCells,
	// where a factor takes seconds, the error that is borne grows as the root of the cost, up to mostError.
	finalError, dearCells, mostError = 0.08, 10000, 0.3
	// Past mapDimensions, halving an error takes many times the work. solidError adds 1% to that of f.
	mapDimensions, solidError = 2, 0.14
	// Past widenedCells, twice the neighbours cost less than the exact solver. They cut an error by widenedGain at most.
	widenedCells, widenedGain = 6000, 4
	// sdWeight puts an error of the sd on that scale. One of 2.7% moves a band's coverage by 0.6%.
	sdWeight = 3
	// With many inputs each query factors 512 rows of its own, which costs as much as a solve with manyInputCells.
	manyInputCells = 6000
	// There each row's neighbours lie apart, and inducing points take as long as a factor of this many cells for each.
	cellsPerInducing = 24
	// Below learningError the parameters are within about their own standard errors of the exact optimum.
	learningError = 0.2
)

// When an approximation's means are corrected.
const (
	// correctingPairs of cells take half as long as a fit of the most rows that they serve for, so that fewer rows never
	// take much longer. Fewer than fewestSteps may gain nothing, and more than mostSteps take longer than a factor.
	correctingPairs, fewestSteps, mostSteps = 2.4e9, 4, 30
	// correctedError, in sds, is where the steps end early.
	correctedError = 0.05
	// Up to correctedCells a factor takes hardly longer. The sds stay too wide, and past mostCorrectedSD one is worth its time.
	correctedCells, mostCorrectedSD = 8000, 0.3
)

const (
	// cubicAllowance is for the part of such a solver's cost that is not the n³.
	cubicAllowance = 1.1
	// Below trivialCost, asking the other solvers for their costs would take longer than any could save.
	trivialCost = 2.6e5
	// cubicDrawCells is the most cells at which prior draws come from a factor of their covariance.
	// It shapes a saved model's seeded draws, so the model format fixes it.
	cubicDrawCells = 3000
	// limitMargin is how much shorter, in logs, a length is tried to see if a solver's limit stopped it.
	limitMargin = 0.1
)
