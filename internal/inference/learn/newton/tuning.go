package newton

// The trust region. Lengths are in Steps, and a ratio is the gain over the expected gain.
const (
	maxRadius               = 6         // e⁶ in a variance or length: no quadratic model holds further
	maxRejections           = 7         // in a row, which leave a region too small to matter
	poorRatio, goodRatio    = 0.15, 0.6 // below one the region shrinks, and above the other it may double
	poorShrink              = 0.7
	leastShrink, mostShrink = 0.5, 0.15 // safeguards on the parabola after a rejected step
	wildRatio               = -20       // a step that went this wrong says nothing of the curvature here
	// Convergence is trusted after a step that gained under trustedGain tolerances. A ratio near two
	// means that the slope did not change: the curvature is far too high.
	trustedGain, trustedRatio = 30, 1.9
	mostRepeated              = 0.9 // of a step by the next, so that a tolerance tightens ten times at most
	// rounding is a change of value that may be rounding error alone. A descent ends after maxStagnant
	// steps that expect no more, unless the expected gain keeps halving or doubling.
	rounding, maxStagnant = 1e-6, 5
)

// The curvature.
const (
	difference  = 1e-4 // for a Hessian, in Steps: well above the rounding of a gradient
	leastSlope  = 1e-3 // keeps the first guess definite at a stationary point
	sharedGuess = 0.2  // of the steepest slope, in each variable's guess, so that flat ones move little
	// One update scales a guess down to firstScale at most, and what has been learned to laterScale.
	firstScale, laterScale = 0.1, 0.6
	damping                = 0.2 // Powell's value
)

// A variable is on a plateau after plateauSteps steps of at least plateauMove down a slope that is
// under plateauSlope and falling. A failed trial of its bound is not repeated for plateauPause steps.
const plateauSteps, plateauMove, plateauSlope, plateauPause = 3, 0.1, 0.3, 8

// A step past informedLength that expects more than informedGain asks for the curvature anew. Shorter ones correct it by
// their change of slope, as real data may have twice the curvature that is expected. One past longestLeap is not taken on trust.
const informedGain, informedLength, longestLeap = 0.3, 0.5, 0.7

// Past manyVariables a factorisation for each bound that is met would outweigh the function, so a step is cut back
// onto the box, halving down to leastProjected.
const manyVariables, leastProjected = 40, 0.01
