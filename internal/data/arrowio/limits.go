package arrowio

const (
	smallestClass = 6       // log₂ of the least buffer: Arrow aligns them to 64 bytes
	largestClass  = 22      // log₂ of the largest buffer that is reused: one of a whole file would only hold memory
	maxMessage    = 1 << 30 // bytes that describe a schema or a record: far beyond any real one
	maxFieldDepth = 64      // of nested types, as in Arrow's own readers
)
