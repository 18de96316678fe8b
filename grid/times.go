package grid

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"time"

	"github.com/gpfit/gpfit/internal/base/message"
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
	if t.clock().Zone != time.UTC && isDays(by, cmp.Or(unit, t.timeUnit)) {
		return t.localDays(ends, by)
	}
	return t.timeSteps(ends, by)
}

// clock is the one on which days and months are counted.
func (t term) clock() *timetext.Clock {
	if t.zone == nil || timetext.AreDates(t.data) {
		return &timetext.Clock{Zone: time.UTC}
	}
	return &timetext.Clock{Zone: t.zone}
}

// isDays tells 1d, which a change of the clocks may stretch, from 24h.
func isDays(length, unit time.Duration) bool { return unit >= table.Day && length%table.Day == 0 }

// localDays steps by whole days on the local clock.
func (t term) localDays(ends []time.Time, step time.Duration) (axis, error) {
	c, err := t.counted(ends, func(tick time.Duration) bool { return tick <= time.Second })
	if err != nil || step <= 0 {
		return axis{}, cmp.Or(err, errStep)
	}
	from, days, perSecond := ends[0], int(step/table.Day), int64(time.Second/c.Tick)
	count := 1 + int((ends[1].Unix()-from.Unix())/int64(step/time.Second))
	for count++; t.later(from, 0, (count-1)*days).After(ends[1]); {
		count--
	}
	return axis{kind: table.Column{Name: c.Name, Tick: c.Tick}, count: count, whole: func(i int) int64 {
		return c.Ints[0] + (t.later(from, 0, i*days).Unix()-from.Unix())*perSecond
	}}, nil
}

// later moves along the calendar, and keeps the local time of day.
func (t term) later(at time.Time, months, days int) time.Time {
	if months == 0 && days == 0 {
		return at // which may be the second of two with one reading
	}
	clock := t.clock()
	return clock.Instant(addMonths(clock.Reading(at), months).AddDate(0, 0, days))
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
	for next := from; !next.After(to); next = t.later(from, len(times)*int(step), 0) {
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
		base, err = t.typed(parts[1])
		offset = parts[2]
	default:
		base, err = t.typed(text)
	}
	if err == nil && offset != "" && offset != "0" {
		base, err = t.shifted(base, offset, calendarYears)
	}
	if err == nil && (base.Year() < 2 || base.Year() > 9999) {
		err = errYears
	}
	return base, err
}

func (t term) typed(text string) (time.Time, error) {
	at, warnings, err := timetext.ParseFor(t.data, text, t.zone)
	*t.warnings = message.WithNew(*t.warnings, warnings...)
	return at, err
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
		return t.later(base, int(count), 0), nil
	}
	by, err := timetext.Scale(count, cmp.Or(unit, t.timeUnit))
	if isDays(by, cmp.Or(unit, t.timeUnit)) {
		return t.later(base, 0, int(by/table.Day)), err
	}
	return base.Add(by), err
}
