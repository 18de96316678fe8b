package spectral

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel"
)

// atom is one of a site's.
type atom struct {
	site, index int
	// along is the coordinate of its derivative, or −1, and operated lists that with those along which it is a mean.
	along    int
	operated []int
	// stretches are those of the process at hand.
	stretches []localStretch
}

// localStretch has ρ² at a point, and the slope of log ρ along its derivative.
type localStretch struct{ square, slope float64 }

func atomOf(sites *kernel.Sites, site, index int) atom {
	a := atom{site: site, index: index, along: -1}
	if sites.Along != nil {
		a.along = int(sites.Along[index])
	}
	for d := 0; !sites.Plain() && d < len(sites.X); d++ {
		if d == a.along || sites.Upper(d)[index] != sites.X[d][index] {
			a.operated = append(a.operated, d)
		}
	}
	return a
}

// operate takes the waves from their values at the atom's middle to their derivative or mean along a coordinate, with
// the ramps along it. values has their cosines and then their sines, a strip apart.
func (a atom) operate(values []float64, sites *kernel.Sites, d int, p *process, ramps []ramp, waves []wave) {
	half := (sites.Upper(d)[a.index] - sites.X[d][a.index]) / 2
	// The ramps make a polynomial in the distance from the middle.
	polynomial := []float64{1}
	for _, r := range ramps {
		if r.coord == d {
			polynomial = timesLine(polynomial, r.slope*(sites.X[d][a.index]+half-r.centre), r.slope)
		}
	}
	place, means := slices.Index(p.coords, d), make([]complex128, len(polynomial))
	for j, w := range waves {
		var omega, growth float64
		if place >= 0 {
			omega = w.frequency[place]
		}
		for k, s := range a.stretches {
			growth += s.slope * (p.stretches[k].dimensions - s.square*w.radii[k]*w.radii[k]) / 2
		}
		var factor, slope complex128
		powerMeans(means, omega, half)
		for k, c := range polynomial {
			if factor += complex(c, 0) * means[k]; k > 0 {
				slope += complex(c*float64(k), 0) * means[k-1]
			}
		}
		if d == a.along {
			factor = slope + complex(growth, omega)*factor
		}
		cos, sin := &values[j*strip], &values[(len(waves)+j)*strip]
		factor *= complex(*cos, *sin)
		*cos, *sin = real(factor), imag(factor)
	}
}

// timesLine multiplies a polynomial, whose constant comes first, by level + slope·x.
func timesLine(polynomial []float64, level, slope float64) []float64 {
	product := make([]float64, len(polynomial)+1)
	for k, c := range polynomial {
		product[k] += level * c
		product[k+1] = slope * c
	}
	return product
}

// powerMeans sets means[k] to the mean of x^k·exp(iωx) over |x| ≤ half.
func powerMeans(means []complex128, omega, half float64) {
	const seriesPhase, negligible = 2, 1e-17 // below that phase, integration by parts would lose digits
	theta, power := omega*half, 1.0
	if clear(means); math.Abs(theta) < seriesPhase {
		term := complex(1, 0) // (iθ)ⁿ/n!
		for n := 0; math.Abs(real(term)+imag(term)) > negligible; n++ {
			for k := n % 2; k < len(means); k += 2 {
				means[k] += term * complex(1/float64(n+k+1), 0)
			}
			term *= complex(0, theta/float64(n+1))
		}
	} else {
		sin, cos := math.Sincos(theta)
		ends, before := [2]complex128{complex(0, sin), complex(cos, 0)}, complex128(0)
		for k := range means {
			means[k] = (ends[k%2] - complex(float64(k), 0)*before) * complex(0, -1/theta)
			before = means[k]
		}
	}
	for k := range means {
		means[k] *= complex(power, 0)
		power *= half
	}
}
