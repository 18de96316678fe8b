package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/internal/data/cell"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/table"
)

// localClock turns the readings of a zone's clocks into instants, batch after batch.
type localClock struct {
	timetext.Series
	repeated lineRun // rows whose reading the clocks showed twice
}

// zoneless reports whether a type's times are the readings of some clock.
func zoneless(typ arrow.DataType) bool {
	times, ok := arrowio.Plain(typ).(*arrow.TimestampType)
	return ok && times.TimeZone == ""
}

// localize shifts times that were read as UTC, in place.
func (k *localClock) localize(c table.Column, before int) error {
	for i := range c.Ints {
		if c.Missing(i) {
			continue
		}
		wall := c.Time(i)
		at, repeated, exists := k.Next(wall)
		if !exists {
			return cellError(c.Name, i, message.Errorf("skipped-time", "the clocks of %s skipped %s; %v", k.Zone, wall.Format(time.DateTime), timetext.SkippedAdvice))
		}
		if repeated {
			k.repeated.add(before + i)
		}
		c.Ints[i] += int64(at.Sub(wall) / c.Tick)
	}
	return nil
}

func (g *tableBuilder) warnOfRepeats(column string, zone *time.Location, rows lineRun) {
	if rows.count > 0 {
		g.scan.warn("repeated-time", "%v", cellFault(g.places.name(rows.first), column, fmt.Sprintf("the clocks of %s showed the times of %d rows twice; "+
			"the order of the rows decides which is meant", zone, rows.count)))
	}
}

// warnOfMadeRepeats is warnOfRepeats for the times that expressions have made.
func (g *tableBuilder) warnOfMadeRepeats(made table.Table) {
	for _, c := range made {
		if c.Tick == 0 || c.Zone == "" {
			continue
		}
		clock, rows := timetext.Clock{Zone: timetext.Chosen(c.Zone)}, lineRun{}
		for i := range c.Ints {
			if c.Missing(i) {
				continue
			}
			if earlier, later, _ := clock.Instants(clock.Reading(c.Time(i))); !later.Equal(earlier) {
				rows.add(i)
			}
		}
		g.warnOfRepeats(c.Name, clock.Zone, rows)
	}
}

// settleZone takes the model's zone unless the caller gave one, which needs a name that a model can keep.
func (r *request) settleZone() (err error) {
	option, name := message.Option("Columns.TimeZone"), r.roles.TimeZone
	if r.TimeZone != nil {
		option, name = "Options.TimeZone", r.TimeZone.String()
		// A zone from time.FixedZone may have any name.
		if start, end := time.Unix(0, 0).In(r.TimeZone).ZoneBounds(); start.IsZero() && end.IsZero() && r.TimeZone != time.Local && !strings.Contains(name, "/") {
			_, offset := time.Unix(0, 0).In(r.TimeZone).Zone()
			name = timetext.OffsetName(time.Duration(offset) * time.Second)
		}
	}
	if name == "" {
		return nil
	}
	if r.TimeZone, err = timetext.Location(name); err != nil {
		return message.Errorf("", "%s: %w", option, err)
	}
	r.zoneName = r.TimeZone.String()
	return nil
}

// zoned gives a finished column of times its zone: the caller's, or else the one that it came with.
func (s *scan) zoned(c table.Column, source *column) table.Column {
	if c.Tick == 0 {
		return c
	}
	if s.TimeZone == nil {
		s.warnOfUnknownZone(source)
		if offsets := source.offsets(); offsets.Zoned {
			if s.warnOfOffsets(source, offsets); source.allText() {
				c.Zone = offsets.Zone()
			}
		}
		return c
	}
	like, _ := s.Like.Column(c.Name) // one that is not there has no kind
	clock := timetext.Clock{Zone: s.TimeZone}
	switch dates := timetext.AreDates(c); {
	case dates && like.Zone != "":
		return timetext.Moved(c, s.zoneName, clock.Instant)
	case dates:
	case timetext.AreDates(like):
		return timetext.Moved(c, "", clock.Reading)
	default:
		c.Zone = s.zoneName
	}
	return c
}

// keptAsDates returns new rows of a column in which a model that has a zone holds dates. A time of day among
// those would leave the column on no clock, so that later rows and queries would be shifted against it.
func (s *scan) keptAsDates(c table.Column, source *column) (table.Column, error) {
	like, _ := s.Like.Column(c.Name) // one that is not there has no kind
	if s.query || s.roles.TimeZone == "" || c.Tick == 0 || !timetext.AreDates(like) {
		return c, nil
	}
	perDay, days := int64(table.Day/c.Tick), slices.Clone(c.Ints)
	for i, v := range days {
		switch {
		case v == table.Null:
		case v%perDay == 0:
			days[i] = v / perDay
		case source.use == cell.Unused:
			days[i] = table.Null
		default:
			return c, cellError(c.Name, i, message.Errorf(message.BadCell, "%s has a time of day, but the model has calendar dates in %s; fit all the rows together",
				c.Time(i).Format(time.DateTime), s.roles.TimeZone))
		}
	}
	return table.Column{Name: c.Name, Ints: days, Tick: table.Day}, nil
}

// warnOfUnknownZone warns where hours or days would be counted in UTC, in place of a zone that a file names.
func (s *scan) warnOfUnknownZone(c *column) {
	for _, p := range s.parts {
		i, fed := c.fieldIn[p]
		if !fed || s.query {
			continue
		}
		times, ok := arrowio.Plain(p.fields[i].typ).(*arrow.TimestampType)
		if ok && times.TimeZone != "" && timetext.Chosen(times.TimeZone) == nil && expr.Set(s.roles.Expressions).ReadsClockOf(c.name) {
			s.warn("unknown-zone", "%s: the zone %.80q of column %q is not known, so hours and days are counted in UTC; for the local clock, give {Options.TimeZone}",
				s.name, times.TimeZone, message.Column(c.name))
		}
	}
}

// offsets says which zones the column's text and its files' types have named.
func (c *column) offsets() (o cell.Offsets) {
	if c.textual {
		o = c.survey.Offsets
	}
	zone := o.Zone()
	for p, i := range c.fieldIn {
		if kind, _ := kindOf(p.fields[i].typ); kind.Tick > 0 {
			o.Varied = o.Varied || zone != "" && kind.Zone != "" && zone != kind.Zone
			o.Zoned, o.Zoneless, zone = o.Zoned || kind.Zone != "", o.Zoneless || kind.Zone == "", cmp.Or(zone, kind.Zone)
		}
	}
	return o
}

// warnOfOffsets warns where a column that is in use has no one zone, and the caller gave none.
func (s *scan) warnOfOffsets(c *column, o cell.Offsets) {
	if s.TimeZone != nil || c.use == cell.Unused {
		return
	}
	if o.Zoned && o.Zoneless {
		s.warn(timetext.MixedZones, "%s: column %q has times with a zone, and times with none, which count as UTC; give their zone as {Options.TimeZone}",
			s.name, message.Column(c.name))
	}
	if o.Varied && !s.query && expr.Set(s.roles.Expressions).ReadsClockOf(c.name) {
		s.warn("varied-offsets", "%s: the times of column %q differ in their zones or offsets, so hours and days are counted in UTC; "+
			"for the local clock, give {Options.TimeZone}", s.name, message.Column(c.name))
	}
}
