package basis

// Fixed by the model format: these settle which summands are columns, and so a saved model's predictions.
const (
	// leastShare of a summand's variance keeps a feature. It is about where package sde cuts a periodic kernel.
	leastShare = 1e-14
	// mostColumns, over all summands and outputs, take a few seconds on 20,000 rows.
	mostColumns = 4096
)

// Learning.
const (
	// mostLearnedColumns is about where a row costs as much as in any other solver.
	mostLearnedColumns = 1200
	// sharpLength is a periodic kernel's that learning must have room to reach.
	sharpLength = 0.25
	// sampleShare replaces leastShare on a sample of the rows, whose optimum is only a start. Past sampleCells it falls as
	// their inverse square, since the evidence jumps where a feature is dropped, and a descent would stall at the jump.
	sampleShare, sampleCells = 1e-7, 5000
	// The costs of an evaluation, of an entry of Φ and of an entry of the Gram matrix, in a product's flops.
	fixedOperations, columnOperations, squareOperations = 4e6, 100, 1200
	// neighbourhoodColumns double the cost of an approximate solver, which has each in every neighbourhood.
	neighbourhoodColumns = 20
)

// Time and memory.
const (
	queryNumbers = 1 << 21 // the means of a chunk of queries, over all their columns
	leastChunk   = 1024    // cells, however many columns they have, so that they share the other solver's work
	taskRows     = 1024    // sites whose features one task works out
	refinements  = 8       // rounds of Refine; each gains the digits to which the other solver approximates A₀
	refinedTo    = 1e-9    // a relative residual that ends them
)
