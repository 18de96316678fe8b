package statespace

import (
	"testing"

	"github.com/gpfit/gpfit/internal/solver/dense"
	"github.com/gpfit/gpfit/internal/solver/solvertest"
)

func TestConformance(t *testing.T) {
	solvertest.Suite{
		Method: Method, Reference: dense.Method, Inputs: 1, Rows: 60, ThreadRows: 700, Problems: 5,
		Observed: 0, Queried: 0,
		Kernels: []string{
			"matern52(length~2)",
			"matern32(length~1) + matern12(length~4)",
			"sho(period~3, q~4) + constant",
			"sho(period~4, q~0.5) * linear + sho(period~2, q~0.1)",
			"cosine(period~3) * matern32(length~5) + linear * linear",
			"matern32(length~3) * matern52(length~2)",
			"periodic(period~3, length~2) * matern12(length~9)",
			"periodic(period~4, length~1.5) + sho(period=2, q=0.5)",
			"powerlaw(min_period=0.5, max_period=10)",
		},
	}.Run(t)
}
