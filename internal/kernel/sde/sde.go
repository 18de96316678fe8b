// Package sde describes a kernel of one input by its state-space form: a sum of modes, each the
// covariance of a small linear stochastic differential equation.
package sde

import "math"

// Motion is the kind of a Mode.
type Motion uint8

// The motions, each with its covariance at x = Rate·|t − t′|.
const (
	Flat       Motion = iota // 1
	Ramp                     // (t − Shape)(t′ − Shape)
	Decay1                   // e^−x
	Decay2                   // e^−x·(1 + x)
	Decay3                   // e^−x·(1 + x + x²/3)
	Wave                     // cos 2πx
	Oscillator               // g with g″ + 2·Shape·g′ + g = 0, g(0) = 1 and g′(0) = 0
)

// Mode is a kernel of one input whose state has at most three numbers.
type Mode struct {
	Motion              Motion
	Weight, Rate, Shape Quantity
}

// Quantity is a number that depends on at most one element of θ.
type Quantity struct {
	Value   float64
	Learned bool
	Index   int     // in θ
	Slope   float64 // the derivative by that element
}

// One is the weight of a kernel's only mode.
var One = Quantity{Value: 1}

// AddGradient adds g times the quantity's derivative to grad.
func (x Quantity) AddGradient(grad []float64, g float64) {
	if x.Learned {
		grad[x.Index] += g * x.Slope
	}
}

// Saved models' predictions depend on these.
const (
	// harmonicTolerance bounds the share of the variance in the harmonics left out.
	harmonicTolerance = 1e-13
	// maxHarmonics bounds the work on a very large z. No solver takes so many.
	maxHarmonics = 1000
)

// Harmonics returns the weights of exp(z·(cos φ − 1)) = Σ_j weight_j·cos jφ for j from 0, and their
// derivatives by z. They are e^−z·I_j(z), doubled for j > 0.
func Harmonics(z float64) (weights, byZ []float64) {
	bessel := scaledBesselI(z, int(min(16+9*math.Sqrt(z), maxHarmonics)))
	last := len(bessel) - 2
	for tail := 2 * bessel[last]; last > 1 && tail < harmonicTolerance; tail += 2 * bessel[last] {
		last--
	}
	weights, byZ = make([]float64, last+1), make([]float64, last+1)
	for j := range weights {
		sides := float64(min(j+1, 2))
		weights[j], byZ[j] = sides*bessel[j], sides*((bessel[max(j-1, 1-j)]+bessel[j+1])/2-bessel[j])
	}
	return weights, byZ
}

// scaledBesselI returns e^−z·I_j(z) for j below n, where it must have become negligible. The ratios of
// neighbours come from their continued fraction, and the scale from the sum over all j, which is one.
func scaledBesselI(z float64, n int) []float64 {
	values := make([]float64, n)
	ratio := 0.0
	for j := n + n/2; j > 0; j-- {
		if ratio = z / (2*float64(j) + z*ratio); j < n {
			values[j] = ratio
		}
	}
	values[0] = 1
	total := 1.0
	for j := 1; j < n; j++ {
		values[j] *= values[j-1]
		total += 2 * values[j]
	}
	for j := range values {
		values[j] /= total
	}
	return values
}
