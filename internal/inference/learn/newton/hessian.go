package newton

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// Hessian returns the second derivatives at p, row-major, by forward differences of the gradient. They are zero
// between blocks of the variables, so one of each moves at once. It returns nil if f does not exist that close to p.
func Hessian(f Func, vars []Variable, p *Point, blocks [][]int) ([]float64, error) {
	n := len(vars)
	room := make(arrays.Slab, n*(n+3))
	h, grad, deltas, x := room.Take(n*n), room.Take(n), room.Take(n), room.Take(n)
	blocks = slices.Clone(blocks)
	for k := 0; ; k++ {
		if blocks = slices.DeleteFunc(blocks, func(block []int) bool { return len(block) <= k }); len(blocks) == 0 {
			return h, nil
		}
		copy(x, p.X)
		for _, block := range blocks {
			i := block[k]
			if deltas[i] = difference * vars[i].Step; x[i]+deltas[i] > vars[i].Upper {
				deltas[i] = -deltas[i]
			}
			x[i] += deltas[i]
		}
		value, err := f(x, grad)
		if err != nil || math.IsInf(value, 0) {
			return nil, err
		}
		for _, block := range blocks {
			for _, j := range block {
				i := block[k]
				half := (grad[j] - p.Grad[j]) / deltas[i] / 2
				h[i*n+j] += half
				h[j*n+i] += half
			}
		}
	}
}

// Positive makes a Hessian fit for Point.Curvature: measured in Steps, each eigenvalue becomes its
// magnitude, and at least floor.
func Positive(h []float64, vars []Variable, floor float64) []float64 {
	n := len(vars)
	values, vectors := Eigen(h, vars)
	out := make([]float64, n*n)
	for k, value := range values {
		value = max(math.Abs(value), floor)
		for i, u := range vars {
			for j, v := range vars {
				out[i*n+j] += value * (vectors.At(i, k) * vectors.At(j, k)) / (u.Step * v.Step)
			}
		}
	}
	return out
}

// Eigen returns the eigenvalues and eigenvectors of a Hessian measured in Steps.
func Eigen(h []float64, vars []Variable) ([]float64, *mat.Dense) {
	n := len(vars)
	workPerRow := 34 // what LAPACK asks for, to work in blocks, which it does only on more rows than that
	if n < 32 {
		workPerRow = 3
	}
	room := make(arrays.Slab, n*(n+1+workPerRow))
	scaled, values := room.Take(n*n), room.Take(n)
	for i, u := range vars {
		for j, v := range vars[:i+1] {
			scaled[j*n+i] = h[i*n+j] * u.Step * v.Step
		}
	}
	lapack64.Syev(lapack.EVCompute, blas64.Symmetric{N: n, Stride: n, Uplo: blas.Upper, Data: scaled}, values, room, len(room))
	return values, mat.NewDense(n, n, scaled)
}

// Expect takes a function's own estimate of its curvature, with whatever correction the updates made to the last
// one: where that was UᵀU and this is VᵀV, the curvature B becomes TᵀBT for T = U⁻¹V.
func (p *Point) Expect(expected []float64) {
	n, last, corrected := len(p.X), p.Expected, p.Curvature
	p.Curvature, p.Expected = slices.Clone(expected), expected
	var from, to mat.Cholesky
	if last == nil || corrected == nil || !from.Factorize(mat.NewSymDense(n, last)) || !to.Factorize(mat.NewSymDense(n, expected)) {
		return
	}
	var u, v mat.TriDense
	var t mat.Dense
	from.UTo(&u)
	if to.UTo(&v); t.Solve(&u, &v) == nil {
		mat.NewDense(n, n, p.Curvature).Product(t.T(), mat.NewDense(n, n, corrected), &t)
	}
}
