package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/exp/constraints"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// Null marks a missing value in Column.Ints. In Column.Floats, NaN does.
const Null = math.MinInt64

// Day is the Tick of a column of calendar dates.
const Day = 24 * time.Hour

// Column is one named column. Its values are in Ints if that is not nil, and otherwise in Floats.
// Times and large integers stay whole numbers, so that their differences are exact.
type Column struct {
	Name   string
	Floats []float64
	Ints   []int64
	// Tick, if positive, makes Ints a count of ticks since 1970-01-01 UTC.
	Tick time.Duration
	// Zone is the one that such times came with: UTC, an IANA name or an offset such as +09:00.
	// It is empty for times that had none, and for calendar dates.
	Zone string
	// CRS is the coordinate reference system of a map's coordinate, if that is known: EPSG:N, or else
	// a description such as PROJJSON.
	CRS string
	// Labels, if not nil, makes Ints indices into it. No label appears twice.
	Labels []string
	// Censored, if not nil, says of each number whether the truth is below it (−1) or above it (1),
	// or was measured (0). It is nil if all were measured.
	Censored []int8
}

// Numbers returns a column with a copy of the values.
func Numbers[T constraints.Integer | constraints.Float](name string, values []T) Column {
	whole := T(1)/T(2) == 0 && !slices.ContainsFunc(values, func(v T) bool { return v > 0 && int64(v) < 0 })
	if whole {
		return Column{Name: name, Ints: convert[int64](values)}
	}
	return Column{Name: name, Floats: convert[float64](values)}
}

func convert[To, From constraints.Integer | constraints.Float](values []From) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = To(v)
	}
	return out
}

// Times returns a column of instants, in the coarsest tick that holds them all. The zero time is
// missing. If any lies outside the years 1678 to 2261, all are cut to microseconds. The column takes
// the zone that they share, unless that is time.UTC or time.Local, which say nothing of the data.
func Times(name string, values []time.Time) Column {
	c := Column{Name: name, Ints: make([]int64, len(values)), Tick: Day, Zone: sharedZone(values)}
	finest := time.Nanosecond
	for _, t := range values {
		if t.IsZero() {
			continue
		}
		for _, tick := range []time.Duration{time.Second, time.Microsecond, time.Nanosecond} {
			if !t.Truncate(c.Tick).Equal(t) {
				c.Tick = min(c.Tick, tick)
			}
		}
		if t.Year() < 1678 || t.Year() > 2261 {
			finest = time.Microsecond
		}
	}
	c.Tick = max(c.Tick, finest)
	for i, t := range values {
		switch {
		case t.IsZero():
			c.Ints[i] = Null
		case c.Tick >= time.Second:
			c.Ints[i] = t.Unix() / int64(c.Tick/time.Second)
		default:
			c.Ints[i] = t.Unix()*int64(time.Second/c.Tick) + int64(t.Nanosecond())/int64(c.Tick)
		}
	}
	return c
}

// sharedZone is an IANA name, or else an offset, or UTC where the times differ in that.
func sharedZone(values []time.Time) (zone string) {
	for _, t := range values {
		if t.IsZero() {
			continue
		}
		name := t.Location().String()
		switch {
		case t.Location() == time.UTC, t.Location() == time.Local:
			return ""
		case !strings.Contains(name, "/"):
			name = t.Format("-07:00")
		}
		if zone != "" && zone != name {
			return "UTC"
		}
		zone = name
	}
	return zone
}

// Text returns a column of labels. The empty string is missing.
func Text(name string, values []string) Column {
	c := Column{Name: name, Ints: make([]int64, len(values)), Labels: []string{}}
	codes := map[string]int64{"": Null}
	for i, v := range values {
		if i > 0 && v == values[i-1] {
			c.Ints[i] = c.Ints[i-1]
			continue
		}
		code, seen := codes[v]
		if !seen {
			code = int64(len(c.Labels))
			codes[v], c.Labels = code, append(c.Labels, v)
		}
		c.Ints[i] = code
	}
	return c
}

// Len is the number of rows.
func (c Column) Len() int {
	if c.Ints != nil {
		return len(c.Ints)
	}
	return len(c.Floats)
}

// Missing reports whether row i has no value.
func (c Column) Missing(i int) bool {
	if c.Ints != nil {
		return c.Ints[i] == Null
	}
	return math.IsNaN(c.Floats[i])
}

// Reals returns the column as floats, with NaN where missing. The result may be c.Floats.
// Labels must spell numbers, as 007 does. Times are an error.
func (c Column) Reals() ([]float64, error) {
	if c.Ints == nil {
		return c.Floats, nil
	}
	out := arrays.Roomy[float64](len(c.Ints))
	for i, v := range c.Ints {
		var err error
		switch out[i] = float64(v); {
		case v == Null:
			out[i] = math.NaN()
		case c.kind() != "numbers":
			out[i], err = strconv.ParseFloat(c.Cell(i), 64)
		}
		if err != nil {
			return nil, &CellError{Column: c.Name, Row: i, Reason: fmt.Sprintf("%q is not a number", c.Cell(i))}
		}
	}
	return out, nil
}

// Time returns row i of a column of times, in UTC.
func (c Column) Time(i int) time.Time {
	if c.Tick >= time.Second {
		return time.Unix(c.Ints[i]*int64(c.Tick/time.Second), 0).UTC()
	}
	perSecond := int64(time.Second / c.Tick)
	return time.Unix(c.Ints[i]/perSecond, c.Ints[i]%perSecond*int64(c.Tick)).UTC()
}

// Cell returns row i as text: a label, an ISO 8601 time, or the shortest exact number, after < or >
// if it is censored. A missing value is the empty string.
func (c Column) Cell(i int) string {
	if c.Missing(i) {
		return ""
	}
	return c.limitSign(i) + c.spelled(i)
}

func (c Column) spelled(i int) string {
	switch {
	case c.Ints == nil && c.Floats[i] == math.Trunc(c.Floats[i]) && math.Abs(c.Floats[i]) < 1e15:
		return strconv.FormatInt(int64(c.Floats[i]), 10)
	case c.Ints == nil:
		return strconv.FormatFloat(c.Floats[i], 'g', -1, 64)
	case c.Labels != nil:
		return c.Labels[c.Ints[i]]
	case c.Tick > 0 && c.Time(i).Truncate(Day).Equal(c.Time(i)):
		return c.Time(i).Format(time.DateOnly)
	case c.Tick > 0:
		return c.Time(i).Format(time.RFC3339Nano)
	}
	return strconv.FormatInt(c.Ints[i], 10)
}

// AsText returns the column as labels, whatever it holds.
func (c Column) AsText() Column {
	if c.Labels != nil {
		return c
	}
	cells := make([]string, c.Len())
	for i := range cells {
		if i > 0 && c.repeats(i) {
			cells[i] = cells[i-1]
		} else {
			cells[i] = c.Cell(i)
		}
	}
	return Text(c.Name, cells)
}

// repeats reports whether a row is known to be spelled as the one before it, as those of a key mostly are.
func (c *Column) repeats(i int) bool {
	if c.Ints != nil {
		return c.Ints[i] == c.Ints[i-1] && c.Censored == nil
	}
	return math.Float64bits(c.Floats[i]) == math.Float64bits(c.Floats[i-1]) && c.Censored == nil
}

func (c Column) kind() string {
	switch {
	case c.Labels != nil:
		return "text"
	case c.Tick > 0:
		return "times"
	}
	return "numbers"
}

// blank reports whether no row has a value, in which case the column's kind means nothing.
func (c Column) blank() bool {
	for i := range c.Len() {
		if !c.Missing(i) {
			return false
		}
	}
	return true
}
