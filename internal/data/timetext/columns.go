package timetext

import (
	"cmp"
	"slices"
	"time"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// MixedZones is the code of the warning that times with a zone have met times with none.
const MixedZones = "mixed-zones"

// AreDates reports whether a column holds calendar dates, which are the same on every clock.
func AreDates(c table.Column) bool { return c.Tick == Day && c.Zone == "" }

// Moved returns a copy of a column of times, in the given zone, with move applied to each.
func Moved(c table.Column, zone string, move func(time.Time) time.Time) table.Column {
	moved := table.Column{Name: c.Name, Ints: slices.Clone(c.Ints), Tick: min(c.Tick, time.Second), Zone: zone}
	for i, v := range c.Ints {
		if at := c.Time(i); v != table.Null {
			moved.Ints[i] = v*int64(c.Tick/moved.Tick) + int64(move(at).Sub(at)/moved.Tick)
		}
	}
	return moved
}

// Mixed warns of the first column of times that has a zone in one of the tables alone. The model's needs no rows.
func Mixed(model, given table.Table) []notice.Notice {
	for _, known := range model {
		i := slices.IndexFunc(given, func(c table.Column) bool { return c.Name == known.Name })
		if i < 0 || known.Tick == 0 {
			continue
		}
		switch c := given[i]; {
		case c.Tick == 0, (c.Zone == "") == (known.Zone == ""), !slices.ContainsFunc(c.Ints, func(v int64) bool { return v != table.Null }):
		case c.Zone != "":
			return noZoneRecorded(c.Name)
		case known.Zone != "UTC" || !AreDates(c):
			return []notice.Notice{message.New(MixedZones, "times given for %q have no zone and count as UTC, but the model's have one (%s); "+
				"write their offset, or give {Options.TimeZone}", message.Column(c.Name), known.Zone)}
		}
	}
	return nil
}

// Shifted is Mixed for any times that will be read in a chosen zone, where the model has none.
func Shifted(model table.Table) []notice.Notice {
	if i := slices.IndexFunc(model, func(c table.Column) bool { return c.Tick > 0 && !AreDates(c) }); i >= 0 {
		return noZoneRecorded(model[i].Name)
	}
	return nil
}

func noZoneRecorded(column string) []notice.Notice {
	return []notice.Notice{message.New(MixedZones, "times given for %q have a zone, but the model records none for its own, which count as UTC; "+
		"if they were local times, fit again with {Options.TimeZone}", message.Column(column))}
}

// ParseFor reads a time that was typed for a column, and warns as Mixed does. zone, which may be nil, is
// that of a time with none. Among calendar dates the result is a reading of that zone's clocks.
func ParseFor(c table.Column, text string, zone *time.Location) (time.Time, []notice.Notice, error) {
	t, zoned, err := parseTime(text)
	typed, clock := table.Times(c.Name, []time.Time{t}), Clock{Zone: cmp.Or(zone, time.UTC)}
	switch {
	case err != nil, zone != nil && AreDates(c) && !zoned:
		return t, nil, err
	case zone != nil && AreDates(c):
		return clock.Reading(t), nil, nil
	case zoned:
		typed.Zone = "UTC"
	case zone != nil:
		// A day starts even where the clocks skip midnight.
		if _, _, ok := clock.Instants(t); !ok && typed.Tick != Day {
			return t, nil, message.Errorf(message.BadOption, "the clocks of %s skipped %s", zone, text)
		}
		t, typed.Zone = clock.Instant(t), zone.String()
	}
	return t, Mixed(table.Table{c}, table.Table{typed}), nil
}
