package choose

import "github.com/gpfit/gpfit/internal/data/choose/holdout"

// The cells on which models are compared. Each takes a few tenths of a second.
var (
	cubicBudget = holdout.Budget{Learn: 600, Near: 1500, Given: 1000, Panel: 2400}
	// Many inputs have many parameters, and the fit of a large table takes long anyway.
	wideBudget   = holdout.Budget{Learn: 1000, Near: 2000, Given: 1500}
	seriesBudget = holdout.Budget{Learn: 4000, Near: 4000, Given: 6000}
)

// The bounds of the work.
const (
	poolRows               = 200_000 // from which samples and folds are drawn
	poolSlack              = 0.05    // of those, about the edge between the sparse half and the dense one
	leastBudget            = 100     // rows, however many outputs and groups share it
	leastRows              = 10      // fewer cannot tell models apart
	mostCopies             = 0.25    // of the rows, which can be taken for accidents
	mostModels, lastModels = 68, 8
	// Groups are drawn until they have about groupRows.
	groupRows, leastGroups, mostGroups = 2000, 4, 24
	shortSeries                        = 1000 // cells, up to which a series can afford any kernel
	exactCells                         = 8000 // up to which the fit learns with an exact solver
	// The trend that a choice adds has a column for so many rows, and fits in about a gigabyte.
	rowsPerColumn, mostColumns, mostTrendCells = 8, 400, 100_000_000
	mostCovariates                             = 6
	// Up to fewInputs, inputs are searched for periods and may have a parabola. The others bound the parameters.
	fewInputs, mostAdditive, mostRotated = 3, 10, 10
)

// trialBytes is about the most that one fit to a budget's cells takes, with its garbage.
const trialBytes = 64e6

// When one model takes another's place. Skill is a share of the CRPS, and fit is in nats a row.
const (
	// In standard errors. The default is a sound start among the rows, and none at all far from them.
	nearErrors, farErrors, fitErrors = 2.0, 1.0, 2.5
	plainErrors                      = 4.0
	leastSkill, leastFit             = 0.01, 0.01
	mostSkillLost                    = 0.05       // for a better fit, and only within the error
	dearSkill, level                 = 0.04, 0.95 // see price
	// A fit of more than quickCells is priced at workSkill for each doubling of its work, from leastWork times on.
	quickCells, leastWork, workSkill = 2000, 1.5, 0.02
	baseSteps                        = 10 // that learning takes, beside one for each parameter
	varyingFactors                   = 2  // that a varying length costs as much as
	longestStart                     = 5  // spans
	columnNats                       = 2
	mostFitLost                      = 0.1      // for a better CRPS among the rows
	fitWeight                        = 0.02     // enough to settle ties in skill
	wildSDs                          = 6.0      // beyond which an error's log score grows only as its logarithm
	leastNoiseLeft, resolvedFit      = 0.3, 0.1 // a term that leaves less of the noise must gain this much
	mostLost                         = 0.05     // of the rows, which a model may leave without a score
	exact                            = 1e-12    // of a value: narrower bands differ by rounding
)

// Seasons and covariates.
const (
	maxCycles, mostHarmonics = 4, 16
	leastCycles, leastWeeks  = 1.5, 3
	leastMapCycles           = 5 // beside other inputs, fewer are as likely hills, and a period of fewer steps is chance
	// In cycles over the span: the distance at which a peak is a known cycle's, and what rounding its period may cost.
	sameCycle, phaseSlack           = 1.5, 0.05
	crossedHarmonics, bentHarmonics = 4, 2 // of a day, in an interaction, and in one with a curve
	leastSmoothValues, manyRows     = 8, 1000
	// Up to fewCycles, a periodic kernel of this length adds some 25 harmonics, in so many columns. Where it is not learned,
	// their prior variance is shrunkRatio times that of their estimates, which keeps three quarters of the lowest.
	fewCycles, shrunkLength, shrunkColumns, shrunkRatio = 10, 0.1, 100, 3
	mostCrosses                                         = 8   // that are refined
	outlasted                                           = 20  // lengths in a forecast, at which the kernel serves only its first few rows
	leastLogRange                                       = 1.5 // of the largest output to the smallest
	alikeSpans                                          = 10  // of a map's two sides
	halfTurn                                            = 180
)

// Labels, and inputs on a log scale.
const (
	mostTreatments          = 12 // more are a sample of some population, as subjects are
	leastNested             = 2  // inner values for each outer one, and rows for each of those
	mostSuspects            = 3  // columns that get a trial for one purpose
	leastCodes, rowsPerCode = 3, 3
	// See jumps. Below the first, a column is plainly in order. Above the second, its values plainly differ.
	smoothJumps, clearJumps         = 0.2, 2.0
	leastLogValues, leastInputRange = 4, 10
	clearEvidence                   = 3   // in logs, after a nat for each parameter
	leastFilled                     = 0.5 // of the whole numbers in their range, which codes take
	leastEvened                     = 0.1 // of the range, by which a logarithm must bring the median nearer to the middle
)

// Likelihoods.
const (
	smallCount = 2 // as the lowest, makes counts small
	// In log evidence. Only its parameter's nat is asked, as a needless negbin costs little, and a missing one narrows the bands.
	overdispersed    = 1
	muchScatter      = 0.25 // of Poisson's variance at a typical row, which negbin adds
	middlingCount    = 20   // above which negbin is all but the logarithms, and whole numbers are as often rounded amounts
	leastGammaSD     = 0.3  // of a logarithm; the two laws differ by about sd²/12 nats a row, far less than is asked
	leastZeros       = 0.05 // of amounts, for zero to be an event of its own
	widestCount      = 1e6  // beyond which a cell's chance is its density, and would round
	leastImpossible  = 0.1  // of the default's bands, which reach below zero, for a warning
	leastCountedRows = 20   // for that warning
	fewWeakRows      = 200  // below which a richer model needs strongEvidence
	strongEvidence   = 5    // in logs, since a rotation often reaches clearEvidence by luck
)

// Noise.
const (
	noiseStretches, mostNoiseLabels = 5, 8
	curveParameters                 = 3 // what the noise's smooth curve along one input is worth
	unevenChance                    = 0.002
	// Heavy tails are tried if an error is outlierSize sds of the errors' core, whose sd would lower the CRPS by coreSkill.
	outlierSize, coreSkill = 5, 0.02
)

// The warning of a better model.
const (
	leastAdvisedRows, advisedCells, advisedPool = 100, 300, 8000
	mostAdvisedParameters                       = 40 // more could not be learned from those cells, and would take as long as the fit
	advisedErrors                               = 3.0
	leastAdvisedFit, leastAdvisedSkill          = 0.15, 0.05
)
