package grid

import (
	"strings"
	"testing"
	"time"

	"github.com/gpfit/gpfit/table"
)

func TestGridsOnALocalClock(t *testing.T) {
	for _, c := range []struct{ zone, spec, want string }{
		{"Europe/Berlin", "2024-03-30..2024-04-01/1d", "03-30T00:00+01 03-31T00:00+01 04-01T00:00+02"},
		{"Europe/Berlin", "2024-03-30..2024-04-01T01:00/24h", "03-30T00:00+01 03-31T00:00+01 04-01T01:00+02"},
		{"Europe/Berlin", "2024-03-30T02:30..2024-03-30T02:30+2d/1d", "03-30T02:30+01 03-31T03:30+02 04-01T02:30+02"},
		{"Europe/Berlin", "2024-10-27T02:30+01:00..2024-10-28T02:30/1d", "10-27T02:30+01 10-28T02:30+01"},
		{"Europe/Berlin", "2024-10-26T12:00..2024-10-27T11:30/1d", "10-26T12:00+02"},
		{"Europe/Berlin", "2024-02-01..2024-04-01/1mo", "02-01T00:00+01 03-01T00:00+01 04-01T00:00+02"},
		{"Europe/London", "2024-03-25..2024-04-01/1w", "03-25T00:00+00 04-01T00:00+01"},
		{"America/Santiago", "2024-09-08", "09-08T01:00-03"},
		{"Europe/Berlin", "2024-03-31T02:30", "skipped"},
	} {
		zone, _ := time.LoadLocation(c.zone)
		g, err := ParseIn("t="+c.spec, table.Table{{Name: "t", Ints: []int64{0}, Tick: time.Second, Zone: "UTC"}}, 0, zone)
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: %v", c.spec, err)
			}
			continue
		}
		times, got := g.Rows(0, g.Len())[0], []string{}
		for i := range times.Len() {
			got = append(got, times.Time(i).In(zone).Format("01-02T15:04-07"))
		}
		if strings.Join(got, " ") != c.want || times.Zone != c.zone || g.Warnings() != nil {
			t.Errorf("%s: got %s in %q, and %v", c.spec, got, times.Zone, g.Warnings())
		}
	}
}
