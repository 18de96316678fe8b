package box

import (
	"math"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/table"
)

func TestRowsReachBothEndsAndShareTheCubeEvenly(t *testing.T) {
	b := Box{
		{Values: table.Numbers("real", []float64{-math.MaxFloat64, math.MaxFloat64}), Range: true},
		{Values: table.Numbers("whole", []int64{1 << 60, 1<<60 + 3}), Range: true},
		{Values: table.Text("label", []string{"a", "b"})},
	}
	rows := b.Rows(slices.Repeat([][]float64{{0, 0.49, 0.5, 1}}, len(b)))
	if v := rows[0].Floats; v[0] != -math.MaxFloat64 || v[2] != 0 || v[3] != math.MaxFloat64 {
		t.Errorf("the reals are %v", v)
	}
	if v := rows[1].Ints; !slices.Equal(v, []int64{1 << 60, 1<<60 + 1, 1<<60 + 2, 1<<60 + 3}) {
		t.Errorf("the whole numbers are %v", v)
	}
	if c := rows[2]; c.Cell(0)+c.Cell(1)+c.Cell(2)+c.Cell(3) != "aabb" {
		t.Errorf("the labels are %v", c)
	}
}
