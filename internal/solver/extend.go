package solver

import (
	"errors"

	"gonum.org/v1/gonum/mat"
)

// ErrOutgrown is an Extender's answer where the rows are better conditioned anew.
var ErrOutgrown = errors.New("the rows have outgrown the solver's choices")

// Resumer is an Extender that can go on from a saved Gram, without a pass over the old rows.
type Resumer interface {
	// Resume gives it what its own Gram would return.
	Resume(gram *mat.SymDense, logDet float64)
}
