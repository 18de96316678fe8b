package schema

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/table"
)

// setGlobe marks two inputs as degrees. Wherever the longitude is read, by the kernel, the trend
// or the noise, all the names of one meridian then have one coordinate.
func (s *Schema) setGlobe(t table.Table, lonLat []string) error {
	for _, name := range lonLat {
		d := slices.Index(s.X, name)
		if s.inputs[d].Unit > 0 || s.inputs[d].Labels != nil {
			return message.Errorf(message.BadData, "column %q must hold degrees, for {Options.LonLat}", message.Column(name))
		}
		s.Space.LonLat = append(s.Space.LonLat, d)
	}
	for _, axes := range append(arrays.Map(s.covariates, func(c covariate) []Axis { return c.numbers }), s.inputs, s.varies) {
		for k := range axes {
			if axes[k].Name == lonLat[0] && axes[k].Labels == nil {
				axes[k].meridian = &s.Meridian
			}
		}
	}
	if c, err := t.Column(lonLat[0]); err == nil {
		longitudes, _ := c.Reals() // the reader reports a fault
		s.Meridian = centralMeridian(longitudes)
	}
	return nil
}

// centralMeridian returns the mean direction of longitudes that gather in one region, and otherwise
// the middle of their range, so that the seam stays where the data has it.
func centralMeridian(longitudes []float64) float64 {
	var east, north, count float64
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, degrees := range longitudes {
		if arith.Finite(degrees) {
			sin, cos := math.Sincos(degrees * math.Pi / 180)
			east, north, count = east+sin, north+cos, count+1
			lowest, highest = min(lowest, degrees), max(highest, degrees)
		}
	}
	if count == 0 {
		return 0
	}
	middle := lowest/2 + highest/2
	if math.Hypot(east, north) < count/2 {
		return middle
	}
	return middle + math.Remainder(math.Atan2(east, north)*180/math.Pi-middle, 360)
}

// wrapped returns a copy of the longitudes, in [meridian − 180, meridian + 180).
func (a Axis) wrapped(longitudes []float64) []float64 {
	out := arrays.WithRoom(longitudes)
	for i, degrees := range out {
		if arith.Finite(degrees) {
			out[i] -= 360 * math.Floor((degrees-*a.meridian)/360+0.5)
		}
	}
	return out
}
