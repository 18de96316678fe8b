package timetext

import (
	"time"

	"github.com/gpfit/gpfit/internal/base/message"
)

// Series turns the readings of a zone's clocks into instants, row after row.
type Series struct {
	Clock
	last time.Time
	step time.Duration // to last, from the instant before it
	// copies counts the rows in a run at last, and copiesBefore those at the instant before it.
	copies, copiesBefore int
}

// Next takes a reading as if it were in UTC. One that the clocks showed twice is the instant that the rows
// come to first, unless they have passed it. They also pass it where they go by the hour, and have had it as
// often as the hour before, which is once for each station of a long table.
func (s *Series) Next(wall time.Time) (at time.Time, repeated, exists bool) {
	at, second, exists := s.Instants(wall)
	if !exists {
		return at, false, false
	}
	if repeated = !second.Equal(at); repeated && s.copies > 0 {
		forward := 1
		if s.step < 0 && !at.After(s.last) { // the newest rows come first
			at, second, forward = second, at, -1
		}
		full := s.step == second.Sub(at) && s.copies >= s.copiesBefore
		if ahead := forward * at.Compare(s.last); forward*second.Compare(s.last) >= 0 && (ahead < 0 || ahead == 0 && full) {
			at = second
		}
	}
	if s.copies > 0 && at.Equal(s.last) {
		s.copies++
		return at, repeated, true
	}
	if s.copies > 0 {
		s.step = at.Sub(s.last)
	}
	s.last, s.copies, s.copiesBefore = at, 1, s.copies
	return at, repeated, true
}

// SkippedAdvice is for a reading that the clocks skipped.
var SkippedAdvice = message.New("", "for a clock that kept one offset all year, give {Options.TimeZone} a zone such as Etc/GMT-1, which is an hour ahead of UTC")
