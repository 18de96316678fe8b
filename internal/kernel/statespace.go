package kernel

import (
	"fmt"
	"math"
)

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
	index   int
	slope   float64
}

// AddGradient adds g times the quantity's derivative to grad.
func (x Quantity) AddGradient(grad []float64, g float64) {
	if x.Learned {
		grad[x.index] += g * x.slope
	}
}

// quantity returns a value with this derivative by the scalar's element of θ.
func (s scalar) quantity(value, slope float64) Quantity {
	return Quantity{value, s.learned(), s.index, slope}
}

// into returns x divided by the scalar.
func (s scalar) into(x float64) Quantity { return s.quantity(x/s.value, -x/s.value) }

var unitWeight = Quantity{Value: 1}

// Modes returns k, for a space of one input, as a product of sums of modes.
func (c Summand) Modes() ([][]Mode, error) {
	factors := make([][]Mode, len(c.factors))
	for i, f := range c.factors {
		if m, ok := f.(interface{ modes() []Mode }); ok {
			factors[i] = m.modes()
		}
		if factors[i] == nil {
			return nil, fmt.Errorf("%s has no state-space form", c.leaves[i].node.kind.name)
		}
	}
	return factors, nil
}

func (constant) modes() []Mode { return []Mode{{Motion: Flat, Weight: unitWeight}} }

func (f *linear) modes() []Mode {
	weight := 1 / (f.length[0].value * f.length[0].value)
	return []Mode{{Motion: Ramp, Weight: f.length[0].quantity(weight, -2*weight), Shape: Quantity{Value: f.centre[0]}}}
}

func (f *cosine) modes() []Mode {
	return []Mode{{Motion: Wave, Weight: unitWeight, Rate: f.period[0].into(1)}}
}

func (f *radial) modes() []Mode {
	p, ok := f.profile.(interface{ modes(length scalar) []Mode })
	switch {
	case !ok:
		return nil
	case f.length == nil:
		return p.modes(fixedScalar(1 / f.full[0]))
	}
	return p.modes(f.length[0])
}

func (m matern) modes(length scalar) []Mode {
	return []Mode{{Motion: Decay1 + Motion(m.order), Weight: unitWeight, Rate: length.into(math.Sqrt(float64(2*m.order + 1)))}}
}

func (p sho) modes(period scalar) []Mode {
	return []Mode{{Motion: Oscillator, Weight: unitWeight, Rate: period.into(2 * math.Pi), Shape: p.q.into(0.5)}}
}

func (p *powerLaw) modes(longest scalar) []Mode {
	modes := make([]Mode, len(p.rates))
	for j, rate := range p.rates {
		modes[j] = Mode{Motion: Decay1, Weight: p.index.quantity(p.weights[j], p.byIndex[j]), Rate: longest.into(rate)}
	}
	return modes
}

const (
	// harmonicTolerance bounds the share of a periodic kernel's variance in the harmonics left out.
	harmonicTolerance = 1e-13
	// maxHarmonics bounds the work on a very short length. No solver takes so many.
	maxHarmonics = 1000
)

// modes follows from exp(z·(cos φ − 1)) = Σ_j e^−z·I_j(z)·cos jφ over all integers j, with z = 1/length².
func (f *periodic) modes() []Mode {
	length := f.length[0]
	z := 1 / (length.value * length.value)
	weights := scaledBesselI(z, int(min(16+9*math.Sqrt(z), maxHarmonics)))
	last := len(weights) - 2
	for tail := 2 * weights[last]; last > 1 && tail < harmonicTolerance; tail += 2 * weights[last] {
		last--
	}
	modes := make([]Mode, last+1)
	for j := range modes {
		slope := -2 * z * ((weights[max(j-1, 1-j)]+weights[j+1])/2 - weights[j])
		modes[j] = Mode{Motion: Wave, Weight: length.quantity(2*weights[j], 2*slope), Rate: f.period[0].into(float64(j))}
		if j == 0 {
			modes[j] = Mode{Motion: Flat, Weight: length.quantity(weights[j], slope)}
		}
	}
	return modes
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
