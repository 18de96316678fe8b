// Package timetext reads the dates and durations that users type in flags, and converts between zones.
package timetext

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/gpfit/gpfit/internal/base/message"
)

// The calendar's mean units.
const (
	Day   = 24 * time.Hour
	Year  = 36525 * (Day / 100)
	Month = Year / 12
)

var layouts = []string{
	time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00",
	"2006-01-02T15:04", "2006-01", "2006", "20060102",
}

// ParseTime reads an ISO 8601 year, month, date or instant. Without a zone it is UTC.
func ParseTime(text string) (time.Time, error) {
	t, _, err := parseTime(text)
	return t, err
}

func parseTime(text string) (t time.Time, zoned bool, err error) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return t.UTC(), strings.Contains(layout, "Z"), nil
		}
	}
	return t, false, message.Errorf(message.BadOption, "%q is not an ISO 8601 date such as 2020-03-31 or 2020-03-31T12:00:00Z", text)
}

var units = map[string]time.Duration{
	"ns": time.Nanosecond, "us": time.Microsecond, "ms": time.Millisecond, "s": time.Second,
	"min": time.Minute, "h": time.Hour, "d": Day, "w": 7 * Day, "mo": Month, "y": Year,
	"nanosecond": time.Nanosecond, "microsecond": time.Microsecond, "millisecond": time.Millisecond,
	"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": Day, "week": 7 * Day,
	"month": Month, "year": Year,
}

// ParseUnit reads the name of a unit of time, such as d, day or days.
func ParseUnit(name string) (time.Duration, error) {
	unit, ok := units[name]
	if !ok && len(name) > len("min") {
		unit, ok = units[strings.TrimSuffix(name, "s")]
	}
	if !ok {
		return 0, message.Errorf(message.BadOption, "%q is not a unit of time; use ns, us, ms, s, min, h, d, w, mo or y", name)
	}
	return unit, nil
}

// Split reads a finite number and its unit, as in 90d. The unit is zero if there is none.
func Split(text string) (count float64, unit time.Duration, err error) {
	number := strings.TrimRightFunc(text, unicode.IsLetter)
	count, err = strconv.ParseFloat(number, 64)
	if err != nil {
		return 0, 0, message.Errorf(message.BadOption, "%q is neither a number nor a duration such as 12h, 90d or 1y", text)
	}
	if number != text {
		unit, err = ParseUnit(text[len(number):])
	}
	return count, unit, err
}

// Scale returns count units, to the nearest nanosecond.
func Scale(count float64, unit time.Duration) (time.Duration, error) {
	if math.Abs(count)*float64(unit) >= math.MaxInt64 {
		return 0, message.Errorf(message.BadOption, "a duration may be at most %d years", math.MaxInt64/Year)
	}
	whole, fraction := math.Modf(count)
	// Twelve digits undo the binary rounding of a decimal fraction such as 0.1.
	rest, _ := strconv.ParseFloat(strconv.FormatFloat(fraction*float64(unit), 'e', 11, 64), 64)
	return time.Duration(whole)*unit + time.Duration(math.Round(rest)), nil
}

// UnitsBetween is to.Sub(from)/unit, without that method's limit of 292 years.
func UnitsBetween(from, to time.Time, unit time.Duration) float64 {
	return (float64(to.Unix()-from.Unix())*1e9 + float64(to.Nanosecond()-from.Nanosecond())) / float64(unit)
}
