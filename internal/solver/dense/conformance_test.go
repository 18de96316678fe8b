package dense

import (
	"testing"

	"github.com/gpfit/gpfit/internal/solver/solvertest"
)

func TestConformance(t *testing.T) {
	solvertest.Suite{
		Method:    Method,
		Reference: solvertest.Textbook,
		Kernels:   []string{"matern52(length~2)", "rbf(length~3) + matern32(length~1)*linear"},
		Inputs:    2,
		FullNoise: true,
		Problems:  12,
	}.Run(t)
}
