package spectral

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/kernel"
)

// law is that of a number which sets a frequency. It is read from the top, so that its high tail keeps its digits.
type law struct {
	// above[k] is the mass above place k, and falls from 1 to 0.
	above []float64
	// value is the number at a place, which may lie between two.
	value func(place float64) float64
}

// lawOf takes the masses between the places, in any unit.
func lawOf(masses []float64, value func(place float64) float64) *law {
	l := &law{above: make([]float64, len(masses)+1), value: value}
	for k, mass := range slices.Backward(masses) {
		l.above[k] = l.above[k+1] + mass
	}
	floats.Scale(1/l.above[0], l.above)
	return l
}

// quantile is the number that has this mass above it.
func (l *law) quantile(mass float64) float64 {
	k := sort.Search(len(l.above)-2, func(k int) bool { return l.above[k+1] < mass })
	return l.value(float64(k) + min(max((l.above[k]-mass)/max(l.above[k]-l.above[k+1], math.SmallestNonzeroFloat64), 0), 1-1e-9))
}

// depthAt is −log of the mass above a number, or of the least mass that any has above it.
func (l *law) depthAt(number float64) float64 {
	k := sort.Search(len(l.above)-1, func(k int) bool { return l.value(float64(k)) > number || l.above[k+1] == 0 })
	return -math.Log(l.above[min(k, len(l.above)-2)])
}

// tabulated is the law of e^(centre + t), given the log density of t. Its cells are narrow within the width, and
// grow in proportion out to the reach.
func tabulated(centre, width, reach float64, logDensity func(t float64) float64) *law {
	step := 2 * math.Asinh(reach/width) / lawCells
	at := func(place float64) float64 { return width * math.Sinh(step*(place-lawCells/2)) }
	masses := make([]float64, lawCells)
	for k := range masses {
		t := at(float64(k) + 0.5)
		masses[k] = math.Exp(logDensity(t)) * math.Hypot(width, t)
	}
	return lawOf(masses, func(place float64) float64 { return math.Exp(centre + at(place)) })
}

// gammaRoot is the law of factor·g^(power/2) for g ~ Gamma(shape, rate shape), where power is 1 or −1.
func gammaRoot(factor, shape, power float64) *law {
	return tabulated(math.Log(factor), 0.5/math.Sqrt(max(shape, 1)), 20/min(shape, 0.5), func(t float64) float64 { return logGamma(shape, 2*power*t) })
}

// logGamma is the log density of log g, but for a constant.
func logGamma(shape, logG float64) float64 { return shape * (logG - math.Expm1(logG)) }

// A spectrum is that of a kernel of r: a frequency is scale·radius times a direction in so many dimensions. Where there is a
// scale, or for rbf, the radius is that of a standard Gaussian vector, and the kernel is a mixture of rbf kernels.
type spectrum struct {
	scale, radius *law
	dimensions    int
	// radiusShare weighs the radius's high tail, where the scale's has 1.
	radiusShare float64
}

// spectrumOf reports false for a kernel whose spectrum it does not know.
func spectrumOf(o kernel.Outline) (spectrum, bool) {
	d := float64(len(o.Coords))
	s := spectrum{radius: gammaRoot(math.Sqrt(d), d/2, 1), dimensions: len(o.Coords), radiusShare: 1}
	matern := func(nu float64) { s.scale, s.radiusShare = gammaRoot(1, nu, -1), min(nu/smoothNu, 1) }
	switch o.Kind {
	case "rbf":
	case "matern12":
		matern(0.5)
	case "matern32":
		matern(1.5)
	case "matern52":
		matern(2.5)
	case "matern":
		matern(o.Shape)
	case "rq":
		s.scale = gammaRoot(1, o.Shape, 1)
	case "powerlaw":
		s.scale, s.radiusShare = powerLawScale(o.Rates, o.Weights), 0.5/smoothNu
	case "sho":
		s.radius = oscillator(o.Shape)
	case "spherical":
		s.radius, s.dimensions = ball(), 3
	default:
		return s, false
	}
	return s, true
}

// powerLawScale mixes the scales of matern12 kernels.
func powerLawScale(rates, weights []float64) *law {
	return tabulated(0, 8, 120, func(t float64) float64 {
		var density float64
		for j, rate := range rates {
			density += weights[j] * math.Exp(logGamma(0.5, 2*(math.Log(rate)-t)))
		}
		return math.Log(density)
	})
}

// oscillator has the density 1/((1 − w²)² + w²/q²) in w = ω/2π.
func oscillator(q float64) *law {
	return tabulated(math.Log(2*math.Pi), min(0.5/q, 1), 60, func(t float64) float64 {
		return -t - math.Log(4*math.Sinh(t)*math.Sinh(t)+1/(q*q))
	})
}

// ball has the square of the Fourier transform of a ball of diameter 1, which is (sin y − y·cos y)/y³ at y = ω/2.
func ball() *law {
	const series, unresolved = 0.01, 20 * math.Pi
	return tabulated(math.Log(2), 2, 40, func(t float64) float64 {
		switch y := math.Exp(t); {
		case y < series:
			return 3*t - math.Log(9)
		case y > unresolved: // by the cells, so the ripple gives way to its mean
			return -t - math.Log(2)
		default:
			return 2*math.Log(math.Abs(math.Sin(y)-y*math.Cos(y))) - 3*t
		}
	})
}
