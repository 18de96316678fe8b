package ingest

import (
	"cmp"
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

// localClock turns the readings of a zone's clocks into instants, row after row.
type localClock struct {
	timetext.Clock
	last     time.Time
	step     time.Duration // from the row before that
	repeated lineRun       // rows whose reading the clocks showed twice
}

// zoneless reports whether a type's times are the readings of some clock.
func zoneless(typ arrow.DataType) bool {
	times, ok := arrowio.Plain(typ).(*arrow.TimestampType)
	return ok && times.TimeZone == ""
}

// localize shifts times that were read as UTC, in place. A reading that the clocks showed twice is
// the earlier instant, unless that would go back behind the row before, or stop an hourly series.
func (k *localClock) localize(c table.Column, before int) error {
	for i := range c.Ints {
		if c.Missing(i) {
			continue
		}
		wall := c.Time(i)
		at, later, ok := k.Instants(wall)
		if !ok {
			return cellError(c.Name, i, message.Errorf("skipped-time", "the clocks of %s skipped %s; for a clock that kept one offset all year, "+
				"give {Options.TimeZone} a zone such as Etc/GMT-1, which is an hour ahead of UTC", k.Zone, wall.Format(time.DateTime)))
		}
		if !later.Equal(at) {
			if k.repeated.add(before + i); !later.Before(k.last) && (at.Before(k.last) || at.Equal(k.last) && k.step == later.Sub(at)) {
				at = later
			}
		}
		k.step, k.last = at.Sub(k.last), at
		c.Ints[i] += int64(at.Sub(wall) / c.Tick)
	}
	return nil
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
