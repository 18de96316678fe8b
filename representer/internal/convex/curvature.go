package convex

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/parallel"
	"github.com/gpfit/gpfit/internal/simd"
	"github.com/gpfit/gpfit/linalg"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// Root is a block-diagonal matrix S, with a q×rank block for each row of the data.
// Root[a] is a flat vector of ℝ^(q×m) that holds column a of every block.
type Root [][]float64

// Curvature returns S with S Sᵀ = W, the curvature of the loss at the predictions F.
// Directions of negative curvature are left out.
func (p Problem) Curvature(F []float64) Root {
	n := len(p.Y)
	q := len(F) / n
	rank := q
	if _, ok := p.Loss.(Logistic); ok {
		rank = max(1, q-1) // adding a constant to f changes no probability
	}
	S := make(Root, rank)
	for a := range S {
		S[a] = make([]float64, len(F))
	}
	loss := p.Loss.(Smooth)
	f, W := make([]float64, q), make([]float64, q*q)
	for i, y := range p.Y {
		for o := range f {
			f[o] = F[o*n+i]
		}
		clear(W)
		loss.Curvature(y, f, W)
		for a := range S {
			eliminate(f, W)
			for o, v := range f {
				S[a][o*n+i] = v
			}
		}
	}
	return S
}

// eliminate is a step of Cholesky's method on the largest diagonal entry: it sets the column s,
// and takes s sᵀ from W. Entries are clipped to what a semidefinite W could have.
func eliminate(s, W []float64) {
	q, pivot := len(s), 0
	for o := range q {
		if W[o*q+o] > W[pivot*q+pivot] {
			pivot = o
		}
	}
	clear(s)
	if !(W[pivot*q+pivot] > 0) {
		return
	}
	root := math.Sqrt(W[pivot*q+pivot])
	for o := range q {
		bound := math.Sqrt(max(0, W[o*q+o]))
		s[o] = min(bound, max(-bound, W[pivot*q+o]/root))
	}
	for a := range q {
		for b := range q {
			W[a*q+b] -= s[a] * s[b]
		}
	}
}

// Traces returns tr(S_i S_iᵀ) for each of the n rows.
func (S Root) Traces(n int) []float64 {
	traces := make([]float64, n)
	for _, s := range S {
		for o := range len(s) / n {
			simd.MulAdd(traces, space.Part(s, o, n), space.Part(s, o, n))
		}
	}
	return traces
}

// Select returns the blocks of some of the n rows.
func (S Root) Select(n int, rows []int) Root {
	out := make(Root, len(S))
	for a, s := range S {
		out[a] = space.Gather(s, n, rows)
	}
	return out
}

// Reduce returns Sᵀv, where S has the blocks of the given rows, and v has all n.
func (S Root) Reduce(v []float64, n int, rows []int) []float64 {
	m := len(rows)
	v = space.Gather(v, n, rows)
	u := make([]float64, len(S)*m)
	for a, s := range S {
		for o := range len(s) / m {
			simd.MulAdd(space.Part(u, a, m), space.Part(s, o, m), space.Part(v, o, m))
		}
	}
	return u
}

// Expand returns S u. It is the transpose of Reduce.
func (S Root) Expand(u []float64, n int, rows []int) []float64 {
	m := len(rows)
	q := len(S[0]) / m
	v := make([]float64, n*q)
	for a, s := range S {
		for o := range q {
			for k, i := range rows {
				v[o*n+i] += s[o*m+k] * u[a*m+k]
			}
		}
	}
	return v
}

// Sandwich is the matrix Sᵀ(B ⊗ (K + Offset·hhᵀ + Nugget·I))S. A nil K or H is zero.
type Sandwich struct {
	space.Term
	S              Root
	H              []float64
	Offset, Nugget float64
}

// FactorSandwiches factors shift·I plus the sum of the terms, whose S has the blocks of the given rows.
func FactorSandwiches(ctx context.Context, shift float64, rows []int, terms []Sandwich) (*linalg.Cholesky, error) {
	m, rank := len(rows), len(terms[0].S)
	size := m * rank
	upper := make([]float64, size*size)
	err := parallel.Chunks(ctx, m, 64, func(_, lo, hi int) error {
		kernel, weights := make([]float64, m), make([]float64, m)
		for i := lo; i < hi; i++ {
			for _, term := range terms {
				term.row(kernel, rows, i)
				for a := range rank {
					for b := a; b < rank; b++ {
						term.weights(weights, a, b, i)
						simd.MulAdd(space.Part(upper[(a*m+i)*size:], b, m), weights, kernel)
					}
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := range size {
		upper[i*size+i] += shift
	}
	factor, err := linalg.NewCholesky(ctx, symmetric(upper, size))
	return factor, Singular(err)
}

// row sets dst to the scalar matrix between rows[i] and each of the rows.
func (t Sandwich) row(dst []float64, rows []int, i int) {
	clear(dst)
	if t.K != nil {
		K := t.K.RawRowView(rows[i])
		for k, j := range rows {
			dst[k] = K[j]
		}
	}
	if t.H != nil {
		scale := t.Offset * t.H[rows[i]]
		for k, j := range rows {
			dst[k] += scale * t.H[j]
		}
	}
	dst[i] += t.Nugget
}

// weights sets dst[j] to entry (a, b) of S_iᵀ B S_j.
func (t Sandwich) weights(dst []float64, a, b, i int) {
	m := len(dst)
	q := len(t.S[a]) / m
	clear(dst)
	for o := range q {
		left := t.B[0] * t.S[a][o*m+i]
		if len(t.B) > 1 {
			left = 0
			for p := range q {
				left += t.S[a][p*m+i] * t.B[p*q+o]
			}
		}
		simd.Axpy(dst, left, space.Part(t.S[b], o, m))
	}
}

// SandwichBytes is the memory that FactorSandwiches takes for a matrix of that size.
func SandwichBytes(size int) float64 { return 12 * float64(size) * float64(size) }

func symmetric(upper []float64, size int) mat.Symmetric { return mat.NewSymDense(size, upper) }
