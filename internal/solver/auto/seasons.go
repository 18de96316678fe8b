package auto

import (
	"context"
	"math/rand/v2"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/basis"
	"github.com/gpfit/gpfit/internal/solver/statespace"
	"github.com/gpfit/gpfit/internal/solver/toeplitz"
	"github.com/gpfit/gpfit/internal/solver/vecchia"
)

// These take seasons as columns, and leave the rest of the kernel to another solver.
var (
	exactBasis   = basis.Method("basis", statespace.AlongOne)
	vecchiaBasis = basis.Method("basis-vecchia", vecchia.Mixing)
)

func isBasis(method solver.Method) bool {
	return method.Name == exactBasis.Name || method.Name == vecchiaBasis.Name
}

// Simulator returns what draws from the prior for a model that this method solved. Only a basis or
// structured solver's own models draw by it, since the seeded draws of other saved models must not change.
func Simulator(method solver.Method) func(context.Context, *kernel.Model, *kernel.Sites, int, *rand.Rand) ([][]float64, error) {
	return func(ctx context.Context, m *kernel.Model, at *kernel.Sites, draws int, rng *rand.Rand) ([][]float64, error) {
		if method.Structured && method.Check(&solver.Data{Sites: at, Q: m.Q()}, m) == nil {
			return method.Simulate(ctx, m, at, draws, rng)
		}
		for _, own := range []solver.Method{exactBasis, vecchiaBasis} {
			if isBasis(method) && (own.Exact || at.Len()*m.Q() > cubicDrawCells) && own.Check(&solver.Data{Sites: at, Q: m.Q()}, m) == nil {
				return own.Simulate(ctx, m, at, draws, rng)
			}
		}
		return Simulate(ctx, m, at, draws, rng)
	}
}

// onEvenRows returns the method with Toeplitz stages in place of its own, where those suit the problem better.
func (c *Chooser) onEvenRows(method solver.Method, m *kernel.Model, shape solver.Shape) solver.Method {
	if c.Name != Any || c.Correlated || c.Uneven || !shape.Diagonal {
		return method
	}
	if operations, err := c.Cost(method, m, shape, Learning); err != nil || !toeplitz.Suits(c.Data, m, method, operations) {
		return method
	}
	return toeplitz.Method(method)
}
