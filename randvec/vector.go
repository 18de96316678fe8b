package randvec

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/linalg"
)

// Vector is a Gaussian random vector. The zero value has no components.
type Vector struct {
	mean  []float64
	terms []term // no two have the same source
}

// New returns a vector with the given law, independent of every vector made so far.
// The covariance may be singular, but must be positive semidefinite.
func New(mean []float64, cov mat.Symmetric) (Vector, error) {
	n := len(mean)
	mustMatch(n, cov.SymmetricDim())
	if !arith.Finite(floats.Sum(mean) + mat.Sum(cov)) {
		return Vector{}, message.Errorf(message.BadData, "randvec: the mean and covariance must be finite")
	}
	v, root := Constant(mean...), squareRoot(cov)
	rebuilt := mat.NewDense(n, n, nil)
	if root != nil {
		rebuilt = product(root, root.T())
		v.terms = []term{{source: &source{dim: root.RawMatrix().Cols}, loading: root}}
	}
	for i := range n {
		for j := range i + 1 {
			scale := math.Sqrt(cov.At(i, i)) * math.Sqrt(cov.At(j, j))
			if !(math.Abs(rebuilt.At(i, j)-cov.At(i, j)) <= rootTolerance*scale) {
				return Vector{}, message.Errorf("not-positive-definite", "randvec: the covariance is not positive semidefinite, at entry (%d,%d)", i, j)
			}
		}
	}
	return v, nil
}

// Normal returns a scalar with the given law, independent of every vector made so far. The sign of sd is ignored.
func Normal(mean, sd float64) Vector { return Standard(1).Scale(sd).Add(Constant(mean)) }

// Standard returns n independent standard normal components, independent of every other vector.
func Standard(n int) Vector {
	if n == 0 {
		return Vector{}
	}
	return Vector{mean: make([]float64, n), terms: []term{whole(&source{dim: n})}}
}

// Constant returns a vector with no randomness.
func Constant(values ...float64) Vector { return Vector{mean: slices.Clone(values)} }

// Len is the number of components.
func (v Vector) Len() int { return len(v.mean) }

// Mean returns a copy of the mean.
func (v Vector) Mean() []float64 { return slices.Clone(v.mean) }

// String shows each component's mean and sd.
func (v Vector) String() string {
	parts := make([]string, v.Len())
	for i, sd := range v.SD() {
		parts[i] = fmt.Sprintf("%.6g±%.3g", v.mean[i], sd)
	}
	return fmt.Sprint(parts)
}

func mustMatch(a, b int) {
	if a != b {
		panic(fmt.Sprintf("randvec: dimensions %d and %d do not match", a, b))
	}
}

func product(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	_ = linalg.Mul(context.Background(), &c, a, b) // only the context can fail it
	return &c
}

// squareRoot returns F with FFᵀ = cov and as few columns as its rank, or nil if that is zero.
// It factors the correlations, so that a component on a small scale is not taken for rounding error.
func squareRoot(cov mat.Symmetric) *mat.Dense {
	corr, sd := correlations(cov)
	root, _ := linalg.PivotedCholesky(context.Background(), corr) // only the context can fail it
	if root == nil || root.IsEmpty() {
		return nil
	}
	for i, s := range sd {
		floats.Scale(s, root.RawRowView(i))
	}
	return root
}

// correlations splits a covariance into sds and correlations, which are zero for a constant.
func correlations(cov mat.Symmetric) (*mat.SymDense, []float64) {
	n := cov.SymmetricDim()
	corr, sd := mat.NewSymDense(n, nil), make([]float64, n)
	for i := range n {
		sd[i] = math.Sqrt(max(cov.At(i, i), 0))
		for j := range i + 1 {
			if sd[i] > 0 && sd[j] > 0 {
				corr.SetSym(i, j, cov.At(i, j)/sd[i]/sd[j])
			}
		}
	}
	return corr, sd
}
