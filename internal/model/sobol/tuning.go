package sobol

const (
	// drawPoints are those at which every draw is evaluated, for each factor. They need only give the draws' small
	// departures from their centre, and their error widens the limits: by about a fifth, or with half as many by two fifths.
	// Past fewFactors, half must do.
	drawPoints, fewFactors = 2048, 6
	// The centre takes shifts of a lattice of centrePoints, from leastShifts to mostShifts, until the standard error of every
	// index is below aimedError. That is under the last digit that matters, and what is left of it widens the limits.
	centrePoints, leastShifts, mostShifts, aimedError = 4096, 4, 16, 0.001
	// valuesAtOnce, of inputs and results, take some tens of megabytes.
	valuesAtOnce = 1 << 21
	// flatSpread, of an output's size, is rounding.
	flatSpread = 1e-12
	// tailDraws beyond a limit make it worth reading from the draws. With fewer, it is that of Student's law.
	tailDraws = 4
)
