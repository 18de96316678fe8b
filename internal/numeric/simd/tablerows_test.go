package simd

import (
	"slices"
	"testing"
)

func TestSubTableRows(t *testing.T) {
	for _, width := range []int{3, 8, 32} {
		// Small whole numbers make every sum exact. There are more rows than one call of the loop takes.
		table, weights, rows := make([]float64, 10*width), make([]float64, 150), make([]int32, 150)
		for i := range table {
			table[i] = float64(i % 17)
		}
		got, want := make([]float64, width), make([]float64, width)
		for j := range rows {
			rows[j], weights[j] = int32(j*7%10), float64(j%5-2)
			for c := range want {
				want[c] -= weights[j] * table[int(rows[j])*width+c]
			}
		}
		if SubTableRows(got, weights, table, rows); !slices.Equal(got, want) {
			t.Errorf("at width %d, got %v, want %v", width, got, want)
		}
	}
}
