package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// extent summarises the data along one axis. Spacing and span are positive, and do not depend on
// the order of the rows.
type extent struct {
	spacing, span float64
	widest        float64 // the widest interval
}

func lineExtent(s *Sites, d int) extent {
	x, upper := s.X[d], s.Upper(d)
	if len(x) == 0 {
		return extent{spacing: 1, span: 1}
	}
	e, lo := extent{widest: s.widest(d)}, floats.Min(x)
	if e.span = floats.Max(upper) - lo; !(e.span > 0) {
		return extent{spacing: 1, span: 1}
	}
	e.spacing = medianGap(middleValues(x, lo, e.span), e.span)
	return e
}

// middleValues returns a copy of x or, to spare sorting a long x, of its values around the median.
func middleValues(x []float64, lo, span float64) []float64 {
	const enough, bins, enoughBins = 1 << 14, 1 << 12, 32
	perUnit := bins / span
	if len(x) <= enough || math.IsInf(perUnit, 0) || perUnit == 0 {
		return slices.Clone(x)
	}
	count := make([]int, bins+1)
	for _, v := range x {
		count[int((v-lo)*perUnit)]++
	}
	middle := 0
	for below := count[0]; 2*below < len(x); below += count[middle] {
		middle++
	}
	radius, values, occupied := 0, count[middle], 1
	for radius < bins && (values < enough || occupied < enoughBins) {
		radius++
		for _, bin := range [...]int{middle - radius, middle + radius} {
			if 0 <= bin && bin <= bins && count[bin] > 0 {
				values, occupied = values+count[bin], occupied+1
			}
		}
	}
	out := make([]float64, 0, values)
	for _, v := range x {
		if uint(int((v-lo)*perUnit)-middle+radius) <= uint(2*radius) {
			out = append(out, v)
		}
	}
	return out
}

// medianGap is the median distance between neighbouring distinct values, or else the span. It sorts x.
func medianGap(x []float64, span float64) float64 {
	slices.Sort(x)
	var gaps []float64
	for i := 1; i < len(x); i++ {
		if gap := x[i] - x[i-1]; gap > 1e-14*span {
			gaps = append(gaps, gap)
		}
	}
	if gaps == nil {
		return span
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

// globeExtent treats the sites as an even square with their spread, which turning the globe does
// not change.
func globeExtent(s *Sites, first int) extent {
	var squares float64
	for d := first; d < first+3; d++ {
		centre := meanPosition(s, d)
		for _, v := range s.X[d] {
			squares += (v - centre) * (v - centre)
		}
	}
	n := float64(len(s.X[0]))
	span := math.Sqrt(6 * squares / n)
	if !(span > 1e-9) {
		return extent{spacing: 1, span: 1}
	}
	return extent{spacing: span / math.Sqrt(n), span: span}
}

// meanPosition is the mean of the atoms' midpoints along coordinate d.
func meanPosition(s *Sites, d int) float64 {
	x, upper := s.X[d], s.Upper(d)
	if len(x) == 0 {
		return 0
	}
	var sum float64
	for a, v := range x {
		sum += (v - x[0]) + (upper[a] - x[0])
	}
	return x[0] + sum/float64(2*len(x))
}

// extentOf summarises the training sites along axes that share one parameter.
func (b *leafBinder) extentOf(axes ...axis) extent {
	all := extent{spacing: math.Inf(1)}
	for _, a := range axes {
		e, known := b.extents[a.coords[0]]
		if !known {
			if a.onGlobe() {
				e = globeExtent(b.Sites, len(b.space.Inputs))
			} else {
				e = lineExtent(b.Sites, a.coords[0])
			}
			b.extents[a.coords[0]] = e
		}
		all = extent{min(all.spacing, e.spacing), max(all.span, e.span), max(all.widest, e.widest)}
	}
	return all
}
