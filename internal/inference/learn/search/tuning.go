package search

// The bounds of the search, which keep it to seconds.
const (
	maxRounds, maxCandidates = 8, 60
	maxTerms, maxAxes        = 4, 4
	leastGain                = 0.5 // in score: less is within the tolerance of a rough fit
	// Above longSeries cells, one input keeps to the kernels that the state-space solver takes.
	longSeries = 4000
	// A sample of less than one row in sparseSample misses the finest structure.
	sparseSample = 4
	searchShare  = 0.7 // of the time, for progress; learning the winner takes the rest
)

// The starts of a candidate's new part. A reach is as for starts.Scales.Length.
const (
	draws         = 10   // starts that are screened
	maxReach      = 1.2  // a little beyond the span
	longReach     = 0.9  // the least for a level or an envelope
	leastVariance = 1e-4 // as a share of the data's: a new term explains only what is left
)
