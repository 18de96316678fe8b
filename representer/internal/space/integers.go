package space

import (
	"context"
	"slices"
)

// Integers is evaluation in ℓ2(ℤ) at the points X. The adjoint of each is δ_x (section 4.3).
type Integers struct {
	X []int64
	Q int
}

// Dims implements Operator.
func (l *Integers) Dims() (rows, outputs int) { return len(l.X), l.Q }

// Select implements Operator.
func (l *Integers) Select(rows []int) Operator { return &Integers{Gather(l.X, len(l.X), rows), l.Q} }

// Apply implements Operator. f.Points are distinct and ascending.
func (l *Integers) Apply(_ context.Context, f Function) ([]float64, error) {
	n := len(l.X)
	out := make([]float64, n*l.Q)
	for i, x := range l.X {
		if j, found := slices.BinarySearch(f.Points, x); found {
			for o := range l.Q {
				out[o*n+i] = f.C[o*len(f.Points)+j]
			}
		}
	}
	return out, nil
}

// Adjoint implements Operator.
func (l *Integers) Adjoint(z []float64) Function {
	points := l.Project()
	f := Function{Points: points, C: make([]float64, len(points)*l.Q)}
	for i, x := range l.X {
		j, _ := slices.BinarySearch(points, x)
		for o := range l.Q {
			f.C[o*len(points)+j] += z[o*len(l.X)+i]
		}
	}
	return f
}
