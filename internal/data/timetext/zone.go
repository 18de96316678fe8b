package timetext

import (
	"cmp"
	"sync"
	"time"
	_ "time/tzdata" // for machines that have no zone files

	"github.com/gpfit/gpfit/internal/base/message"
)

const offsetLayout = "-07:00"

// locations saves each query from reading a zone's rules again.
var locations sync.Map

// Location returns the zone of an IANA name, or of an offset such as +09:00. The empty name is UTC.
func Location(name string) (*time.Location, error) {
	if zone, known := locations.Load(name); known {
		return zone.(*time.Location), nil
	}
	for _, layout := range []string{offsetLayout, "-0700", "-07"} {
		if t, err := time.Parse(layout, name); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(t.Format(offsetLayout), offset), nil
		}
	}
	zone, err := time.LoadLocation(name)
	// A model must mean the same on every machine, which Local would not.
	if err != nil || zone == time.Local {
		return nil, message.Errorf(message.BadOption, "%.80q is not a time zone such as Europe/Zurich or +01:00", name)
	}
	locations.Store(name, zone)
	return zone, nil
}

// Chosen is Location for a name that has been checked, and nil for the empty one.
func Chosen(name string) *time.Location {
	if name == "" {
		return nil
	}
	zone, _ := Location(name)
	return zone
}

// KnownZone returns a file's name for a zone as Location takes it, or UTC if there is no such zone.
func KnownZone(name string) string {
	if name == "" {
		return ""
	}
	return cmp.Or(Chosen(name), time.UTC).String()
}

// OffsetName names the zone that is always this far ahead of UTC.
func OffsetName(offset time.Duration) string {
	if offset == 0 {
		return "UTC"
	}
	return time.Unix(0, 0).In(time.FixedZone("", int(offset/time.Second))).Format(offsetLayout)
}
