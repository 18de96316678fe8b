// Package space holds the paper's operators L with their adjoints L* (section 2.1), and the
// subspace-valued maps that turn them into finite problems (section 2.2).
//
// A vector of ℝ^(q×m), such as L f or z, is a flat slice: the m rows of the first output, then
// those of the second, and so on.
package space

import (
	"context"

	"github.com/gpfit/gpfit/internal/kernel"
)

// Function is an element of H, as coefficients C in a flat slice, output by output.
// In a kernel space f = Σ_i K(·, Centres_i) C_i, on the integers f = Σ_i C_i δ_(Points_i), and in an
// explicit basis C is W.
type Function struct {
	Centres *kernel.Sites
	Points  []int64
	C       []float64
}

// Operator is L = (L_1 … L_m), from H to ℝ^(q×m).
type Operator interface {
	// Dims returns m and q.
	Dims() (rows, outputs int)
	// Select returns the operator of some of the rows.
	Select(rows []int) Operator
	// Apply returns L f.
	Apply(ctx context.Context, f Function) ([]float64, error)
	// Adjoint returns L* z = Σ_i L_i* z_i, which may share z.
	Adjoint(z []float64) Function
}

// Part returns part o of a flat vector whose parts have n entries.
func Part(v []float64, o, n int) []float64 { return v[o*n : (o+1)*n : (o+1)*n] }

// Gather returns the given rows of each part of a flat vector whose parts have n entries.
func Gather[T any](v []T, n int, rows []int) []T {
	out := make([]T, 0, len(v)/n*len(rows))
	for ; len(v) > 0; v = v[n:] {
		for _, i := range rows {
			out = append(out, v[i])
		}
	}
	return out
}
