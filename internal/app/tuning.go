package app

// DefaultLevel is the library's probability that a band holds.
const DefaultLevel = 0.95

// The sizes of the chunks in which a query is answered, so that memory does not grow with its rows.
const (
	// denseChunkRows is small, since the dense solver gains nothing from more rows at once.
	denseChunkRows = 1 << 14
	// The state-space solver may pass over the whole series in each call, so a chunk is at least
	// minSeriesChunkRows, and a long series is passed over only about seriesChunks times.
	minSeriesChunkRows, seriesChunks = 1 << 17, 8
	// maxChunkRows suits the Vecchia solver, which shares work among the nearby rows of one call.
	maxChunkRows = 1 << 20
	// groupsChunkRows leaves each of many groups enough rows to be worth its call.
	groupsChunkRows = 1 << 18
	// limitPerChunkCell keeps such a chunk to a small part of the limit on memory, most of which the models may take.
	limitPerChunkCell = 1 << 12
	// chunkCovariances bounds a chunk with many outputs, down to minChunkRows.
	chunkCovariances, minChunkRows = 1 << 22, 1 << 8
	// learnerChunkCells bounds the rows times the inputs of a learner's chunk, down to minLearnerChunkRows.
	learnerChunkCells, minLearnerChunkRows = 1 << 17, 1 << 6
	// fewRows are read or written sooner than another thread starts to do so.
	fewRows = 64
	// gatheredChunkRows bounds what is held of the columns that totals do not read.
	gatheredChunkRows = 1 << 17
	// wholeRowBytes is about the least that a row takes in a query that is answered in one piece.
	wholeRowBytes = 128
)

// The most items that are shown to people, so that a summary fits a screen and a plot stays legible.
const (
	maxListedRows    = 5 // discounted or surprising
	maxListedInputs  = 3 // along which the coverage is given
	maxListedGroups  = 10
	maxListedWeights = 40
	maxDefaultCurves = 8 // labels for which the default grid has a curve each
)

// querySampleRows show the shape of a query to the choice of a model.
const querySampleRows = 2000
