package packed

import (
	"context"
	"math"

	"github.com/gpfit/gpfit/internal/parallel"
	"github.com/gpfit/gpfit/internal/simd"
)

// Pivoted returns the columns of F with F·Fᵀ = A, for the filled, positive semidefinite A, which it
// destroys. It takes the largest remaining variance first, and stops once each is below floor times
// its own diagonal entry, so rows may differ widely in scale. It costs n² operations a column.
func (l *Lower) Pivoted(ctx context.Context, floor float64) ([][]float64, error) {
	const batch = 64 // columns that are subtracted from the triangle together
	v := remainingVariance{left: make([]float64, l.n), noise: make([]float64, l.n)}
	for i := range l.n {
		v.left[i] = max(0, l.At(i, i))
		v.noise[i] = floor * v.left[i]
	}
	var columns [][]float64
	for p := v.largest(); p >= 0; p = v.largest() {
		column := make([]float64, l.n)
		for i := range column {
			column[i] = l.At(max(i, p), min(i, p))
		}
		for _, earlier := range columns[len(columns)/batch*batch:] {
			simd.Axpy(column, -earlier[p], earlier)
		}
		v.take(column, p)
		if columns = append(columns, column); len(columns)%batch == 0 {
			if err := l.subColumns(ctx, columns[len(columns)-batch:]); err != nil {
				return nil, err
			}
		}
	}
	return columns, ctx.Err()
}

// remainingVariance is the diagonal of A − F·Fᵀ, and the size of its rounding error.
type remainingVariance struct{ left, noise []float64 }

// largest returns the next pivot, or -1 if only rounding error is left.
func (v remainingVariance) largest() int {
	best := -1
	for i, left := range v.left {
		if left > v.noise[i] && (best < 0 || left > v.left[best]) {
			best = i
		}
	}
	return best
}

// take turns column p of A − F·Fᵀ into the next column of F.
func (v remainingVariance) take(column []float64, p int) {
	root := math.Sqrt(v.left[p])
	for i, covariance := range column {
		// Where rounding has made A indefinite, a row must not get more than its variance.
		f := covariance / root
		if most := v.left[i] + v.noise[i]; f*f > most {
			f = math.Copysign(math.Sqrt(most), f)
		}
		column[i], v.left[i] = f, max(0, v.left[i]-f*f)
	}
	column[p], v.left[p], v.noise[p] = root, 0, 0
}

func (l *Lower) subColumns(ctx context.Context, columns [][]float64) error {
	s := borrow(0)
	defer s.release()
	s.panel.Reset(l.n, len(columns))
	s.panel.Fill(func(b Block) {
		for c, column := range columns[b.J:][:b.Cols] {
			for r, v := range column[b.I:][:b.Rows] {
				b.Data[r*b.Stride+c] = v
			}
		}
	})
	regions := appendTrapezoid(nil, 0, padded(l.n), 0)
	return parallel.For(ctx, len(regions), func(_, task int) error {
		l.subRegion(regions[task], s.panel.strips, 0, len(columns))
		return nil
	})
}
