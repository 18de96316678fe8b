package packed

import (
	"context"
	"math"

	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// Pivoted returns the columns of F with F·Fᵀ = A, for the filled, positive semidefinite A, which it
// destroys. It takes the largest remaining variance first, and stops once each is below floor times
// its own diagonal entry, so rows may differ widely in scale. It costs at most n² operations a column,
// and about 0.4·n³ in all.
func (l *Lower) Pivoted(ctx context.Context, floor float64) ([][]float64, error) {
	n, rows := l.n, make(openRows, l.n)
	for i := range rows {
		variance := max(0, l.At(i, i))
		rows[i] = openRow{index: i, left: variance, noise: floor * variance}
	}
	var columns, batch [][]float64
	for p := rows.largest(); p >= 0; p = rows.largest() {
		column := make([]float64, l.n)
		for i := range column {
			column[i] = l.At(max(i, p), min(i, p))
		}
		for _, earlier := range batch {
			simd.Axpy(column, -earlier[p], earlier)
		}
		rows.take(column, p)
		columns, batch = append(columns, rows.scatter(column, n)), append(batch, column)
		if len(batch) < pivotBatch {
			continue
		}
		if err := l.subColumns(ctx, batch); err != nil {
			return nil, err
		}
		batch = batch[:0]
		if open := n - len(columns); 5*open < 4*l.n {
			rows = l.dropPivots(rows)
		}
	}
	return columns, ctx.Err()
}

// openRow is a row of A − F·Fᵀ that the triangle still holds.
type openRow struct {
	index       int     // in A
	left, noise float64 // its diagonal entry, and the size of that one's rounding error
	pivot       bool
}

type openRows []openRow

// largest returns the next pivot, or -1 if only rounding error is left.
func (rows openRows) largest() int {
	best, most := -1, 0.0
	for i := range rows {
		if r := &rows[i]; r.left > most && r.left > r.noise {
			best, most = i, r.left
		}
	}
	return best
}

// take turns column p of A − F·Fᵀ into the next column of F.
func (rows openRows) take(column []float64, p int) {
	root := math.Sqrt(rows[p].left)
	for i, covariance := range column {
		// Where rounding has made A indefinite, a row must not get more than its variance.
		r, f := &rows[i], covariance/root
		if most := r.left + r.noise; f*f > most {
			f = math.Copysign(math.Sqrt(most), f)
		}
		column[i], r.left = f, max(0, r.left-f*f)
	}
	column[p], rows[p] = root, openRow{index: rows[p].index, pivot: true}
}

// scatter returns a column over all n rows of A.
func (rows openRows) scatter(column []float64, n int) []float64 {
	if len(column) == n {
		return column
	}
	whole := make([]float64, n)
	for i, v := range column {
		whole[rows[i].index] = v
	}
	return whole
}

// dropPivots shrinks the triangle to the rows that have not been pivots, and returns them. Elements
// only move up and left, so copying in the order of memory overwrites none that is still needed.
func (l *Lower) dropPivots(rows openRows) openRows {
	var from []int
	for i, r := range rows {
		if !r.pivot {
			rows[len(from)], from = r, append(from, i)
		}
	}
	for first := 0; first < len(from); first += strip {
		end, dst := min(first+strip, len(from)), l.strips[first/strip]
		for j := range end {
			for i := max(first, j); i < end; i++ {
				dst[j*strip+i-first] = l.At(from[i], from[j])
			}
		}
	}
	l.n, l.strips = len(from), l.strips[:stripsFor(len(from))]
	return rows[:len(from)]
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
