package vecchia

import (
	"testing"

	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/solvertest"
)

// With every earlier row as a neighbour, the solver is exact, with or without inducing points.
func TestConformance(t *testing.T) {
	suite := solvertest.Suite{
		Method: Method, Reference: solvertest.Textbook, Inputs: 2, Options: solver.Options{Neighbors: 40},
		Kernels: []string{
			"matern52(length~2)", "matern12(rotate=true)", "rq(on=[x0]) * matern32(on=[x1]) + linear",
			"rbf(length~3) + periodic(period~3) * matern32",
		},
		Observed: solvertest.AllOperators, Queried: solvertest.AllOperators, Problems: 5, ThreadRows: 700,
	}
	t.Run("plain", suite.Run)
	suite.Options.Inducing, suite.Problems = 6, 3
	t.Run("full scale", suite.Run)
}
