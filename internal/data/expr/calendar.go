package expr

import (
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/table"
)

// hourOf is the reading of the clock, so that a day of 23 or 25 hours keeps its habits.
func hourOf(t time.Time) float64 {
	h, m, s := t.Clock()
	return float64(h) + (float64(60*m+s)+float64(t.Nanosecond())/1e9)/3600
}

// local calls put with each time on the expression's clock. A calendar date is the same on every clock.
func (e *evaluation) local(n *node, c table.Column, put func(row int, t time.Time)) error {
	if c.Tick == 0 {
		return e.wrongKind(n, c, 0, "a date or time; date() makes one")
	}
	zone := e.zone
	if c.Tick == table.Day && c.Zone == "" {
		zone = time.UTC
	}
	for i := range c.Len() {
		if !c.Missing(i) {
			put(i, c.Time(i).In(zone))
		}
	}
	return nil
}

func clockNumber(f func(time.Time) float64) operation {
	return operation{most: 1, calendar: true, apply: func(e *evaluation, n *node, args []table.Column) (table.Column, error) {
		out := arrays.NaNs(args[0].Len())
		return table.Column{Floats: out}, e.local(n.args[0], args[0], func(i int, t time.Time) { out[i] = f(t) })
	}}
}

func clockLabel(f func(time.Time) string) operation {
	return operation{most: 1, calendar: true, labels: true, apply: func(e *evaluation, n *node, args []table.Column) (table.Column, error) {
		out := make([]string, args[0].Len())
		err := e.local(n.args[0], args[0], func(i int, t time.Time) { out[i] = f(t) })
		return table.Text("", out), err
	}}
}

// date takes a day, as Y,M,D or YYYYMMDD or a date, and then any of the hour, minute and second.
func date(e *evaluation, n *node, args []table.Column) (table.Column, error) {
	parts := make([][]float64, len(args))
	for k, c := range args {
		var err error
		if parts[k], err = e.datePart(n.args[k], c, k); err != nil {
			return table.Column{}, err
		}
	}
	times, clock, row := make([]time.Time, e.table.Rows()), timetext.Series{Clock: timetext.Clock{Zone: time.UTC}}, make([]float64, len(args))
	// With no hour it is a calendar date, which has no zone.
	timed := len(args) != 1 && (len(args) != 3 || slices.ContainsFunc(parts[0], isCompact))
	if timed {
		clock.Zone = e.zone
	}
	for i := range times {
		for k := range row {
			row[k] = parts[k][i]
		}
		if slices.ContainsFunc(row, math.IsNaN) {
			continue
		}
		wall, reason := wallTime(row)
		if reason != "" {
			e.refuse(n, args, i, reason)
		} else if at, _, exists := clock.Next(wall); exists {
			times[i] = at
		} else {
			e.refuse(n, args, i, message.New("", "is a time that the clocks of %s skipped; %v", e.Zone, timetext.SkippedAdvice))
		}
	}
	c := table.Times("", times)
	if timed {
		c.Zone = e.Zone
	}
	return c, nil
}

var clockText = regexp.MustCompile(`^(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$`)

// datePart reads argument k as numbers: a date as YYYYMMDD, and a clock's reading such as 13:45 as hours.
func (e *evaluation) datePart(n *node, c table.Column, k int) ([]float64, error) {
	out := arrays.NaNs(c.Len())
	if k == 0 && c.Tick > 0 {
		return out, e.local(n, c, func(i int, t time.Time) { out[i] = float64(10000*t.Year() + 100*int(t.Month()) + t.Day()) })
	}
	if k == 0 || !slices.ContainsFunc(c.Labels, clockText.MatchString) {
		return e.reals(n, c)
	}
	for i := range out {
		match := clockText.FindStringSubmatch(c.Cell(i))
		if match == nil && !c.Missing(i) {
			return nil, e.wrongKind(n, c, i, "a time of day such as 13:45")
		} else if match != nil {
			d, _ := time.ParseDuration(match[1] + "h" + match[2] + "m0" + match[3] + "s")
			out[i] = d.Hours()
		}
	}
	return out, nil
}

// isCompact reports whether a day is written as YYYYMMDD.
func isCompact(first float64) bool { return first >= 1e7 }

// wallTime returns the reading that date's arguments spell, as if it were in UTC, or why they spell none.
func wallTime(parts []float64) (wall time.Time, reason string) {
	day, clock := parts[:min(3, len(parts))], parts[min(3, len(parts)):]
	if compact := parts[0]; isCompact(compact) || len(parts) < 3 {
		day, clock = []float64{math.Floor(compact / 1e4), math.Mod(math.Floor(compact/100), 100), math.Mod(compact, 100)}, parts[1:]
	}
	wall = time.Date(int(day[0]), time.Month(day[1]), int(day[2]), 0, 0, 0, 0, time.UTC)
	switch y, m, d := wall.Date(); {
	case len(parts) >= 3 && day[0] >= 0 && day[0] < 100:
		return wall, "has a year with no century; add one, as in YY+1900"
	case float64(y) != day[0] || float64(m) != day[1] || float64(d) != day[2] || y < 100 || y > 9999 || len(clock) > 3:
		return wall, "is not a date"
	}
	seconds := 0.0
	if len(clock) == 1 && clock[0] > 24 && clock[0] <= 24*3600 {
		return wall, "is not a time of day; the times of day of a workbook or of Parquet are seconds, which need /3600"
	}
	for k, v := range clock {
		// A minute may have a leap second, and hour 24 is the next midnight.
		if seconds += v * [...]float64{3600, 60, 1}[k]; v < 0 || k > 0 && v >= float64(59+k) || seconds > 24*3600 {
			return wall, "is not a time of day"
		}
	}
	return wall.Add(time.Duration(math.Round(seconds*1e6)) * time.Microsecond), ""
}
