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
	rows := make([]int, 0, min(n, 8))
	for i := range n {
		if keep(i) {
			rows = append(rows, i)
		}
	}
	return rows
}

// Range returns the least and the greatest of values that have no NaN.
func Range(values []float64) (least, most float64) {
	least, most = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if v < least {
			least = v
		}
		if v > most {
			most = v
		}
	}
	return least, most
}

// ShortDot takes as much of y as x has. It is inlined, which on a few terms beats a vector loop.
func ShortDot(x, y []float64) (sum float64) {
	y = y[:len(x)]
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// Slab hands out parts of one allocation.
type Slab []float64

// Take returns the next n numbers, which are newly allocated if the slab is used up.
func (s *Slab) Take(n int) []float64 {
	if n > len(*s) {
		return make([]float64, n)
	}
	part := (*s)[:n:n]
	*s = (*s)[n:]
	return part
}

// Map returns each element converted, or nil if there are none.
func Map[From, To any](values []From, convert func(From) To) []To {
	if len(values) == 0 {
		return nil
	}
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = convert(v)
	}
	return out
}
