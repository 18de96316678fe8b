// Package box holds the region of inputs in which experiments may be made, and turns points of the
// unit cube into its rows.
package box

import (
	"math"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/table"
)

// Box has a side for each column of its rows.
type Box []Side

// Side has the values that one column may take.
type Side struct {
	// Values lists them, unless Range says that its two rows are the ends of all those between. A range of
	// whole numbers or of times has every tick.
	Values table.Column
	Range  bool
}

// Count is the number of a side's values, or zero if they are a continuum. One value holds the column fixed.
func (s Side) Count() uint64 {
	switch {
	case !s.Range:
		return uint64(s.Values.Len())
	case s.Values.Ints != nil:
		return uint64(s.Values.Ints[1]-s.Values.Ints[0]) + 1
	}
	return 0
}

// At returns the side's values at fractions from 0 to 1. Each value has an equal share of those.
func (s Side) At(fractions []float64) table.Column {
	count := s.Count()
	place := func(u float64) uint64 { return min(uint64(min(u, math.Nextafter(1, 0))*float64(count)), count-1) }
	if !s.Range {
		return table.Table{s.Values}.Select(arrays.Map(fractions, func(u float64) int { return int(place(u)) }))[0]
	}
	c := s.Values
	if count > 0 {
		c.Ints = make([]int64, len(fractions))
		for i, u := range fractions {
			c.Ints[i] = s.Values.Ints[0] + int64(place(u))
		}
		return c
	}
	from, to := c.Floats[0], c.Floats[1]
	c.Floats = make([]float64, len(fractions))
	for i, u := range fractions {
		c.Floats[i] = min(max((1-u)*from+u*to, from), to)
	}
	return c
}

// Rows returns the rows at some points of the unit cube, which are given side by side.
func (b Box) Rows(fractions [][]float64) table.Table {
	rows := make(table.Table, len(b))
	for j, s := range b {
		rows[j] = s.At(fractions[j])
	}
	return rows
}
