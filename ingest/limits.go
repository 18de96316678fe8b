package ingest

const (
	maxLevels       = 1 << 16  // of a Parquet file's categories, past which the unused levels of further row groups are not gathered
	batchRows       = 1 << 15  // rows decoded at once: a column of them stays in the second-level cache
	inTurnCells     = 1 << 12  // are decoded sooner than a thread starts
	maxClaimedRows  = 1 << 20  // for which a chunk makes room on the word of its file
	csvBlockBytes   = 1 << 19  // text split into cells at once, while the block before it is parsed
	sampleLines     = 2048     // lines of a file that nearly always show how to read the rest, and save a pass
	headerBytes     = 1 << 20  // the header is looked for within this much text,
	headerLines     = 1000     // and this many lines, so that a file with none is refused quickly
	titleLines      = 20       // where no line has the wanted columns, the widest of these is taken for the header
	bodyLines       = 100      // of those, enough to tell the separator of a file with no header
	maxUnitRows     = 4        // below a header: loggers write two, and more are likely rows with no values yet
	textBufferBytes = 1 << 16  // few enough reads that their cost does not show
	plainRunBytes   = 4096     // lines copied at once to be split: little is wasted if the next is unusual
	maxRowBytes     = 16 << 20 // an unclosed quote would stretch a row to the end of the file
	maxListLength   = 1 << 16  // each value of a list becomes a column
	listedNames     = 60       // columns named in a message: about a screenful
	labelBytes      = 80       // the memory of a short label, with its entries in a slice and a map

	// The columns that KeepOthers adds go into every model file, so they must stay small.
	maxOtherCells  = 2_000_000
	maxOtherLabels = 1 << 14
)
