package schema

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/table"
)

// Axis turns a column into real coordinates, in the same way for training rows and queries.
// Times and huge integers lose an origin while they are still exact.
type Axis struct {
	Name string
	// Unit is positive for times, which count from Start. Integers count from Offset.
	Unit   time.Duration
	Start  time.Time
	Offset int64
	// Labels is not nil for text. It is sorted, as text or by ByValue, and a label's coordinate is its index.
	Labels []string
	rule   label.Rule
	// meridian is not nil for longitudes, which are taken to within 180° of it.
	meridian *float64
}

// NewAxis returns the axis that suits a training column.
func NewAxis(c table.Column, unit time.Duration) Axis {
	if c.Labels != nil {
		return LabelAxis(c)
	}
	a, lowest := Axis{Name: c.Name}, -1
	for i, v := range c.Ints {
		if v != table.Null && (lowest < 0 || v < c.Ints[lowest]) {
			lowest = i
		}
	}
	switch {
	case c.Tick > 0 && lowest >= 0:
		a.Unit, a.Start = unit, c.Time(lowest)
	case lowest >= 0 && math.Abs(float64(c.Ints[lowest])) > 0x1p52:
		a.Offset = int64(float64(c.Ints[lowest]/2)) * 2 // exact as a float too
	}
	return a
}

// LabelAxis takes each value of a column for a label.
func LabelAxis(c table.Column) Axis {
	return Axis{Name: c.Name, Labels: label.InUse(c)}
}

// Under returns the axis with another rule for the labels that it lacks.
func (a Axis) Under(rule label.Rule) Axis {
	a.rule = rule
	return a
}

// MatchesNumbers reports whether a label of the axis answers to other spellings.
func (a Axis) MatchesNumbers() bool { return a.rule == label.ByNumber && label.AnyNumber(a.Labels) }

// ByValue returns the axis with the labels that spell numbers first, and in numerical order.
func (a Axis) ByValue() Axis {
	a.Labels = slices.Clone(a.Labels)
	slices.SortFunc(a.Labels, compareByValue)
	return a
}

func compareByValue(a, b string) int {
	value := func(text string) float64 {
		if v, err := strconv.ParseFloat(text, 64); err == nil {
			return v
		}
		return math.Inf(1)
	}
	return cmp.Or(cmp.Compare(value(a), value(b)), cmp.Compare(a, b))
}

// origin is the value, counted from zero or from 1970, whose coordinate is zero.
func (a Axis) origin() float64 {
	if a.Unit > 0 {
		return timetext.UnitsBetween(time.Unix(0, 0), a.Start, a.Unit)
	}
	return float64(a.Offset)
}

// Coordinates returns NaN for a missing value, and a negative number of its own for an unseen label.
// The result may be the column's own slice.
func (a Axis) Coordinates(c table.Column) ([]float64, error) {
	switch {
	case a.Labels != nil:
		return a.codes(c.AsText()), nil
	case a.Unit > 0:
		return a.elapsed(c)
	}
	values, err := c.Reals()
	if a.meridian != nil {
		return a.wrapped(values), err
	}
	if err != nil || a.Offset == 0 {
		return values, err
	}
	shifted := arrays.Roomy[float64](len(values))
	for i, v := range values {
		shifted[i] = v - float64(a.Offset)
		if c.Ints != nil && c.Labels == nil && math.Abs(shifted[i]) < 0x1p62 {
			shifted[i] = float64(c.Ints[i] - a.Offset)
		}
	}
	return shifted, nil
}

// Known is Coordinates, but refuses a label that the axis lacks.
func (a Axis) Known(c table.Column) ([]float64, error) {
	values, err := a.Coordinates(c)
	for i := 0; a.Labels != nil && i < len(values); i++ {
		if values[i] < 0 {
			return nil, a.unseen(c, i)
		}
	}
	return values, err
}

func (a Axis) unseen(c table.Column, row int) error {
	return CellErrorf(unseenLabel, c.Name, row, "the label %.64q was not in the training rows, which have %s", c.Cell(row), message.Listed(a.Labels))
}

// fromAbsolute returns the coordinates of values that count from zero, or from 1970. It takes them over.
// Labels that are all numbers are given as those numbers, and others by their index.
func (a Axis) fromAbsolute(values []float64) []float64 {
	if a.rule != label.Format1 && label.AllNumbers(a.Labels) {
		return a.codes(table.Column{Floats: values}.AsText())
	}
	if a.meridian != nil {
		return a.wrapped(values)
	}
	floats.AddConst(-a.origin(), values)
	return values
}

func (a Axis) codes(c table.Column) []float64 {
	byCode := make([]float64, len(c.Labels))
	others := sync.OnceValue(func() *label.Index { return label.NewIndex(a.Labels, a.rule) })
	for code, text := range c.Labels {
		index, seen := slices.BinarySearch(a.Labels, text)
		if !seen {
			index = others().Find(text)
		}
		if byCode[code] = float64(index); index < 0 {
			hash := fnv.New64a()
			hash.Write([]byte(text))
			byCode[code] = -1 - float64(hash.Sum64()>>12)
		}
	}
	out := arrays.Roomy[float64](len(c.Ints))
	for i, code := range c.Ints {
		out[i] = math.NaN()
		if code != table.Null {
			out[i] = byCode[code]
		}
	}
	return out
}

func (a Axis) elapsed(c table.Column) ([]float64, error) {
	out := arrays.Roomy[float64](c.Len())
	for i := range out {
		switch {
		case c.Missing(i):
			out[i] = math.NaN()
		case c.Tick == 0:
			reason := fmt.Sprintf("%q is not a date or time, as the model's %s is", c.Cell(i), a.Name)
			return nil, &table.CellError{Column: c.Name, Row: i, Reason: reason}
		default:
			out[i] = timetext.UnitsBetween(a.Start, c.Time(i), a.Unit)
		}
	}
	return out, nil
}

// unitName names one unit of the coordinate, for the units of slopes.
func (a Axis) unitName() string {
	names := map[time.Duration]string{
		0: a.Name, time.Nanosecond: "ns", time.Microsecond: "µs", time.Millisecond: "ms", time.Second: "second",
		time.Minute: "minute", time.Hour: "hour", table.Day: "day", 7 * table.Day: "week", 8766 * time.Hour: "year",
	}
	if name, ok := names[a.Unit]; ok {
		return name
	}
	return "(" + a.Unit.String() + ")"
}

// Span is a distance along an axis: in its own units, or a Duration if it is a time.
type Span struct {
	Length   float64
	Duration time.Duration
}

// length returns a span, which the option gave, in the axis's units.
func (a Axis) length(option message.Option, s Span) (float64, error) {
	if s.Duration == 0 {
		return s.Length, message.Require(arith.Finite(s.Length) && s.Length > 0 && a.Labels == nil,
			"%s needs a positive length along %s", option, message.Column(a.Name))
	}
	return float64(s.Duration) / float64(a.Unit), message.Require(a.Unit > 0 && s.Duration > 0,
		"%s takes a positive duration only if %s holds dates or times; give a plain number", option, message.Column(a.Name))
}
