package covariance

import (
	"fmt"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
)

// Definition is a kernel of your own. It must be symmetric and positive semidefinite. It gets
// "variance", "cov" and "on" as every kernel does, and can be part of sums and products.
// Derivatives and interval means along its inputs are refused.
//
// Both functions work on a block of points, which come in columns: a[d][i] is coordinate d of
// point i, for the inputs that the kernel is on. Entry i·len(b[0])+j of k and w belongs to point i
// of a and point j of b. values[p] holds Parameters[p]: a number for each coordinate if it is a
// length or a period, and otherwise one. The functions are called from many goroutines at once.
// They must not keep their arguments, and may write only to the first.
type Definition struct {
	Parameters []Parameter
	// Stationary promises that k depends on a − b alone. The points may then come shifted, which
	// keeps the precision of large coordinates.
	Stationary bool
	// Block sets every entry of k.
	Block func(k []float64, a, b, values [][]float64)
	// Gradient adds Σ w·∂k/∂values[p][d] to grad[p][d]. It may be nil if there are no parameters.
	// A fit holds it against differences of Block, and warns with the code wrong-gradient.
	Gradient func(grad [][]float64, w []float64, a, b, values [][]float64)
}

// Parameter is a positive parameter of a Definition.
type Parameter struct{ inner kernel.Parameter }

// LengthParameter is a distance along each input, with its start and bounds taken from the data.
func LengthParameter(name string) Parameter {
	return Parameter{kernel.Parameter{Name: name, Role: kernel.Length}}
}

// PeriodParameter is a period along each input, with its start and bounds taken from the data.
func PeriodParameter(name string) Parameter {
	return Parameter{kernel.Parameter{Name: name, Role: kernel.Period}}
}

// ShapeParameter is one unitless number, with its default bounds and start.
func ShapeParameter(name string, lower, upper, start float64) Parameter {
	return Parameter{kernel.Parameter{Name: name, Role: kernel.Shape, Start: start, Lower: lower, Upper: upper}}
}

// Register adds a kernel to the text form and to Named. Call it from an init function: a saved
// model finds the kernel by this name, so the program that loads it must register it too.
//
// Names are a lower-case letter followed by lower-case letters, digits or underscores. Register
// panics if a name is malformed or taken, or the definition is incomplete.
func Register(name string, def Definition) {
	inner := kernel.Definition{Stationary: def.Stationary, Block: def.Block, Gradient: def.Gradient}
	inner.Parameters = arrays.Map(def.Parameters, func(p Parameter) kernel.Parameter { return p.inner })
	if err := kernel.Register(name, inner); err != nil {
		panic(fmt.Sprintf("covariance: cannot register kernel %q: %v", name, err))
	}
}
