package statespace

import (
	"cmp"
	"slices"
	"sort"
)

// A series is some rows in order of time. A position counts along it, and gap k is the time
// from position k−1 up to, but not including, position k.
type series struct {
	times    []float64 // by row
	order    []int32   // the row at each position, or nil where that is the position itself
	n        int
	previous int32 // the row from whose time the first gap starts
}

// newSeries orders the rows from first on. Equal times keep the order of their rows.
func newSeries(times []float64, first int) *series {
	s := &series{times: times, n: len(times) - first}
	if first > 0 || !slices.IsSorted(times) {
		type entry struct {
			time float64
			row  int32
		}
		entries := make([]entry, s.n)
		for i := range entries {
			entries[i] = entry{times[first+i], int32(first + i)}
		}
		slices.SortFunc(entries, func(a, b entry) int {
			switch {
			case a.time < b.time:
				return -1
			case a.time > b.time:
				return 1
			}
			return cmp.Compare(a.row, b.row)
		})
		s.order = make([]int32, s.n)
		for i, e := range entries {
			s.order[i] = e.row
		}
	}
	if s.n > 0 {
		s.previous = int32(s.row(0))
	}
	return s
}

func (s *series) row(position int) int {
	if s.order == nil {
		return position
	}
	return int(s.order[position])
}

func (s *series) time(position int) float64 { return s.times[s.row(position)] }

// gap returns the gap that holds t, given that it is no earlier than from.
func (s *series) gap(t float64, from int) int {
	step := 1
	for ; from+step <= s.n && s.time(from+step-1) <= t; step *= 2 {
		from += step
	}
	return from + sort.Search(min(step-1, s.n-from), func(i int) bool { return s.time(from+i) > t })
}
