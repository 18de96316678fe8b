package arrays

import (
	"reflect"
	"testing"
)

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}

func TestZerosShareNothing(t *testing.T) {
	columns := Zeros(2, 2)
	columns[0] = append(columns[0], 7)
	columns[0][1] = 5
	equal(t, "columns", columns, [][]float64{{0, 5, 7}, {0, 0}})
}

func TestGatherAndScatter(t *testing.T) {
	values := []float64{10, 11, 20, 21, 30, 31}
	equal(t, "Gather", Gather(values, []int{5, 0, 5}), []float64{31, 10, 31})
	equal(t, "GatherRows", GatherRows(values, []int32{2, 0}, 2), []float64{30, 31, 10, 11})
	equal(t, "GatherRows of no column", GatherRows([]float64(nil), []int{1}, 2), []float64(nil))
	equal(t, "GatherRows of no rows", GatherRows(values, []int{}, 2), []float64{})
	equal(t, "GatherRowsInto", GatherRowsInto([]float64{9}, values, []int{1, 1}, 2), []float64{20, 21, 20, 21})
	equal(t, "GatherRowsInto of width 1", GatherRowsInto(make([]float64, 5), values, []int{3, 0}, 1), []float64{21, 10})
	equal(t, "Sequence", Sequence[int32](3), []int32{0, 1, 2})
}

func TestResizingKeepsMemoryThatHasRoom(t *testing.T) {
	old := []int{1, 2, 3}
	if again := Resized(old[:1], 3); len(again) != 3 || &again[0] != &old[0] {
		t.Errorf("Resized gives %v, or other memory", again)
	}
	equal(t, "Zeroed, shorter", Zeroed(old, 2), []int{0, 0})
	equal(t, "the old memory", old, []int{0, 0, 3})
	equal(t, "Zeroed, longer", Zeroed(old, 5), []int{0, 0, 0, 0, 0})
	equal(t, "ZeroedColumns", ZeroedColumns([][]float64{{1, 2, 3}}, 2, 2), [][]float64{{0, 0}, {0, 0}})
}

func TestAppendLeavesSpareCapacityAloneUnlessInPlace(t *testing.T) {
	memory := []float64{1, 2, 0}
	equal(t, "a copy", AppendEach([][]float64{memory[:2]}, [][]float64{{3}}, false), [][]float64{{1, 2, 3}})
	equal(t, "the capacity after adding nothing", cap(Append(memory[:2], nil, false)), 2)
	equal(t, "the old memory", memory, []float64{1, 2, 0})
	equal(t, "in place", AppendEach([][]float64{memory[:2]}, [][]float64{{4}}, true), [][]float64{{1, 2, 4}})
	equal(t, "the old memory", memory, []float64{1, 2, 4})
}
