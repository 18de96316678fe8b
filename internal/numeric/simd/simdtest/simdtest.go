// Package simdtest runs tests on every vector path and catches access outside a slice.
package simdtest

import (
	"math"
	"testing"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// EachPath runs test once for each available path. No other test may run in parallel with it.
func EachPath(t *testing.T, test func(t *testing.T)) {
	defer simd.Use(simd.Active())
	for _, path := range simd.Available() {
		simd.Use(path)
		t.Run(path.String(), test)
	}
}

// Guarded returns a copy of x between guard values. They are NaN, so a stray read spoils the result,
// and the test fails at its end if one was overwritten.
func Guarded(t testing.TB, x []float64) []float64 {
	const margin, guard = 19, 0x7ff8_dead_beef_0001
	all := make([]float64, len(x)+2*margin)
	for i := range all {
		all[i] = math.Float64frombits(guard)
	}
	end := margin + copy(all[margin:], x)
	t.Cleanup(func() {
		for i, v := range all {
			if (i < margin || i >= end) && math.Float64bits(v) != guard {
				t.Errorf("element %d of a slice of %d was overwritten", i-margin, len(x))
				return
			}
		}
	})
	return all[margin:end:end]
}
