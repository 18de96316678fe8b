package newton

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Hessian returns the second derivatives at p, row-major, by one forward difference of the gradient
// for each variable. It returns nil if f does not exist that close to p.
func Hessian(f Func, vars []Variable, p *Point) ([]float64, error) {
	n := len(vars)
	h, x, grad := make([]float64, n*n), slices.Clone(p.X), make([]float64, n)
	for i, v := range vars {
		delta := difference * v.Step
		if x[i]+delta > v.Upper {
			delta = -delta
		}
		x[i] += delta
		value, err := f(x, grad)
		if err != nil || math.IsInf(value, 0) {
			return nil, err
		}
		x[i] = p.X[i]
		for j, g := range grad {
			half := (g - p.Grad[j]) / delta / 2
			h[i*n+j] += half
			h[j*n+i] += half
		}
	}
	return h, nil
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
	scaled := mat.NewSymDense(n, nil)
	for i, u := range vars {
		for j, v := range vars[:i+1] {
			scaled.SetSym(i, j, h[i*n+j]*u.Step*v.Step)
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(scaled, true)
	eigen.VectorsTo(&vectors)
	return eigen.Values(nil), &vectors
}
