package grid

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

var (
	errBackwards = errors.New("the range ends before it starts")
	errStep      = errors.New("the step must be positive")
	errNoEnds    = errors.New("the data has no values to take start and end from")
)

// term is the part of a description that gives one column.
type term struct {
	data     table.Column
	text     string
	timeUnit time.Duration
	// zone is nil unless the caller chose one.
	zone     *time.Location
	warnings *[]notice.Notice
}

// isRange allows a range of labels that are all numbers.
func (t term) isRange() bool {
	return strings.Contains(t.text, "..") && (t.data.Labels == nil || label.AllNumbers(t.data.Labels))
}

func (t term) axis(points int) (axis, error) {
	a, err := t.values(points)
	if a.kind.Tick > 0 {
		if a.kind.Zone = t.data.Zone; t.zone != nil && !timetext.AreDates(t.data) {
			a.kind.Zone = t.zone.String()
		}
	}
	return a, err
}

func (t term) values(points int) (axis, error) {
	if !t.isRange() {
		return t.list()
	}
	if t.data = label.Narrowed(t.data); t.data.Labels != nil {
		values, _ := t.data.Reals() // they are all numbers
		t.data = table.Column{Name: t.data.Name, Floats: values}
	}
	from, rest, _ := strings.Cut(t.text, "..")
	to, step, stepped := strings.Cut(rest, "/")
	from, to, step = strings.TrimSpace(from), strings.TrimSpace(to), strings.TrimSpace(step)
	if stepped && step == "" {
		return axis{}, errStep
	}
	if t.data.Tick > 0 {
		return t.timeRange(from, to, step, points)
	}
	return t.numberRange(from, to, step, points)
}

// list makes the axis of one value, or of several with bars between them.
func (t term) list() (axis, error) {
	items := strings.Split(t.text, "|")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	switch {
	case t.data.Labels != nil:
		return t.labelList(items)
	case t.data.Tick > 0:
		times, err := parseEach(items, func(item string) (time.Time, error) { return t.instant(item, false) })
		return listed(table.Times(t.data.Name, times)), err
	}
	if whole, err := parseEach(items, t.integer); err == nil {
		return listed(table.Numbers(t.data.Name, whole)), nil
	}
	reals, err := parseEach(items, t.number)
	return listed(table.Numbers(t.data.Name, reals)), err
}

func (t term) labelList(items []string) (axis, error) {
	switch {
	case slices.Contains(t.data.Labels, t.text):
		items = []string{t.text}
	case t.text == "*":
		items = t.data.Labels
	case strings.Contains(t.text, ".."):
		return axis{}, errors.New("labels have no range; give one, a list such as a|b, or * for all")
	}
	if len(items) == 0 || slices.Contains(items, "") {
		return axis{}, errors.New("a label is missing")
	}
	return listed(table.Text(t.data.Name, items)), nil
}

func parseEach[T any](items []string, parse func(string) (T, error)) (values []T, err error) {
	values = make([]T, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		values[i], err = parse(items[i])
	}
	return values, err
}

func listed(c table.Column) axis {
	a := axis{kind: table.Column{Name: c.Name, Tick: c.Tick, Labels: c.Labels}, count: c.Len()}
	if c.Ints != nil {
		a.whole = func(i int) int64 { return c.Ints[i] }
	} else {
		a.real = func(i int) float64 { return c.Floats[i] }
	}
	return a
}

// anchor splits text such as end+5y into the row of the data at that end, and the signed offset.
// The row is −1 if text names no end.
func (t term) anchor(text string) (row int, offset string, err error) {
	for _, end := range []struct {
		name string
		sign int
	}{{"start", -1}, {"end", 1}} {
		rest, ok := strings.CutPrefix(text, end.name)
		rest = strings.ReplaceAll(rest, " ", "")
		if ok && (rest == "" || rest[0] == '+' || rest[0] == '-') {
			row, err = extremeRow(t.data, end.sign)
			return row, cmp.Or(rest, "0"), err
		}
	}
	return -1, "", nil
}

func extremeRow(c table.Column, sign int) (int, error) {
	best := -1
	for i := range c.Len() {
		switch {
		case c.Missing(i):
		case best < 0,
			c.Ints != nil && cmp.Compare(c.Ints[i], c.Ints[best]) == sign,
			c.Ints == nil && cmp.Compare(c.Floats[i], c.Floats[best]) == sign:
			best = i
		}
	}
	if best < 0 {
		return 0, errNoEnds
	}
	return best, nil
}
