package timetext

import "time"

// Clock finds when the clocks of a zone showed a reading. It is not safe for concurrent use.
type Clock struct {
	Zone *time.Location
	// Readings between from and to are more than a day from any change, and have this offset.
	from, to time.Time
	offset   time.Duration
}

// Instants takes a reading as if it were in UTC. The instants differ where the clocks went back, and
// there is none where they jumped ahead.
func (c *Clock) Instants(wall time.Time) (earlier, later time.Time, ok bool) {
	if wall.After(c.from) && wall.Before(c.to) {
		return wall.Add(-c.offset), wall.Add(-c.offset), true
	}
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(c.Zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	start, end := wall.In(c.Zone).ZoneBounds()
	if end.IsZero() {
		end = wall.Add(100 * Year)
	}
	c.from, c.to, c.offset = start.Add(Day), end.Add(-Day), offsetAt(wall)
	for _, near := range []time.Duration{-Day, Day} {
		offset := offsetAt(wall.Add(near))
		if at := wall.Add(-offset); offsetAt(at) == offset {
			if later = at; !ok {
				earlier, ok = at, true
			}
		}
	}
	return earlier, later, ok
}

// Instant is the earlier of Instants. A reading that the clocks skipped moves on by the length of their jump.
func (c *Clock) Instant(wall time.Time) time.Time {
	if at, _, ok := c.Instants(wall); ok {
		return at
	}
	_, before := wall.Add(-Day).In(c.Zone).Zone()
	return wall.Add(-time.Duration(before) * time.Second)
}

// Reading returns what the clocks showed at an instant, as if it were in UTC.
func (c *Clock) Reading(at time.Time) time.Time {
	_, offset := at.In(c.Zone).Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}
