package schema

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// ExtremeValues names a cell so far from the rest of its column that it alone sets the scale, as
// the marks for missing values -9999 and 9.97e36 do. source gives a row's place in the user's table.
func (s *Schema) ExtremeValues(t table.Table, fitted *model.Fitted, source func(row int) message.Row) []notice.Notice {
	warning := func(name string, row int, widths float64) []notice.Notice {
		c, _ := t.Column(name) // a dataset has all its columns
		return []notice.Notice{message.New("extreme-value", "%s is %s in row %d, beyond the other rows by %.2g times their spread, which may "+
			"distort the fit; if it marks a missing value, leave the cell empty", message.Column(name), c.Cell(row), source(row), widths)}
	}
	r := s.read(t)
	for o, name := range s.Y {
		if fitted.Family(o) != nil {
			continue
		}
		y := r.values(name, Axis{})
		row, distance, width := furthest(fitted, outputEnds(o), func(from, to int) []float64 { return fitted.Comparable(y[from:to], from) })
		if distance <= extremeOutput*width {
			continue
		}
		if distance > extremeDiscounted*width || s.Likelihood.Tails() == nil && distance >= extremeErrors*fitted.OwnSD(row, o) {
			return warning(name, row, distance/width)
		}
	}
	for d, a := range s.inputs {
		if sites := fitted.Sites(); a.Labels == nil && sites.First == nil && t.Has(a.Name) {
			row, distance, width := furthest(fitted, inputEnds(d), func(from, to int) []float64 { return sites.X[d][from:to] })
			if distance > extremeInput*width {
				return warning(a.Name, row, distance/width)
			}
		}
	}
	return nil
}

// furthest returns the row furthest outside the bulk, which is the middle 90% of the values, its
// distance, and the bulk's width. The distance is zero if the values are too few or too alike to tell.
// values gives those of a stretch of rows, and key is that of the pass over them.
func furthest(fitted *model.Fitted, key any, values func(from, to int) []float64) (row int, distance, width float64) {
	const fewest, most = 20, 1000
	var sample []float64
	rows := fitted.Sites().Len()
	for i, step := 0, 1+rows/most; i < rows; i += step {
		if v := values(i, i+1)[0]; arrays.Observed(v) {
			sample = append(sample, v)
		}
	}
	if len(sample) < fewest {
		return 0, 0, 0
	}
	slices.Sort(sample)
	tail := len(sample) / fewest
	low, high := sample[tail], sample[len(sample)-1-tail]
	if low == high {
		return 0, 0, 0
	}
	all := model.Pass(fitted, key, func(before ends, from int) ends { return before.with(values(from, rows), from) })
	below, above := low-all.lowest, all.highest-high
	if above > below || above == below && all.highestRow < all.lowestRow {
		return all.highestRow, above, high - low
	}
	return all.lowestRow, below, high - low
}

// ends are a column's lowest and highest value, with the first row of each.
type ends struct {
	lowest, highest       float64
	lowestRow, highestRow int
}

// These are the keys of the passes that find them.
type (
	outputEnds int
	inputEnds  int
)

func (e ends) with(more []float64, from int) ends {
	if from == 0 {
		e = ends{lowest: math.Inf(1), highest: math.Inf(-1)}
	}
	for i, v := range more {
		if v < e.lowest {
			e.lowest, e.lowestRow = v, from+i
		}
		if v > e.highest {
			e.highest, e.highestRow = v, from+i
		}
	}
	return e
}
