package kernel

import (
	"math"
	"slices"
	"time"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
)

// Input describes one input of f.
type Input struct {
	Name string
	// Unit is the length of one unit of a time input, and zero otherwise.
	Unit time.Duration
	// Origin has been subtracted from the coordinates. Only positions in the text form need it.
	Origin float64
	// Label marks codes of text, which only the category kernel reads.
	Label bool
}

// Space is the domain of f.
type Space struct {
	Inputs []Input
	// LonLat is nil, or the indices of the two inputs that are degrees on the globe.
	LonLat []int
}

// dimensions is the number of embedded coordinates.
func (sp Space) dimensions() int {
	if sp.LonLat != nil {
		return len(sp.Inputs) + 3
	}
	return len(sp.Inputs)
}

// Embed turns sites with one coordinate per input into the sites that kernels and solvers take.
// On the globe it appends three Cartesian coordinates in km; otherwise it returns s.
func (sp Space) Embed(s *Sites) (*Sites, error) {
	if sp.LonLat == nil {
		return s, nil
	}
	for _, d := range sp.LonLat {
		if s.widest(d) > 0 {
			return nil, message.Errorf(message.BadData, "a mean over an interval of %q is not available on the globe", message.Column(sp.Inputs[d].Name))
		}
	}
	out := *s
	n := len(s.X[0])
	x, y, z := arrays.Roomy[float64](n), arrays.Roomy[float64](n), arrays.Roomy[float64](n)
	for a := range n {
		if lat := s.X[sp.LonLat[1]][a] + sp.origin(sp.LonLat[1]); math.Abs(lat) > 90+1e-9 {
			return nil, message.Errorf(message.BadData, "latitude %q is %g, outside −90 to 90; longitude comes first", message.Column(sp.Inputs[sp.LonLat[1]].Name), lat)
		}
		sinLon, cosLon := sp.sinCos(s, 0, a)
		sinLat, cosLat := sp.sinCos(s, 1, a)
		x[a], y[a], z[a] = earthRadius*cosLat*cosLon, earthRadius*cosLat*sinLon, earthRadius*sinLat
	}
	out.X = append(slices.Clip(s.X), x, y, z)
	if s.To != nil {
		out.To = append(slices.Clip(s.To), nil, nil, nil)
	}
	if slices.ContainsFunc(s.Along, func(d int32) bool { return slices.Contains(sp.LonLat, int(d)) }) {
		return sp.chainRule(&out), nil
	}
	return &out, nil
}

// sinCos is of an atom's longitude (0) or latitude (1). It is exact at multiples of 90°, so that all
// longitudes of a pole are one point.
func (sp Space) sinCos(s *Sites, which, atom int) (sin, cos float64) {
	angle := s.X[sp.LonLat[which]][atom] + sp.origin(sp.LonLat[which])
	quarters := math.Floor(angle/90 + 0.5)
	sin, cos = math.Sincos((angle - 90*quarters) * (math.Pi / 180))
	for range int64(quarters) & 3 {
		sin, cos = cos, -sin
	}
	return sin, cos
}

// chainRule adds to each derivative along longitude or latitude its three Cartesian parts.
func (sp Space) chainRule(s *Sites) *Sites {
	out, from := s.repeatAtoms(func(a int) int { return 1 + len(sp.tangent(s, a)) })
	for n := 0; n < len(from); n++ {
		for c, slope := range sp.tangent(s, int(from[n])) {
			n++
			out.Along[n] = int32(len(sp.Inputs) + c)
			out.Weight[n] *= slope * earthRadius * math.Pi / 180
		}
	}
	return out
}

// tangent is the derivative of the unit vector by the atom's angle, or nil if it has none.
func (sp Space) tangent(s *Sites, atom int) []float64 {
	sinLon, cosLon := sp.sinCos(s, 0, atom)
	sinLat, cosLat := sp.sinCos(s, 1, atom)
	switch int(s.Along[atom]) {
	case sp.LonLat[0]:
		return []float64{-cosLat * sinLon, cosLat * cosLon, 0}
	case sp.LonLat[1]:
		return []float64{-sinLat * cosLon, -sinLat * sinLon, cosLat}
	}
	return nil
}

// coordinateName names embedded coordinate d in messages.
func (sp Space) coordinateName(d int) string {
	if d < len(sp.Inputs) {
		return sp.Inputs[d].Name
	}
	return sp.Inputs[sp.LonLat[0]].Name + "," + sp.Inputs[sp.LonLat[1]].Name
}

// origin is what has been subtracted from embedded coordinate d.
func (sp Space) origin(d int) float64 {
	if d < len(sp.Inputs) {
		return sp.Inputs[d].Origin
	}
	return 0
}
