package grid

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"time"

	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/table"
)

var (
	errYears    = errors.New("dates must lie in the years 2 to 9999")
	errTooFine  = errors.New("steps this fine need dates in the years 1678 to 2261")
	dateAndStep = regexp.MustCompile(`^(.+?)([+-][0-9.]+[a-z]+)$`)
)

func (t term) timeRange(from, to, step string, points int) (axis, error) {
	count, unit, err := timetext.Split(cmp.Or(step, "1"))
	if err != nil {
		return axis{}, err
	}
	monthly := unit == timetext.Month
	ends, err := parseEach([]string{from, to}, func(text string) (time.Time, error) { return t.instant(text, monthly) })
	switch {
	case err != nil:
		return axis{}, err
	case ends[1].Before(ends[0]):
		return axis{}, errBackwards
	case count <= 0:
		return axis{}, errStep
	case monthly:
		return t.months(ends[0], ends[1], count)
	case step == "":
		// A tick well below the spacing keeps the points even.
		spacing := ends[1].Sub(ends[0]) / time.Duration(points)
		c, err := t.counted(ends, func(tick time.Duration) bool { return spacing == 0 || tick <= max(spacing/1000, 1) })
		if err != nil {
			return axis{}, err
		}
		return wholeSpread(table.Column{Name: c.Name, Tick: c.Tick}, c.Ints[0], c.Ints[1], points)
	}
	by, err := timetext.Scale(count, cmp.Or(unit, t.timeUnit))
	if err != nil {
		return axis{}, err
	}
	return t.timeSteps(ends, by)
}

func (t term) timeSteps(ends []time.Time, step time.Duration) (axis, error) {
	if step <= 0 {
		return axis{}, errStep
	}
	if step%table.Day == 0 && ends[0].Equal(ends[0].Truncate(table.Day)) {
		ends[1] = ends[1].Truncate(table.Day) // so that dates stay dates
	}
	c, err := t.counted(ends, func(tick time.Duration) bool { return step%tick == 0 })
	if err != nil {
		return axis{}, err
	}
	return wholeSteps(table.Column{Name: c.Name, Tick: c.Tick}, c.Ints[0], c.Ints[1], int64(step/c.Tick))
}

// counted returns the times in the coarsest tick that holds them and is fine enough.
func (t term) counted(times []time.Time, fine func(tick time.Duration) bool) (table.Column, error) {
	like := table.Column{Name: t.data.Name, Ints: []int64{}}
	for _, like.Tick = range []time.Duration{table.Day, time.Second, time.Microsecond, time.Nanosecond} {
		if fine(like.Tick) {
			break
		}
	}
	c, _, err := table.Unify(table.Times(t.data.Name, times), like)
	if err != nil {
		return c, errTooFine
	}
	return c, nil
}

func (t term) months(from, to time.Time, step float64) (axis, error) {
	if step != math.Trunc(step) || step > maxMonths {
		return axis{}, errors.New("a step in months must be a whole number")
	}
	var times []time.Time
	for next := from; !next.After(to); next = addMonths(from, len(times)*int(step)) {
		times = append(times, next)
	}
	return listed(table.Times(t.data.Name, times)), nil
}

// addMonths keeps the day of the month, or takes the last day of a month that is too short.
func addMonths(t time.Time, months int) time.Time {
	later := t.AddDate(0, months, 0)
	if later.Day() != t.Day() {
		return later.AddDate(0, 0, -later.Day())
	}
	return later
}

// instant reads a date or an end of the data, with an optional offset.
func (t term) instant(text string, calendarYears bool) (time.Time, error) {
	row, offset, err := t.anchor(text)
	var base time.Time
	switch parts := dateAndStep.FindStringSubmatch(text); {
	case err != nil:
	case row >= 0:
		base = t.data.Time(row)
	case parts != nil:
		base, err = timetext.ParseTime(parts[1])
		offset = parts[2]
	default:
		base, err = timetext.ParseTime(text)
	}
	if err == nil && offset != "" && offset != "0" {
		base, err = t.shifted(base, offset, calendarYears)
	}
	if err == nil && (base.Year() < 2 || base.Year() > 9999) {
		err = errYears
	}
	return base, err
}

func (t term) shifted(base time.Time, offset string, calendarYears bool) (time.Time, error) {
	count, unit, err := timetext.Split(offset)
	if err != nil {
		return base, err
	}
	if unit == timetext.Year && calendarYears {
		count, unit = 12*count, timetext.Month
	}
	if unit == timetext.Month && count == math.Trunc(count) && math.Abs(count) <= maxMonths {
		return addMonths(base, int(count)), nil
	}
	by, err := timetext.Scale(count, cmp.Or(unit, t.timeUnit))
	return base.Add(by), err
}
