package space

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/linalg"
)

// Basis is an explicit basis (Example 4). Phi[j] has L_i φ_j for each of the N rows.
//
// Ordinarily each of the Q outputs has weights of its own: L_i W = Wᵀφ(x_i), and L_i* z = φ(x_i)zᵀ.
// If Shared, each feature is itself a vector of Q outputs with one weight, as in section 4.3, and
// Phi[j] is a flat vector of ℝ^(Q×N).
type Basis struct {
	Phi    [][]float64
	N, Q   int
	Shared bool
}

// Dims implements Operator.
func (l *Basis) Dims() (rows, outputs int) { return l.N, l.Q }

// Weights is the dimension of H.
func (l *Basis) Weights() int {
	if l.Shared {
		return len(l.Phi)
	}
	return len(l.Phi) * l.Q
}

// Column returns L e_k, which is zero but for the values that start at entry at.
func (l *Basis) Column(k int) (at int, values []float64) {
	return k / len(l.Phi) * l.N, l.Phi[k%len(l.Phi)]
}

// Select implements Operator.
func (l *Basis) Select(rows []int) Operator {
	gather := func(phi []float64) []float64 { return Gather(phi, l.N, rows) }
	return &Basis{arrays.Map(l.Phi, gather), len(rows), l.Q, l.Shared}
}

// Apply implements Operator.
func (l *Basis) Apply(_ context.Context, f Function) ([]float64, error) {
	out := make([]float64, l.N*l.Q)
	for k, w := range f.C {
		if w != 0 {
			at, values := l.Column(k)
			simd.Axpy(out[at:at+len(values)], w, values)
		}
	}
	return out, nil
}

// Adjoint implements Operator.
func (l *Basis) Adjoint(z []float64) Function {
	W := make([]float64, l.Weights())
	// One pass over memory is too short to need cancelling, and its tasks cannot fail.
	_ = parallel.Chunks(context.Background(), len(W), 1+adjointTask/l.N, func(_, lo, hi int) error {
		for k := lo; k < hi; k++ {
			at, values := l.Column(k)
			W[k] = simd.Dot(values, z[at:at+len(values)])
		}
		return nil
	})
	return Function{C: W}
}

// Separable implements Spanner.
func (l *Basis) Separable() bool { return !l.Shared }

// Span implements Spanner, for a basis that is not Shared.
func (l *Basis) Span(ctx context.Context) (Gram, error) {
	K := mat.NewDense(l.N, l.N, nil)
	if len(l.Phi) == 0 {
		return Gram{{B: []float64{1}, K: K}}, nil
	}
	features := mat.NewDense(len(l.Phi), l.N, slices.Concat(l.Phi...))
	return Gram{{B: []float64{1}, K: K}}, linalg.Mul(ctx, K, features.T(), features)
}

// WithOutputs implements Spanner.
func (l *Basis) WithOutputs(q int) Spanner { return &Basis{Phi: l.Phi, N: l.N, Q: q} }

// Bytes implements Spanner.
func (l *Basis) Bytes() (span, factor float64) {
	n := float64(l.N)
	span = 8*n*n + 24*n*float64(len(l.Phi))
	return span, span + 4*n*n
}

// Factor implements Spanner.
func (l *Basis) Factor(ctx context.Context, shift float64) (Inverse, error) {
	gram, err := l.Span(ctx)
	if err != nil {
		return nil, err
	}
	K := gram[0].K.RawMatrix().Data
	for i := range l.N {
		K[i*l.N+i] += shift
	}
	return linalg.NewCholesky(ctx, mat.NewSymDense(l.N, K))
}
