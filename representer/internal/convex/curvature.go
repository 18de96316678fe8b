package convex

import (
	"math"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/simd"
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
	S := Root(arrays.Zeros(rank, len(F)))
	loss := p.Loss.(Smooth)
	p.eachRow(F, func(i int, f, W []float64) {
		clear(W)
		loss.Curvature(p.Y[i], f, W)
		for a := range S {
			eliminate(f, W)
			for o, v := range f {
				S[a][o*n+i] = v
			}
		}
	})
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
	return arrays.Map(S, func(s []float64) []float64 { return space.Gather(s, n, rows) })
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
	v, part := make([]float64, n*q), make([]float64, m)
	for o := range q {
		clear(part)
		for a, s := range S {
			simd.MulAdd(part, space.Part(s, o, m), space.Part(u, a, m))
		}
		for k, i := range rows {
			v[o*n+i] = part[k]
		}
	}
	return v
}
