package export

const (
	batchRows     = 1 << 16 // rows converted at once, so that memory does not grow with a chunk
	csvTaskRows   = 1024    // rows that one thread formats at a time: far more work than handing them over
	rowGroupCells = 1 << 21 // a Parquet row group is held in memory until it is full
)
