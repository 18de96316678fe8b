package schema

import (
	"slices"

	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

func timesOf(set Dataset) (times table.Table) {
	for _, c := range set.Table {
		if c.Tick == 0 || !slices.Contains(set.Roles.QueryNames(), c.Name) {
			continue
		}
		times = append(times, table.Column{Name: c.Name, Tick: c.Tick, Zone: c.Zone})
		for _, v := range set.Roles.Intervals {
			if v.From == c.Name {
				times = append(times, table.Column{Name: v.Input, Tick: c.Tick, Zone: c.Zone})
			}
		}
	}
	return times
}

// MixedZones warns where a table's times have a zone and the model's have none, or the reverse.
func (s *Schema) MixedZones(t table.Table) []notice.Notice {
	if s.ZonesUnknown {
		return nil
	}
	known := s.times
	for _, v := range s.Intervals {
		if c, err := s.times.Column(v.Input); err == nil {
			known = append(slices.Clip(known), table.Column{Name: v.From, Tick: c.Tick, Zone: c.Zone}, table.Column{Name: v.To, Tick: c.Tick, Zone: c.Zone})
		}
	}
	return timetext.Mixed(known, t)
}
