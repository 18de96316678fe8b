package dense

import (
	"testing"

	"github.com/gpfit/gpfit/internal/solver/solvertest"
)

func TestConformance(t *testing.T) {
	solvertest.Suite{
		Method:     Method,
		Reference:  solvertest.Textbook,
		Kernels:    []string{"matern52(length~2)", "rbf(length~3) + matern32(length~1)*linear"},
		Inputs:     2,
		FullNoise:  true,
		Problems:   12,
		ThreadRows: 330,
	}.Run(t)
}

// Means over boxes need quadrature, so operators get one input.
func TestConformanceWithOperators(t *testing.T) {
	solvertest.Suite{
		Method:     Method,
		Reference:  solvertest.Textbook,
		Kernels:    []string{"matern52(length~2) + rbf(length~3)"},
		Inputs:     1,
		Observed:   solvertest.AllOperators,
		Queried:    solvertest.AllOperators,
		FullNoise:  true,
		Problems:   10,
		ThreadRows: 60,
	}.Run(t)
}
