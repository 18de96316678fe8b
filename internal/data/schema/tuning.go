package schema

// Stated limits, far above real use.
const (
	maxInputs       = 1000
	maxOutputs      = 100
	maxTrendColumns = 2000
)

// A value is extreme if it lies this many times the width of the bulk outside it. A robust fit, or a
// row's own error, copes with more, but the parameters' bounds still follow the values' variance.
const (
	extremeOutput     = 100
	extremeDiscounted = 1e6
	extremeInput      = 1e5
	// A row's own error accounts for a distance of up to this many of its sds.
	extremeErrors = 10
)

// strayWindows is how many windows beyond all other rows a lone row must lie to be taken for a mistake.
// A mistyped year is 12 windows of a month.
const strayWindows = 10

// When exact copies of rows are reported.
const (
	// Larger tables are judged by the rows at a sample of their places.
	copySample, mostCopySample = 4096, 1 << 16
	// Where the fit still has noise, copies must be this many, this share of all rows, and this share of the
	// rows that repeat a place. Honest repeats disagree more often, unless the outputs take few values, in
	// which case any two are alike with a chance of mostAlike or more.
	leastCopies                              = 10
	leastCopyShare, copyAgreement, mostAlike = 0.05, 0.9, 0.2
)
