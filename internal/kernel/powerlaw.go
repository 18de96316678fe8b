package kernel

import (
	"math"

	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/quadrature"
	"github.com/gpfit/gpfit/internal/kernel/sde"
	"github.com/gpfit/gpfit/internal/kernel/syntax"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

var (
	powerLawKind = &kind{name: "powerlaw", keys: []*key{indexKey, shortestKey, longestKey}, mostCoordinates: 1, bind: bindPowerLaw}
	indexKey     = shapeKey("index", -2, 0, guess{start: -1, lower: -2, upper: 0})
	shortestKey  = derivedKey("min_period", 0, syntax.Smallest)
	longestKey   = derivedKey("max_period", 0, syntax.Smallest)
)

// powerLaw is Σ weights_j·exp(−rates_j·r) with r = |Δ|/max_period: matern12 kernels whose spectra
// add up to frequency^index.
//
// Rates λ that are evenly spaced in log, with weights λ^(index+1), give that spectrum but for a
// ripple of 4·exp(−π²/step). The two ends of the endless sum are geometric series, and each is
// summed into one outer term.
type powerLaw struct {
	index   scalar // θ holds the index itself
	rates   []float64
	weights []float64 // they sum to 1
	byIndex []float64 // their derivatives by the index
}

const (
	powerLawStep   = 1.5 // the largest step in log rate
	powerLawMargin = 8   // the outer rates lie this factor beyond the range
	powerLawRange  = 1e12
)

func bindPowerLaw(b *leafBinder) maker {
	coords, index := b.distanceCoords(), b.parameter(indexKey)[0]
	shortest := b.derived(shortestKey, b.axes, func(a axis) float64 { return 2 * b.extentOf(a).spacing })[0]
	longest := b.derived(longestKey, b.axes, func(a axis) float64 {
		return min(max(b.extentOf(a).span, 4*shortest), powerLawRange/2*shortest)
	})[0]
	ratio := longest / shortest
	if !(ratio > 1 && ratio <= powerLawRange) {
		b.Fail(b.node.Pos, "max_period (%g) must be above min_period (%g), and at most %g times it", longest, shortest, powerLawRange)
		ratio = 2
	}
	m := metric{Coords: coords, length: []scalar{fixedScalar(longest)}}
	return radialMaker(m, index, func(index scalar) *profile { return newPowerLaw(index, ratio) })
}

func newPowerLaw(index scalar, ratio float64) *profile {
	width := math.Log(ratio * powerLawMargin * powerLawMargin)
	steps := int(math.Ceil(width / powerLawStep))
	a, h := index.value, width/float64(steps)
	// The tails are 1/low and 1/high times their first terms. All is multiplied by low·high.
	low, high := -math.Expm1(-h*(a+2)), -math.Expm1(h*a)
	p := &powerLaw{index: index}
	var total, totalBy float64
	for j := range steps + 1 {
		u, du, v, dv := low, h*(1-low), high, -h*(1-high)
		switch j {
		case 0:
			u, du = 1, 0
		case steps:
			v, dv = 1, 0
		}
		log := float64(j) * h
		power := math.Exp((a + 1) * log)
		weight, by := power*u*v, power*(log*u*v+du*v+u*dv)
		p.rates = append(p.rates, 2*math.Pi/powerLawMargin*math.Exp(log))
		p.weights, p.byIndex = append(p.weights, weight), append(p.byIndex, by)
		total, totalBy = total+weight, totalBy+by
	}
	for j := range p.weights {
		p.weights[j] /= total
		p.byIndex[j] = (p.byIndex[j] - p.weights[j]*totalBy) / total
	}
	return &profile{
		Smoothness: quadrature.Smoothness{Roughness: 1, Width: 2 / p.rates[steps], Growth: 0.8, Support: 40 / p.rates[0]},
		evaluate:   p.evaluate, shapeGradient: p.shapeGradient, derivatives: p.derivatives, modes: p.modes,
	}
}

func (p *powerLaw) evaluate(k, slope, s []float64, ws *Workspace) {
	defer ws.release(ws.used)
	r, term := ws.take(len(s)), ws.take(len(s))
	simd.Sqrt(r, s)
	clear(k)
	clear(slope)
	for j, rate := range p.rates {
		loops.Decay(term, r, rate)
		simd.Axpy(k, p.weights[j], term)
		if slope != nil {
			simd.Axpy(slope, -p.weights[j]*rate/2, term)
		}
	}
	for i := range slope {
		if slope[i] /= r[i]; r[i] == 0 {
			slope[i] = 0
		}
	}
}

func (p *powerLaw) shapeGradient(w, s []float64, ws *Workspace) (sum float64) {
	defer ws.release(ws.used)
	r, term := ws.take(len(s)), ws.take(len(s))
	simd.Sqrt(r, s)
	for j, rate := range p.rates {
		loops.Decay(term, r, rate)
		sum += p.byIndex[j] * simd.Dot(w, term)
	}
	return sum
}

func (p *powerLaw) modes(longest scalar) []sde.Mode {
	modes := make([]sde.Mode, len(p.rates))
	for j, rate := range p.rates {
		modes[j] = sde.Mode{Motion: sde.Decay1, Weight: p.index.quantity(p.weights[j], p.byIndex[j]), Rate: longest.into(rate)}
	}
	return modes
}

func (p *powerLaw) derivatives(s float64) (phi [4]float64, byShape [3]float64) {
	for j, rate := range p.rates {
		term, _ := matern{order: 0}.derivatives(rate * rate * s)
		scale := 1.0
		for n := range phi {
			if phi[n] += p.weights[j] * scale * term[n]; n < len(byShape) {
				byShape[n] += p.byIndex[j] * scale * term[n]
			}
			scale *= rate * rate
		}
	}
	return phi, byShape
}
