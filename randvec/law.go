package randvec

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/base/message"
)

// ErrImpossible reports conditioning on a value that the vector cannot take.
var ErrImpossible = message.Errorf("impossible-value", "randvec: the observed vector cannot take that value")

// Given returns v conditioned on observed = value: the vector v + Cov(v,o)·Cov(o)⁺·(value − o).
// Vectors conditioned on the same event keep their joint law.
func (v Vector) Given(observed Vector, value []float64) (Vector, error) {
	innovation := Constant(value...).Sub(observed)
	if observed.Len() == 0 || v.Len() == 0 {
		return v, nil
	}
	cov := observed.Cov()
	inverse := pseudoInverse(cov)
	// A possible innovation lies in the range of the covariance, so projecting leaves it alone.
	projected := Constant(innovation.mean...).Map(product(cov, inverse))
	for i, s := range innovation.mean {
		tolerance := rangeTolerance*(math.Sqrt(cov.At(i, i))+math.Abs(s)) + meanTolerance*math.Abs(value[i])
		if !(math.Abs(projected.mean[i]-s) <= tolerance) {
			return Vector{}, ErrImpossible
		}
	}
	return v.Add(innovation.Map(product(v.CrossCov(observed), inverse))), nil
}

// pseudoInverse inverts the correlations on their range, so the result does not depend on units.
func pseudoInverse(cov *mat.SymDense) *mat.Dense {
	corr, sd := correlations(cov)
	var eigen mat.EigenSym
	var root mat.Dense
	if !eigen.Factorize(corr, true) {
		return mat.NewDense(len(sd), len(sd), nil)
	}
	eigen.VectorsTo(&root)
	values := eigen.Values(nil)
	floor := eigenvalueFloor * float64(len(sd)) * floats.Max(values)
	root.Apply(func(i, j int, u float64) float64 {
		if values[j] <= floor || sd[i] == 0 {
			return 0
		}
		return u / (sd[i] * math.Sqrt(values[j]))
	}, &root)
	return product(&root, root.T())
}

// Draw returns n independent draws of v, one to a row. To draw several vectors jointly, stack them.
// The matrix is empty if n is zero or v has no components.
func (v Vector) Draw(rng *rand.Rand, n int) *mat.Dense {
	if n == 0 || v.Len() == 0 {
		return &mat.Dense{}
	}
	draws := mat.NewDense(n, v.Len(), nil)
	if root := squareRoot(v.Cov()); root != nil {
		white := make([]float64, n*root.RawMatrix().Cols)
		for i := range white {
			white[i] = rng.NormFloat64()
		}
		draws = product(mat.NewDense(n, root.RawMatrix().Cols, white), root.T())
	}
	for i := range n {
		floats.Add(draws.RawRowView(i), v.mean)
	}
	return draws
}

// Quantile returns the value below which a scalar falls with probability p. It is NaN unless p is between 0 and 1.
func (v Vector) Quantile(p float64) float64 {
	mean, sd := v.scalar()
	if !(0 <= p && p <= 1) {
		return math.NaN()
	}
	if sd == 0 {
		return mean
	}
	return mean + sd*distuv.UnitNormal.Quantile(p)
}

// ProbAbove returns P(v > x) for a scalar. It keeps its relative accuracy far into the tail.
func (v Vector) ProbAbove(x float64) float64 {
	mean, sd := v.scalar()
	if sd == 0 && mean == x {
		return 0
	}
	return math.Erfc((x-mean)/(sd*math.Sqrt2)) / 2
}

// ProbBelow returns P(v < x) for a scalar.
func (v Vector) ProbBelow(x float64) float64 { return v.Scale(-1).ProbAbove(-x) }

func (v Vector) scalar() (mean, sd float64) {
	if v.Len() != 1 {
		panic("randvec: not a scalar; take a Component first")
	}
	return v.mean[0], v.SD()[0]
}
