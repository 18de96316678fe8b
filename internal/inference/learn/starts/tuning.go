package starts

// How many starts there are, and how they spread.
const (
	maxComplexity = 5    // bounds the work on long sums
	peakCount     = 6    // of the periodogram, tried for a period: aliases and harmonics may outrank the true one
	maxReach      = 1.1  // lets a length start a little beyond the span, as a trend's does
	maxRoughness  = 1.5  // from equal variances to a steeper spectrum than a random walk's
	mostNoise     = 0.5  // the largest drawn share of noise in the variance,
	noiseRange    = 1e-3 // and the smallest as a multiple of that
	narrowBounds  = 4    // a ratio of a period's bounds that only a user would set
	priorWidth    = 3    // sds of a user's prior, within which starts are tried
	spareGroups   = 2    // beyond one for each unit of complexity, or for each peak
	// A start costs one evaluation and a descent tens, so a group screens several, and more for each unit of complexity.
	leastDraws, drawsEach = 4, 2
)

// A single factor starts long, middling and short, each with much noise and with little: its optima
// differ in how much they take for noise.
var (
	plainReaches = [][]float64{{0.95, 0.75}, {0.5}, {0.25, 0.05}}
	plainNoise   = []float64{0.4, 0.02}
)

// The periodogram.
const (
	oversampling   = 5       // frequencies for each 1/span
	maxGrid        = 1 << 21 // bounds time and memory, and thereby the cycles in the span
	surroundings   = 15      // half-width of the median's window, in units of 1/span
	sidelobeWidth  = 2       // in units of 1/span
	leastSineShare = 0.05    // of the rows: near the Nyquist frequency the sine vanishes, and would divide by zero
	maxUnevenRows  = 5000    // longer series are taken for a grid, which spares a sort and a finer periodogram
	gridSlack      = 0.15    // of the spacing: the jitter of a clock that still aliases
	unevenShare    = 0.25    // of the gaps off the grid, which breaks the aliasing
)

// Seasons.
const (
	maxSeasons     = 3   // each adds several kernels to every round of a search
	seasonPeaks    = 4   // for each input and output
	leastCycles    = 2.5 // fewer look like a smooth curve
	contrastMargin = 4   // above what the highest peak of pure noise reaches
	// A periodic kernel takes up this many harmonics, and finds its way from this many 1/span off.
	maxHarmonic, captureWidth = 4, 3
)
