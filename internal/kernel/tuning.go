package kernel

// These shape a saved model's predictions, and so are fixed by the model format. So are each
// kernel's smoothness and closeness, the constants in its own file, and those that the packages
// beneath this one mark.
const (
	// earthRadius is the mean radius in km.
	earthRadius = 6371.0088
	// Below shortInterval times the kernel's scale, a difference quotient would cancel.
	shortInterval = 0.1
	// mostWidths is the most widths among a block's columns for which sharing rules pays.
	mostWidths = 32
	// stretchMargin is how far past its range, as a share of that, a length goes on varying. With none, it
	// would have to level off within the data.
	stretchMargin = 0.125
	// mostStretched is the most coordinates along which a length varies. It keeps the stretch finite.
	mostStretched = 8
)

// stretchDegrees is the highest degree of a stretch's cosines, by the number of its coordinates. Past
// these, each coordinate has the last degree on its own. All keep the coefficients to about ten.
var stretchDegrees = [...]int{1: 6, 2: 3, 3: 2}

// These limit quadrature over one interval or box. Its nodes multiply with each side of a box, and
// are many where the kernel has a cusp at zero. Lowering one would refuse saved models.
const (
	maxSwings      = 1e5
	maxSides       = 4
	maxCuspedSides = 3
)

// These shape only learning, as do the default starts and bounds of each key, or only speed.
const (
	// maxCorrelation bounds θ, and so keeps 1 − |correlation| above 1e-7.
	maxCorrelation = 8
	// A singular B is put correlationMargin inside that bound, since a low rank is no news to warn of.
	correlationMargin = 1e-3
	// maxRotation bounds U, and with it the ratio of the longest axis to the shortest.
	maxRotation = 100
	// stretchSD scales the prior of a stretch's coefficient of degree one; that of degree j has 1/j of it. A wider
	// prior gains little on chirps, and costs stationary data more.
	stretchSD = 0.14
	// maxStretch bounds a stretch's θ, and so keeps each coefficient within what its key allows.
	maxStretch = 5.9
	// startPivot is the least relative pivot of a started matrix, which keeps its θ finite.
	startPivot = 1e-14
	// batchSize is the most pairs in a batch, chosen so that its scratch stays in the nearest cache.
	batchSize = 512
)
