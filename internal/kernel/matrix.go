package kernel

import "math"

// Small row-major square matrices: output covariances and metrics.

// cholesky returns the upper triangular T with TᵀT = M, reading M's upper triangle. A pivot at
// or below floor·M_ii is raised to that, and leaves a zero row if floor is zero.
func cholesky(m []float64, n int, floor float64) []float64 {
	return raisedCholesky(m, n, func(i int, t []float64) float64 {
		if floor == 0 && t[i*n+i] <= 1e-15*m[i*n+i] {
			return 0
		}
		return max(t[i*n+i], floor*m[i*n+i])
	})
}

// raisedCholesky asks for each pivot, given a T that has the rows before it, and M's own pivot in its place.
// A pivot of zero leaves a zero row.
func raisedCholesky(m []float64, n int, pivot func(i int, t []float64) float64) []float64 {
	t := make([]float64, n*n)
	copy(t, m)
	for i := range n {
		row := t[i*n : (i+1)*n]
		clear(row[:i])
		if row[i] = pivot(i, t); row[i] == 0 {
			clear(row)
			continue
		}
		root := math.Sqrt(row[i])
		for j := i; j < n; j++ {
			row[j] /= root
		}
		for k := i + 1; k < n; k++ {
			for j := k; j < n; j++ {
				t[k*n+j] -= row[k] * row[j]
			}
		}
	}
	return t
}

// gram returns TᵀT for an upper triangular T.
func gram(n int, t func(i, j int) float64) []float64 {
	m := make([]float64, n*n)
	for i := range n {
		for j := range n {
			for k := range min(i, j) + 1 {
				m[i*n+j] += t(k, i) * t(k, j)
			}
		}
	}
	return m
}
