package nearby

import (
	"slices"
	"testing"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

func TestAGridSortsAsHalvingsDo(t *testing.T) {
	const halvings = 7
	for _, c := range []struct {
		points Points
		whole  cell
	}{
		{cloud(3000, 2, 0), cell{[3]float64{0.4, 0.6}, [3]float64{0.1, 0.45}}}, // most points are outside
		{Points{1, []float64{0, 0.125, 0.25, 0.5, 0.75, 1}}, cell{[3]float64{0.5}, [3]float64{0.5}}},
		{cloud(500, 3, 4), cell{[3]float64{0.5, 0.5, 0.5}, [3]float64{0.5, 0.5, 0.5}}},
		{Points{2, make([]float64, 10)}, cell{}},
	} {
		ids, starts := newGrid(c.whole, halvings).sort(c.points)
		if !slices.Equal(slices.Sorted(slices.Values(ids)), arrays.Sequence[int32](c.points.Len())) {
			t.Fatal("the list does not have each point once")
		}
		for place, id := range ids {
			part, number := c.whole, 0
			for range halvings {
				d, lower, upper := part.halves()
				if number *= 2; c.points.At(id)[d] < part.centre[d] {
					part = lower
				} else {
					part, number = upper, number+1
				}
			}
			if int32(place) < starts[number] || int32(place) >= starts[number+1] {
				t.Fatalf("%v is not in cell %d", c.points.At(id), number)
			}
		}
	}
}
