package auto

import (
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/vecchia"
)

// Divisible is the method whose solvers are each a solver.Divider.
func Divisible() solver.Method { return vecchia.Method }
