package timetext

import (
	"slices"
	"testing"
	"time"
)

// Each list has the true instants of some rows, in minutes from when Berlin's clocks went back.
func TestASeriesRecoversItsInstantsFromTheirReadings(t *testing.T) {
	change := time.Date(2024, 10, 27, 1, 0, 0, 0, time.UTC)
	for name, minutes := range map[string][]int{
		"half-hourly":               {-90, -60, -30, 0, 30, 60},
		"hourly":                    {-120, -60, 0, 60},
		"hourly, two stations":      {-120, -120, -60, -60, 0, 0, 60, 60},
		"half-hourly, two stations": {-90, -90, -60, -60, -30, -30, 0, 0, 30, 30, 60, 60},
		"station after station":     {-120, -60, 0, 60, -120, -60, 0, 60},
		"newest first":              {90, 60, 30, 0, -30, -60, -90},
		"hourly, newest first":      {120, 60, 0, -60, -120},
		"starting within the hour":  {-40, -40, -20, 10},
	} {
		s, got := Series{Clock: Clock{Zone: Chosen("Europe/Berlin")}}, []int{}
		for _, m := range minutes {
			at, repeated, exists := s.Next(s.Reading(change.Add(time.Duration(m) * time.Minute)))
			if got = append(got, int(at.Sub(change).Minutes())); !exists || repeated != (m >= -60 && m < 60) {
				t.Errorf("%s: at %d, repeated is %v and exists is %v", name, m, repeated, exists)
			}
		}
		if !slices.Equal(got, minutes) {
			t.Errorf("%s: got %v, want %v", name, got, minutes)
		}
	}
}
