package arrays

import (
	"math"
	"slices"
)

// NaNs returns a column whose values are all missing.
func NaNs(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// Observed reports whether a value is not missing.
func Observed(v float64) bool { return !math.IsNaN(v) }

// Where lists the rows below n that pass the test. It is never nil.
func Where(n int, keep func(row int) bool) []int {
	rows := []int{}
	for i := range n {
		if keep(i) {
			rows = append(rows, i)
		}
	}
	return rows
}

// Map returns each element converted, or nil if there are none.
func Map[From, To any](values []From, convert func(From) To) (out []To) {
	for _, v := range values {
		out = append(out, convert(v))
	}
	return out
}
