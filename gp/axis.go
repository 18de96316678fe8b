package gp

import (
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/table"
)

// axis turns a column into real coordinates, in the same way for training rows and queries.
// Times and huge integers lose an origin while they are still exact.
type axis struct {
	name string
	// unit is positive for times.
	unit       time.Duration
	originTime time.Time
	originInt  int64
	// labels is not nil for text. It is sorted, and a label's coordinate is its index.
	labels []string
	// meridian is not nil for longitudes, which are taken to within 180° of it.
	meridian *float64
}

// newAxis returns the axis that suits a training column.
func newAxis(c table.Column, unit time.Duration) axis {
	if c.Labels != nil {
		return labelAxis(c)
	}
	a, lowest := axis{name: c.Name}, -1
	for i, v := range c.Ints {
		if v != table.Null && (lowest < 0 || v < c.Ints[lowest]) {
			lowest = i
		}
	}
	switch {
	case c.Tick > 0 && lowest >= 0:
		a.unit, a.originTime = unit, c.Time(lowest)
	case lowest >= 0 && math.Abs(float64(c.Ints[lowest])) > 0x1p52:
		a.originInt = int64(float64(c.Ints[lowest]/2)) * 2 // exact as a float too
	}
	return a
}

// absoluteAxis is like newAxis, but with the same origin whatever the rows.
func absoluteAxis(c table.Column, unit time.Duration) axis {
	a := newAxis(c, unit)
	a.originTime, a.originInt = time.Unix(0, 0), 0
	return a
}

func labelAxis(c table.Column) axis {
	c = c.AsText()
	a, used := axis{name: c.Name, labels: []string{}}, make([]bool, len(c.Labels))
	for _, code := range c.Ints {
		if code != table.Null && !used[code] {
			used[code], a.labels = true, append(a.labels, c.Labels[code])
		}
	}
	slices.Sort(a.labels)
	return a
}

// origin is the value, counted from zero or from 1970, whose coordinate is zero.
func (a axis) origin() float64 {
	if a.unit > 0 {
		return unitsBetween(time.Unix(0, 0), a.originTime, a.unit)
	}
	return float64(a.originInt)
}

// unitsBetween is to.Sub(from)/unit, without that method's limit of 292 years.
func unitsBetween(from, to time.Time, unit time.Duration) float64 {
	return (float64(to.Unix()-from.Unix())*1e9 + float64(to.Nanosecond()-from.Nanosecond())) / float64(unit)
}

// coordinates returns NaN for a missing value, and a negative number of its own for an unseen label.
// The result may be the column's own slice.
func (a axis) coordinates(c table.Column) ([]float64, error) {
	switch {
	case a.labels != nil:
		return a.codes(c.AsText()), nil
	case a.unit > 0:
		return a.elapsed(c)
	}
	values, err := c.Reals()
	if a.meridian != nil {
		return a.wrapped(values), err
	}
	if err != nil || a.originInt == 0 {
		return values, err
	}
	shifted := make([]float64, len(values))
	for i, v := range values {
		shifted[i] = v - float64(a.originInt)
		if c.Ints != nil && math.Abs(shifted[i]) < 0x1p62 {
			shifted[i] = float64(c.Ints[i] - a.originInt)
		}
	}
	return shifted, nil
}

// fromAbsolute returns the coordinates of values that count from zero, or from 1970. It takes them over.
func (a axis) fromAbsolute(values []float64) []float64 {
	if a.meridian != nil {
		return a.wrapped(values)
	}
	floats.AddConst(-a.origin(), values)
	return values
}

func (a axis) codes(c table.Column) []float64 {
	byCode := make([]float64, len(c.Labels))
	for code, label := range c.Labels {
		index, seen := slices.BinarySearch(a.labels, label)
		byCode[code] = float64(index)
		if !seen {
			hash := fnv.New64a()
			hash.Write([]byte(label))
			byCode[code] = -1 - float64(hash.Sum64()>>12)
		}
	}
	out := make([]float64, len(c.Ints))
	for i, code := range c.Ints {
		out[i] = math.NaN()
		if code != table.Null {
			out[i] = byCode[code]
		}
	}
	return out
}

func (a axis) elapsed(c table.Column) ([]float64, error) {
	out := make([]float64, c.Len())
	for i := range out {
		switch {
		case c.Missing(i):
			out[i] = math.NaN()
		case c.Tick == 0:
			reason := fmt.Sprintf("%q is not a date or time, as the model's %s is", c.Cell(i), a.name)
			return nil, &table.CellError{Column: c.Name, Row: i, Reason: reason}
		default:
			out[i] = unitsBetween(a.originTime, c.Time(i), a.unit)
		}
	}
	return out, nil
}

// unitName names one unit of the coordinate, for the units of slopes.
func (a axis) unitName() string {
	names := map[time.Duration]string{
		0: a.name, time.Nanosecond: "ns", time.Microsecond: "µs", time.Millisecond: "ms", time.Second: "second",
		time.Minute: "minute", time.Hour: "hour", table.Day: "day", 7 * table.Day: "week", 8766 * time.Hour: "year",
	}
	if name, ok := names[a.unit]; ok {
		return name
	}
	return "(" + a.unit.String() + ")"
}

// length returns a span in the axis's units.
func (a axis) length(flag string, s Span) (float64, error) {
	if s.Duration == 0 {
		return s.Length, require(finite(s.Length) && s.Length > 0 && a.labels == nil, "%s needs a positive length along %s", flag, a.name)
	}
	return float64(s.Duration) / float64(a.unit), require(a.unit > 0 && s.Duration > 0,
		"%s takes a positive duration only if %s holds dates or times; give a plain number", flag, a.name)
}
