package statespace

import (
	"slices"
	"sort"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/radix"
)

// A series is some rows in order of time. A position counts along it, and gap k is the time
// from position k−1 up to, but not including, position k.
type series struct {
	times []float64 // by position
	order []int32   // the row at each position, or nil where that is the position itself
	n     int
	start float64 // of the first gap
}

// newSeries orders the rows from first on. Equal times keep the order of their rows.
func newSeries(times []float64, first int) *series {
	s := &series{times: times[first:], n: len(times) - first}
	if first > 0 || !slices.IsSorted(times) {
		s.times, s.order = radix.Sort(s.times, int32(first))
	}
	if s.n > 0 {
		s.start = s.times[0]
	}
	return s
}

// seriesOf orders some rows. Equal times keep the order of the list.
func seriesOf(times []float64, rows []int32) *series {
	sorted, places := radix.Sort(arrays.Gather(times, rows), 0)
	return &series{times: sorted, order: arrays.Gather(rows, places), n: len(rows), start: sorted[0]}
}

// part returns positions lo to hi. Unless lo is zero, it lists their rows.
func (s *series) part(lo, hi int) *series {
	part := &series{times: s.times[lo:hi], n: hi - lo, start: s.times[lo]}
	if s.order != nil {
		part.order = s.order[lo:hi]
	}
	for row := lo; s.order == nil && lo > 0 && row < hi; row++ {
		part.order = append(part.order, int32(row))
	}
	return part
}

func (s *series) row(position int) int {
	if s.order == nil {
		return position
	}
	return int(s.order[position])
}

func (s *series) time(position int) float64 { return s.times[position] }

// subset returns the rows at some positions, in order, and takes over their memory.
func (s *series) subset(positions []int32) *series {
	times := arrays.Gather(s.times, positions)
	for i, position := range positions {
		positions[i] = int32(s.row(int(position)))
	}
	return &series{times: times, order: positions, n: len(times), start: times[0]}
}

// runs returns this many of the rows, in unbroken runs from all along the series.
func (s *series) runs(rows int) *series {
	positions, run := make([]int32, rows), arith.CeilDiv(rows, informingRuns)
	for i := range positions {
		positions[i] = int32(i/run*(s.n/informingRuns) + i%run)
	}
	return s.subset(positions)
}

// gap returns the gap that holds t, given that it is no earlier than from.
func (s *series) gap(t float64, from int) int {
	step := 1
	for ; from+step <= s.n && s.times[from+step-1] <= t; step *= 2 {
		from += step
	}
	return from + sort.Search(min(step-1, s.n-from), func(i int) bool { return s.times[from+i] > t })
}
