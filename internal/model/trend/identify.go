package trend

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/numeric/tall"
)

// Column is one term of one output, which has a coefficient of its own.
type Column struct {
	Term, Output int
	// Start is the ordinary least-squares coefficient. Taking it out of y first changes no result,
	// and spares the solvers the cancellation of a large offset.
	Start float64
}

// Identify returns the columns that each output's observed cells identify, and those that they do
// not. values has each term's value by row, and y has q cells to a row, NaN where missing.
func Identify(values [][]float64, y []float64, q int) (kept, dropped []Column) {
	if len(values) == 0 {
		return nil, nil
	}
	for o := range q {
		fit := newLeastSquares(values, y, q, o)
		start := make([]float64, len(values))
		// The second pass refines the normal equations, so that an exact fit leaves only rounding.
		for range 2 {
			floats.Add(start, fit.solve(fit.correlate(start)))
		}
		for term, s := range start {
			if c := (Column{term, o, s}); fit.root[term][term] > 0 {
				kept = append(kept, c)
			} else {
				dropped = append(dropped, c)
			}
		}
	}
	return kept, dropped
}

// Subtract takes the starting trend out of y, in place.
func Subtract(y []float64, q int, columns []Column, values [][]float64) {
	for _, c := range columns {
		for i, h := range values[c.Term] {
			y[i*q+c.Output] -= c.Start * h
		}
	}
}

// Expand returns H, with an entry for every cell.
func Expand(q int, columns []Column, values [][]float64) [][]float64 {
	h := make([][]float64, len(columns))
	for j, c := range columns {
		h[j] = values[c.Term]
		if q > 1 {
			h[j] = make([]float64, q*len(h[j]))
			for i, v := range values[c.Term] {
				h[j][i*q+c.Output] = v
			}
		}
	}
	return h
}

// leastSquares holds the Cholesky factor of one output's HᵀH, with zeros for dependent columns.
type leastSquares struct {
	values    [][]float64
	y         []float64
	q, output int
	root      [][]float64
	// missing lists the rows that lack the output.
	missing []int
}

func newLeastSquares(values [][]float64, y []float64, q, output int) *leastSquares {
	ls := &leastSquares{values: values, y: y, q: q, output: output, root: make([][]float64, len(values))}
	ls.missing = arrays.Where(len(y)/q, func(i int) bool { return math.IsNaN(y[i*q+output]) })
	for j, row := range ls.gram() {
		ls.root[j] = row
		for k, sum := range row {
			rest := sum - floats.Dot(row[:k], ls.root[k][:k])
			switch row[k] = 0; {
			case k < j && ls.root[k][k] > 0:
				row[k] = rest / ls.root[k][k]
			case k == j && rest > leastIndependent*sum:
				row[j] = math.Sqrt(rest)
			}
		}
	}
	return ls
}

// gram returns the rows of HᵀH, each up to the diagonal.
func (ls *leastSquares) gram() [][]float64 {
	p := len(ls.values)
	rows := make([][]float64, p)
	if p >= manyColumns && len(ls.missing) == 0 {
		square := tall.Square(ls.values)
		for j := range rows {
			for k := range j + 1 {
				rows[j] = append(rows[j], square[k*p+j])
			}
		}
		return rows
	}
	for j, a := range ls.values {
		if len(ls.missing) > 0 {
			a = slices.Clone(a)
			for _, i := range ls.missing {
				a[i] = 0
			}
		}
		rows[j] = products(a, ls.values[:j+1])
	}
	return rows
}

// correlate returns Hᵀ(y − Hβ). It takes the residuals in runs, which stay in cache.
func (ls *leastSquares) correlate(beta []float64) []float64 {
	rows, missing := len(ls.y)/ls.q, ls.missing
	sums, room := make([]float64, len(beta)), make([]float64, min(rows, residualRun))
	for lo := 0; lo < rows; lo += residualRun {
		residual := room[:min(residualRun, rows-lo)]
		for i := range residual {
			residual[i] = ls.y[(lo+i)*ls.q+ls.output]
		}
		for j, b := range beta {
			simd.Axpy(residual, -b, ls.values[j][lo:][:len(residual)])
		}
		for ; len(missing) > 0 && missing[0] < lo+len(residual); missing = missing[1:] {
			residual[missing[0]-lo] = 0
		}
		for j, column := range ls.values {
			sums[j] += simd.Dot(residual, column[lo:])
		}
	}
	return sums
}

func products(a []float64, columns [][]float64) []float64 {
	return arrays.Map(columns, func(b []float64) float64 { return simd.Dot(a, b) })
}

// solve overwrites b with (HᵀH)⁻¹b.
func (ls *leastSquares) solve(b []float64) []float64 {
	divide := func(v float64, j int) float64 {
		if ls.root[j][j] == 0 {
			return 0
		}
		return v / ls.root[j][j]
	}
	for j, row := range ls.root {
		b[j] = divide(b[j]-floats.Dot(row[:j], b[:j]), j)
	}
	for j := len(b) - 1; j >= 0; j-- {
		b[j] = divide(b[j], j)
		floats.AddScaled(b[:j], -b[j], ls.root[j][:j])
	}
	return b
}
