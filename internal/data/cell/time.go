package cell

import (
	"slices"
	"strings"
	"time"

	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/table"
)

// stamp is a date and time whose date may still be read in more than one order.
type stamp struct {
	parts     [3]datePart
	count     int
	separator byte          // the first between the parts
	clock     time.Duration // since midnight, less the zone's offset
	tick      time.Duration // what the spelling resolves
	zoned     bool
	offset    time.Duration // of the zone
}

// Offsets are the zones that a column's times have named.
type Offsets struct {
	// Zoned and Zoneless say that some times had one, and that some had none. Varied says that they differ.
	Zoned, Zoneless, Varied bool
	last                    time.Duration
}

func (o *Offsets) add(t *stamp) {
	if o.Zoneless = o.Zoneless || !t.zoned; t.zoned {
		o.Varied = o.Varied || o.Zoned && t.offset != o.last
		o.Zoned, o.last = true, t.offset
	}
}

// Zone is the offset that they share, or UTC if they differ. It is empty if there were none.
func (o Offsets) Zone() string {
	switch {
	case !o.Zoned:
		return ""
	case o.Varied:
		return "UTC"
	}
	return timetext.OffsetName(o.last)
}

// datePart is a number, or a month's name, which has no digits.
type datePart struct{ value, digits int }

// parseStamp reads a date, with or without a time of day and a zone.
func parseStamp(s string) (t stamp, ok bool) {
	t.tick = table.Day
	if len(s) >= 15 && s[8] == 'T' && leadingDigits(s) == 8 && leadingDigits(s[9:]) == 6 { // ISO 8601's basic form
		s = s[:4] + "-" + s[4:6] + "-" + s[6:11] + ":" + s[11:13] + ":" + s[13:]
	}
	if colon := strings.IndexByte(s, ':'); colon >= 0 {
		date := s[:colon]
		for date != "" && date[len(date)-1]-'0' <= 9 {
			date = date[:len(date)-1]
		}
		if !t.readClock(s[len(date):]) {
			return t, false
		}
		if s = date; s != "" && (s[len(s)-1]|0x20 == 't' || s[len(s)-1] == '_') {
			s = s[:len(s)-1]
		}
	}
	return t, t.readDate(s)
}

// number cuts from least to most digits off the front of s.
func number(s *string, least, most int) (v int, ok bool) {
	n := min(leadingDigits(*s), most)
	for _, digit := range []byte((*s)[:n]) {
		v = 10*v + int(digit-'0')
	}
	*s = (*s)[n:]
	return v, n >= least
}

// cut cuts prefix off s, in any letter case.
func cut(s *string, prefix string) bool {
	found := len(*s) >= len(prefix) && (*s)[0]|0x20 == prefix[0]|0x20 && strings.EqualFold((*s)[:len(prefix)], prefix)
	if found {
		*s = (*s)[len(prefix):]
	}
	return found
}

func (t *stamp) readClock(s string) bool {
	hour, ok := number(&s, 1, 2)
	if !ok || !cut(&s, ":") {
		return false
	}
	minute, ok := number(&s, 2, 2)
	second := 0
	if ok && cut(&s, ":") {
		second, ok = number(&s, 2, 2)
		if cut(&s, ".") || cut(&s, ",") {
			t.clock = fraction(&s)
		}
	}
	s = strings.TrimSpace(s)
	if pm := cut(&s, "pm"); pm || cut(&s, "am") {
		ok, hour = ok && hour >= 1 && hour <= 12, hour%12
		if pm {
			hour += 12
		}
	}
	t.tick = time.Second
	for t.clock%t.tick != 0 {
		t.tick /= 1000
	}
	t.clock += time.Duration(3600*hour+60*minute+second) * time.Second
	valid := minute < 60 && second <= 60 && (hour < 24 || t.clock == table.Day)
	return ok && valid && (s == "" || t.readZone(strings.TrimSpace(s)))
}

// fraction cuts the digits after a second's decimal mark.
func fraction(s *string) time.Duration {
	digits := min(leadingDigits(*s), 9)
	v, _ := number(s, 0, 9)
	for range 9 - digits {
		v *= 10
	}
	*s = (*s)[leadingDigits(*s):]
	return time.Duration(v)
}

// readZone takes Z, UTC, GMT and offsets. A name such as CST means several zones, and is refused
// unless an offset comes with it.
func (t *stamp) readZone(s string) bool {
	t.zoned = cut(&s, "z") || cut(&s, "utc") || cut(&s, "gmt")
	if s == "" {
		return true
	}
	sign := time.Duration(1)
	if cut(&s, "-") || cut(&s, typographicMinus) {
		sign = -1
	} else if !cut(&s, "+") {
		return false
	}
	hours, ok := number(&s, 1, 2)
	cut(&s, ":")
	minutes, _ := number(&s, 0, 2)
	t.offset = sign * time.Duration(60*hours+minutes) * time.Minute
	t.clock, t.zoned = t.clock-t.offset, true
	return ok && hours <= 18 && minutes < 60 && (s == "" || zoneName(s))
}

func zoneName(s string) bool {
	return s[0] == '[' || s[0] == ' ' && len(s) > 1 && (s[1] == '(' || leadingLetters(s[1:]) == len(s)-1)
}

func leadingLetters(s string) int {
	n := 0
	for n < len(s) && s[n]|0x20-'a' < 26 {
		n++
	}
	return n
}

func (t *stamp) readDate(s string) bool {
	for s != "" {
		var part datePart
		if letters := leadingLetters(s); letters > 0 {
			word := s[:letters]
			s = s[letters:]
			if part.value = 1 + abbreviated(word, months); part.value == 0 && (t.count > 0 || abbreviated(word, weekdays) < 0) {
				return false
			}
		} else {
			if part.digits = leadingDigits(s); part.digits == 0 || part.digits == 3 || part.digits > 4 {
				return false
			}
			part.value, _ = number(&s, 1, 4)
		}
		if part != (datePart{}) {
			if t.count == len(t.parts) {
				return false
			}
			t.parts[t.count] = part
			if t.count++; t.count == 1 && s != "" {
				t.separator = s[0]
			}
		}
		// A space, or one of , - . /
		for s != "" && (s[0] >= ',' && s[0] <= '/' || s[0] == ' ') {
			s = s[1:]
		}
	}
	return t.count == 3 || t.count == 2 && t.tick == table.Day
}

var (
	months   = strings.Fields("January February March April May June July August September October November December")
	weekdays = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")
)

// abbreviated returns the place of the name that starts with word, or −1.
func abbreviated(word string, names []string) int {
	return slices.IndexFunc(names, func(name string) bool { return len(word) >= 3 && cut(&name, word) })
}

// arrange returns the year, month and day under an order. A date that can be read in one way only
// is the same under all.
func (t *stamp) arrange(order Form) (year, month, day datePart) {
	a, b, c := t.parts[0], t.parts[1], t.parts[2]
	first := datePart{1, 1}
	switch {
	case t.count == 2 && a.digits == 4:
		return a, b, first
	case t.count == 2:
		return b, a, first
	case a.digits == 4:
		return a, b, c
	case a.digits == 0:
		return c, a, b
	case b.digits == 0 && (c.digits == 4 || order != YMD):
		return c, b, a
	case order == DMY:
		return c, b, a
	case order == MDY:
		return c, a, b
	}
	return a, b, c
}

// instant returns the time under an order, and whether its year had two digits.
func (t *stamp) instant(order Form) (at time.Time, shortYear, ok bool) {
	year, month, day := t.arrange(order)
	named := month.digits == 0
	shortYear = year.digits == 2
	switch {
	case day.digits == 0, year.digits != 2 && year.digits != 4:
		return at, false, false
	case t.count == 2 && (shortYear || !named && t.separator != '-' && t.separator != '/'):
		return at, false, false // 1958.03 is a number, and Jan-24 may be a day
	case shortYear && !named && (t.separator == ' ' || t.separator == ',' || t.separator != '/' && month.digits+day.digits < 4):
		return at, false, false // 1.2.30 is a version
	case shortYear:
		year.value = 1969 + (year.value+31)%100
	}
	at = time.Date(year.value, time.Month(month.value), day.value, 0, 0, 0, 0, time.UTC)
	return at.Add(t.clock), shortYear, month.value >= 1 && month.value <= 12 && day.value <= 31 && at.Day() == day.value
}

// ticks counts a time in steps since 1970, unless that overflows.
func ticks(at time.Time, tick time.Duration) (int64, bool) {
	if tick >= time.Second {
		return at.Unix() / int64(tick/time.Second), true
	}
	count := at.Unix()*int64(time.Second/tick) + int64(at.Nanosecond())/int64(tick)
	return count, tick > time.Nanosecond || fitsNanoseconds(at)
}

func fitsNanoseconds(at time.Time) bool { return at.Year() >= 1678 && at.Year() <= 2261 }
