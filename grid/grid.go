// Package grid makes query tables from a short description, a chunk at a time.
//
// A description gives columns, separated by commas. The last one varies fastest.
//
//	x=0..10                a default number of evenly spaced points
//	x=0..10/0.5            a step
//	x=3                    one value
//	site=a|b               a list; site=* is every label in the data
//	month=end..end+5y/1mo  dates are ISO 8601, and start and end are the data's own ends
//
// The units of time are ns, us, ms, s, min, h, d, w, mo (a calendar month) and y (365.25 d, or
// twelve calendar months where the step is in months). Times keep the zone of the data's column.
package grid

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// The limits of a grid.
const (
	MaxPoints     = 100_000_000
	maxSpecLength = 1 << 16   // bytes: a longer list belongs in a query file
	maxMonths     = 12 * 9999 // the span of the years that ISO 8601 can spell
	exactFloats   = 1 << 53   // bounds the integers that a float64 holds exactly
)

var errTooLarge = message.Errorf(message.BadOption, "a grid may have at most %d points; take a larger step or a shorter range", MaxPoints)

// Grid is every combination of its columns' values. It holds no rows until they are asked for.
type Grid struct {
	axes     []axis
	rows     int
	warnings []notice.Notice
}

// axis has the values of one column.
type axis struct {
	// kind has the name and type of the column, and no rows.
	kind  table.Column
	count int
	// One of whole and real gives value i.
	whole func(i int) int64
	real  func(i int) float64
}

// Parse reads a description. data has the columns that it may name, and gives their types, ends and
// labels. A step or offset on a time column that names no unit is in timeUnit; zero means a day.
func Parse(spec string, data table.Table, timeUnit time.Duration) (*Grid, error) {
	return ParseIn(spec, data, timeUnit, nil)
}

// ParseIn is Parse on the clock of a zone. Times that name no zone are in it, and whole days, weeks and
// months keep the local time of day. Nil means UTC, with a warning where the data has a zone.
func ParseIn(spec string, data table.Table, timeUnit time.Duration, zone *time.Location) (*Grid, error) {
	if len(spec) > maxSpecLength {
		return nil, message.Errorf(message.BadOption, "a grid's description may be at most %d bytes long; use a query file", maxSpecLength)
	}
	if timeUnit == 0 {
		timeUnit = table.Day
	}
	var terms []term
	for text := range strings.SplitSeq(spec, ",") {
		name, values, ok := strings.Cut(text, "=")
		if !ok {
			return nil, message.Errorf(message.BadOption, "%q is none of X=FROM..TO, X=FROM..TO/STEP and X=VALUE", text)
		}
		column, err := data.Column(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(terms, func(t term) bool { return t.data.Name == column.Name }) {
			return nil, message.Errorf(message.BadOption, "%q is given twice", message.Column(column.Name))
		}
		terms = append(terms, term{data: column, text: strings.TrimSpace(values), timeUnit: timeUnit, zone: zone})
	}
	return build(terms)
}

// Over returns a grid from end to end of each column of data, and over all of its labels.
func Over(data table.Table) (*Grid, error) {
	if len(data) == 0 {
		return nil, message.Errorf(message.BadOption, "a grid needs a column")
	}
	terms := make([]term, len(data))
	for i, column := range data {
		terms[i] = term{data: column, text: "start..end"}
		if column.Labels != nil {
			terms[i].text = "*"
		}
	}
	return build(terms)
}

func build(terms []term) (*Grid, error) {
	g := &Grid{rows: 1}
	points := defaultPoints(terms)
	for _, t := range terms {
		t.warnings = &g.warnings
		a, err := t.axis(points)
		if err != nil {
			return nil, message.Errorf(message.BadOption, "%s=%s: %w", message.Column(t.data.Name), t.text, err)
		}
		if a.count > MaxPoints/g.rows {
			return nil, errTooLarge
		}
		g.axes, g.rows = append(g.axes, a), g.rows*a.count
	}
	return g, nil
}

// defaultPoints is the number of points in a range without a step: enough for a smooth curve, or for
// a map about as fine as the data.
func defaultPoints(terms []term) int {
	ranges := 0
	for _, t := range terms {
		if t.isRange() {
			ranges++
		}
	}
	switch {
	case ranges <= 1:
		return 1001
	case ranges == 2:
		return min(max(int(math.Sqrt(float64(terms[0].data.Len()))), 101), 251)
	}
	return max(int(math.Pow(10001, 1/float64(ranges))), 2)
}

// Warnings says where the description's times have a zone and the data's have none, or the reverse.
func (g *Grid) Warnings() []notice.Notice { return slices.Clone(g.warnings) }

// Len is the number of rows.
func (g *Grid) Len() int { return g.rows }

// Rows returns rows lo to hi, where 0 ≤ lo ≤ hi ≤ Len.
func (g *Grid) Rows(lo, hi int) table.Table {
	t := make(table.Table, len(g.axes))
	stride := g.rows
	for j, a := range g.axes {
		stride /= a.count
		t[j] = a.kind
		if a.whole != nil {
			t[j].Ints = cycle(a.whole, a.count, stride, lo, hi)
		} else {
			t[j].Floats = cycle(a.real, a.count, stride, lo, hi)
		}
	}
	return t
}

func cycle[T any](value func(int) T, count, stride, lo, hi int) []T {
	out := make([]T, hi-lo)
	for i := range out {
		out[i] = value((lo + i) / stride % count)
	}
	return out
}
