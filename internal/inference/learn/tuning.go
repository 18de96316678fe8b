package learn

// Costs and budgets are in the operations of solver.Stage.Cost, never in seconds, so that results
// repeat. Differences of loss are in log evidence, and steps are those of newton.Variable.

// When a descent ends.
const (
	// Below cheapCost the tolerance for each cell is near rounding, so that equivalent data give equal
	// results. Above dearCost it is a few millionths, which no prediction can show.
	cheapCost, dearCost                            = 3e8, 4e9
	cheapTolerance, middleTolerance, dearTolerance = 1e-13, 1e-7, 2e-6
	// Beyond manyParameters, each adds to a thrifty tolerance. The evidence is then a long valley with little to gain.
	manyParameters, toleranceEach = 40, 0.004
	valleyEvaluations             = 24   // must gain that between them, since each step along it is cut short
	leastCells                    = 100  // fewer cells round no less
	roughTolerance                = 0.02 // for a result that is only a start for another
	sampleTolerance               = 0.1  // for each parameter, on half of the rows
	rankingTolerance              = 0.05 // for one that is only compared with other kernels
	reweighTolerance              = 1e-3 // for one whose weights will change again
	// Below hurriedCost a stage converges fully all the same, which leads more surely to the best of several optima.
	hurriedCost = 1.5e9
	// A thrifty fit wants one of log evidence for this much work, about half a second, but forgoes no more than
	// mostForgone. Its last step, which is not evaluated, recovers most of that.
	costPerEvidence, mostForgone = 1e11, 4
	// Evaluations are a base and so many for each parameter, since curvature is learned one direction a step.
	roughEvaluations, roughEach   = 60, 5
	polishEvaluations, polishEach = 150, 15
	rankingEvaluations            = 25 // and one each
	reweighEvaluations            = 30
	// A descent is given up if it would not become a rival in paceWindows more windows at its present pace.
	paceWindow, paceWindows = 8, 3
	// singularLimit failed factorisations show that a descent presses against singularity, and does not merely overshoot.
	singularLimit = 4
)

// How parameters move.
const (
	// The proximal penalty never pulls harder than proximalSlope, and is quadratic within proximalWidth.
	proximalSlope, proximalWidth = 0.15, 2.0
	periodStep                   = 0.3  // cycles over the span: more would skip to the next optimum
	curvatureFloor               = 0.05 // keeps a flat direction of a Hessian from asking for a huge step
	hessianSaves                 = 3    // evaluations of the next stage that a Hessian saves
	plateauCurvature             = 1    // the steepest slope that is added to the information as curvature
	// The slopes of the noise's blocks may have this many entries, each of which costs about so much.
	mostSlopeEntries, slopeEntryCost = 1 << 23, 200
	boundSlack                       = 1e-9 // rounding in a parameter that sits on its bound
)

// Which optima are kept.
const (
	rivalBudget    = 3e10 // what one stage may spend on each further optimum, for each summand and period
	typicalDescent = 10   // evaluations from a good start, beyond one for each parameter
	margin         = 6    // how far an optimum may trail the best, on the rows seen so far, and be carried on
	closeEvidence  = 2    // too little to choose between two models
	tiedEvidence   = 1e-6 // rounding, which is not to choose between optima
	sameBasin      = 0.4  // steps within which two points descend to one optimum
	roughStarts    = 2    // from which a rough fit descends
	maxExchanges   = 10   // all pairs of five summands
	maxPolished    = 3    // polishing is dear, and seldom changes the order
	polishGain     = 1    // what polishing may gain, with polishGainEach for each of the kernel's parameters
	polishGainEach = 0.1
)

// When a stage has misled, by the loss for each cell. A sample's chance error is under a tenth of misledLoss.
const (
	misledLoss, staleLoss = 0.5, 0.01
	mostRestagings        = 3
)

// Jitter, subsamples and robust weights.
const (
	// Jitter runs by factors of ten between these multiples of the prior variance. More would be a noise model.
	leastJitter, mostJitter = 1e-10, 1e-4
	varianceRows            = 2048 // enough for a mean prior variance
	// An exact evidence of sampleCells takes milliseconds. Many outputs still need leastSampleRows.
	sampleCells, leastSampleRows = 720, 100
	sampleRun                    = 3        // adjacent rows, which show a series' fine scales
	robustRounds, settledWeights = 12, 0.02 // a root mean square change of log weights that moves no result
	reweighPasses                = 2        // an outlier makes its neighbours look wrong too, until it has been discounted
	clearOutlierPower            = 4        // of the chance of being one, so that doubtful rows keep their plain weight
	chunkRows                    = 4096     // keeps scratch in cache
	// LeastWeight keeps an outlier's noise finite.
	LeastWeight = 1e-12
)

// Standard errors and warnings.
const (
	errorBudget       = 1e10 // what standard errors may cost unasked
	measuredBudget    = 1e9  // and where the information would serve in their place
	nearOptimum       = 0.1  // steps, within which the information is that of the optimum
	jacobianStep      = 1e-5 // balances rounding against curvature
	leastCurvature    = 1e-3 // of a direction that the data does not determine: an sd of 30 steps
	undeterminedShare = 1e-3 // of a value's squared loadings on such directions, which voids its error
	// A prior variance below these shares of σ², or of the data's variance, shows in no prediction.
	leastOverNoise, leastOverData = 1e-3, 1e-10
	flatSpans                     = 10 // a length of so many spans leaves f all but constant
	// The median of isolationProbes rows says whether rows inform each other, by neighbourCorrelation or more.
	isolationProbes, neighbourCorrelation = 15, 0.3
	leastValues                           = 3    // of an input, to show how the covariance falls along it
	distinctSteps                         = 2    // between periods that are different answers
	ridgeEvidence                         = 1e-3 // optima this level lie on one ridge
)

// The weak priors of the average over θ, as sds of logs. Each is wide enough that a few rows overrule it.
const (
	varianceSD = 2.0 // a smooth f may have a hundred times the variance that its rows show
	// Lengths centre this far from the spacing to the span, in logs.
	lengthReach, lengthSD = 0.6, 1.5
	periodSD              = 3.0 // about the best period, only to keep the posterior proper
	shapeSD               = 1.5
)

// The average over θ.
const (
	// MixtureCells is the number from which the posterior is all but Gaussian, and draws are dear.
	MixtureCells = 300
	// Draws are wasted in more dimensions than mostMixed, and an eigendecomposition is slow past mostAveraged.
	mostMixed, mostAveraged = 60, 300
	// A draw costs about a third of a gradient, so these about double the cost of learning. Past fullDrawCells
	// learning takes few gradients of all rows, and the posterior is nearly Gaussian, so fewer serve.
	drawsPerElement, drawsPower, leastDraws, mostDraws, fullDrawCells = 24, 1.4, 36, 288, 120
	// A handful of rows leaves the posterior near the priors, which are Gaussian, so this many for each element serve.
	drawsPerCell = 2
	// The likelihood enters to this power. So few members cut off the posterior's tails, and whole curves leave
	// their band just where the truth lies in those; at 1, simultaneous bands hold about 90% on 20 rows.
	likelihoodPower = 0.8
	// Each member costs a whole query, and fewer serve as the rows pass fullMemberCells.
	membersPerElement, leastMembers, mostMembers, fullMemberCells = 3, 6, 24, 50
	// A rival this far behind in log evidence has about 1% of the weight.
	rivalEvidence, mostModes = 4.5, 4
	rivalCells               = 8 // with fewer, the priors leave one peak
	// The draws make up for a peak that is found roughly.
	peakTolerance, peakEvaluations = 0.1, 15
	// Along an axis of this sd, in steps, the mean moves by a sixth of its own sd at most, which adds 1% to it.
	tellingSD     = 0.35
	periodLoading = 0.25 // of an axis's squared length, at which it counts as a period's
	longestStep   = 0.5  // along which the mean is nearly linear
)

// boundLoss is the log evidence for each cell that the bound on correlations may cost unsaid. It is that of sds 1% too wide.
const boundLoss = 0.01

// The forecast. A descent takes descentEach evaluations for each of the first parameters, and descentEachMore for
// all, with descentEachCoupled more among many coupled outputs. Each has an overhead, and a step of stepCost times their cube.
const descentEach, descentEachMore, descentEachCoupled, evaluationOverhead, stepCost = 1, 0.25, 0.4, 1e5, 8

// On a later stage it takes carriedDescent, and so many more for each parameter where the stage gives no information, and
// in a sum, for up to mostValleys of them.
const carriedDescent, uninformedEach, valleyEach, mostValleys = 3, 0.5, 1.5, 12

// Learning has outlasted its forecast at overrunShare times that.
const overrunShare = 1.5

// refiningEvaluations of the last stage are what a refinement takes, with its earlier stages.
const refiningEvaluations = 2.5

// The rounds of weights or stand-ins take so many evaluations of the last stage, and so many passes.
const roundsEvaluations, robustPasses, standinPasses = 12, 10, 20

// Learning separably takes so many evaluations, and more for each parameter that it leaves to the optimiser.
const separableEvaluations, separableEach = 15, 5
