package timetext

import (
	"sync"
	"time"
	_ "time/tzdata" // for machines that have no zone files

	"github.com/gpfit/gpfit/internal/base/message"
)

// locations saves each query from reading a zone's rules again.
var locations sync.Map

// Location returns the zone of an IANA name, or of an offset such as +09:00. The empty name is UTC.
func Location(name string) (*time.Location, error) {
	if zone, known := locations.Load(name); known {
		return zone.(*time.Location), nil
	}
	if t, err := time.Parse("-07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	zone, err := time.LoadLocation(name)
	// A model must mean the same on every machine, which Local would not.
	if err != nil || zone == time.Local {
		return nil, message.Errorf(message.BadOption, "%.80q is not a time zone such as Europe/Zurich or +01:00", name)
	}
	locations.Store(name, zone)
	return zone, nil
}
