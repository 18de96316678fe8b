package randvec

// Relative sizes below which a difference is rounding error.
const (
	meanTolerance   = 1e-12 // some thousands of roundings
	sdTolerance     = 1e-7  // a variance that rounds to ε is an sd of √ε
	rootTolerance   = 1e-8  // of a correlation rebuilt from its root; beyond it the matrix is indefinite
	eigenvalueFloor = 1e-14 // of the largest, for each component
	rangeTolerance  = 1e-6  // of a value outside a covariance's range: ten times the root of eigenvalueFloor
)

// smallProduct is the multiplications up to which plain loops are done before a blocked product has packed its operands.
const smallProduct = 1 << 12
