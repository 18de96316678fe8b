package trend

import (
	"math"
	"slices"
	"testing"
)

func TestIdentifySubtractAndExpand(t *testing.T) {
	nan := math.NaN()
	// The third term repeats the first two. The second output is seen only where x = 1.
	values := [][]float64{{1, 1, 1, 1}, {0, 1, 1, 2}, {3, 5, 5, 7}}
	y := []float64{1, nan, 2, 10, 4, 20, 7, nan}
	kept, dropped := Identify(values, y, 2)
	places := func(columns []Column) (out [][2]int) {
		for _, c := range columns {
			out = append(out, [2]int{c.Term, c.Output})
		}
		return out
	}
	if !slices.Equal(places(kept), [][2]int{{0, 0}, {1, 0}, {0, 1}}) || !slices.Equal(places(dropped), [][2]int{{2, 0}, {1, 1}, {2, 1}}) {
		t.Fatalf("kept %v and dropped %v", kept, dropped)
	}
	// The slope is Sxy/Sxx = 6/2, through the means (1, 3.5).
	expect(t, "the coefficients", []float64{kept[0].Start, kept[1].Start, kept[2].Start}, 0.5, 3, 15)

	Subtract(y, 2, kept, values)
	expect(t, "the residuals", slices.DeleteFunc(y, math.IsNaN), 0.5, -1.5, -5, 0.5, 5, 0.5)

	h := Expand(2, kept, values)
	expect(t, "the first output's slope", h[1], 0, 0, 1, 0, 1, 0, 2, 0)
	expect(t, "the second output's constant", h[2], 0, 1, 0, 1, 0, 1, 0, 1)
	expect(t, "a single output's slope", Expand(1, kept[:2], values)[1], 0, 1, 1, 2)
}

func TestExactTrendFarFromTheOriginLeavesOnlyRounding(t *testing.T) {
	values, y := [][]float64{nil, nil}, []float64(nil)
	for i := range 50 {
		x := 1e5 + float64(i)
		values[0], values[1], y = append(values[0], 1), append(values[1], x), append(y, 7+0.3*x)
	}
	kept, _ := Identify(values, y, 1)
	Subtract(y, 1, kept, values)
	if worst := max(slices.Max(y), -slices.Min(y)); len(kept) != 2 || worst > 1e-10 {
		t.Errorf("%d columns leave %g", len(kept), worst)
	}
}
