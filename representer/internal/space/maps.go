package space

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/linalg"
)

// Map is a subspace-valued map S. By Theorem 28, if the penalty is orthomonotone for S then a
// minimiser lies in S(A), where A = {L* z} is all that the rows can see of H.
type Map int

const (
	// Real is S_ℝ, which leaves A as it is. Spanner.Span gives the problem in z.
	Real Map = iota
	// Proj is S_proj, the span of each basis vector on which some element of A is not zero.
	// The Project methods list those vectors.
	Proj
)

// Spanner is an operator for which S_ℝ reduces the problem: with f = L* z, the predictions are
// L f = G z and the norm is ‖f‖² = zᵀG z, whatever the dimension of H.
type Spanner interface {
	Operator
	// Span returns G = L L*.
	Span(ctx context.Context) (Gram, error)
	// Separable reports whether G is one matrix K that acts on each output alone.
	Separable() bool
	// WithOutputs returns a separable operator for another number of outputs.
	WithOutputs(q int) Spanner
	// Factor factors K + shift·I for a separable operator, in less memory than Span takes.
	Factor(ctx context.Context, shift float64) (Inverse, error)
	// Bytes returns the memory that Span and Factor take.
	Bytes() (span, factor float64)
}

// Inverse is a factored matrix A.
type Inverse interface {
	// SolveVecTo sets dst = A⁻¹b.
	SolveVecTo(dst, b []float64)
}

// Gram is G = Σ_c B_c ⊗ K_c.
type Gram []Term

// Term is B ⊗ K. A B of one entry is that multiple of I.
type Term struct {
	B []float64
	K *mat.Dense
}

// Mul returns G z.
func (g Gram) Mul(ctx context.Context, z []float64) ([]float64, error) {
	n, _ := g[0].K.Dims()
	q := len(z) / n
	out := make([]float64, len(z))
	for _, term := range g {
		Bz := mix(term.B, z, q)
		err := parallel.Chunks(ctx, n, 1+productTask/n, func(_, lo, hi int) error {
			for i := lo; i < hi; i++ {
				for o := range q {
					out[o*n+i] += simd.Dot(term.K.RawRowView(i), Part(Bz, o, n))
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

// Project returns the basis of S_proj(A): the features that are not zero in some row.
// kept has, for each of its weights, the index of that weight in H.
func (l *Basis) Project() (reduced *Basis, kept []int) {
	reduced = &Basis{N: l.N, Q: l.Q, Shared: l.Shared}
	for k := range l.Weights() {
		if _, phi := l.Column(k); slices.ContainsFunc(phi, func(v float64) bool { return v != 0 }) {
			kept = append(kept, k)
			if k < len(l.Phi) {
				reduced.Phi = append(reduced.Phi, phi)
			}
		}
	}
	return reduced, kept
}

// Project returns the points x whose δ_x span S_proj(A): those observed, in ascending order.
func (l *Integers) Project() []int64 { return slices.Compact(slices.Sorted(slices.Values(l.X))) }

// Triangle is a Cholesky factor that is filled in place, and whose memory can be used again.
// Its zero value is ready.
type Triangle struct{ lower packed.Lower }

// Factor factors the n×n matrix whose blocks fill writes. worker is below parallel.Workers(n).
func (t *Triangle) Factor(ctx context.Context, n int, fill func(worker int, b packed.Block)) error {
	t.lower.Reset(n)
	err := solver.Factor(ctx, &t.lower, solver.PivotFloor(n), fill)
	if errors.Is(err, solver.ErrSingular) {
		return linalg.ErrNotPositiveDefinite
	}
	return err
}

// SolveVecTo implements Inverse.
func (t *Triangle) SolveVecTo(dst, b []float64) {
	copy(dst, b)
	_ = t.lower.Solve(context.Background(), packed.BothSteps, [][]float64{dst}) // only a context can fail it
}
