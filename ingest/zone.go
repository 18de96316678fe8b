package ingest

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/arrowio"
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
