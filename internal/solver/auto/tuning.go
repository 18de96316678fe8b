package auto

// cubicCells is the most cells' worth of work that a cubic solver is given: under a minute on two cores,
// whether for a dozen inverses or for one factor.
var cubicCells = [...]float64{Learning: 8000, Final: 25000}

const (
	// cubicAllowance is for the part of such a solver's cost that is not the n³.
	cubicAllowance = 1.1
	// cubicDrawCells is the most cells at which prior draws come from a factor of their covariance.
	// It shapes a saved model's seeded draws, so the model format fixes it.
	cubicDrawCells = 3000
	// limitMargin is how much shorter, in logs, a length is tried to see if a solver's limit stopped it.
	limitMargin = 0.1
)
