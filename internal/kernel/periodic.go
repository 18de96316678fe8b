package kernel

import (
	"math"

	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/quadrature"
	"github.com/gpfit/gpfit/internal/kernel/sde"
	"github.com/gpfit/gpfit/internal/kernel/syntax"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

var periodicKind = &kind{name: "periodic", keys: []*key{periodKey, harmonicKey}, bind: func(b *leafBinder) maker {
	coords, period, length := b.numericCoords(), b.parameter(periodKey), b.parameter(harmonicKey)
	return func(theta []float64) factor {
		return &periodic{coords, scalarsAt(period, theta), scalarsAt(length, theta)}
	}
}}

var harmonicKey = &key{
	Key:  syntax.Key{Name: "length", Rank: 1, Min: 1e-6, Max: syntax.Largest},
	role: Shape, usual: guess{start: 1, lower: 0.05, upper: 1e4},
}

// periodic is exp(−2 Σ_d sin²(x_d)/length_d²) with x_d = π·Δ_d/period_d.
type periodic struct {
	coords         []int
	period, length []scalar // by coordinate
}

func (f *periodic) closeness(c int) float64 {
	return 2 * math.Pi / (f.period[c].value * f.length[c].value)
}

// regularity follows from the imaginary part of the phase at which k grows to e².
func (f *periodic) regularity(c int) quadrature.Regularity {
	phase := min(math.Acosh(1+2*f.length[c].value*f.length[c].value), 2.5)
	return quadrature.Regularity{Frequency: 2 * math.Pi / (phase * f.period[c].value)}
}

// harmonics returns the weights of cos 2jx in exp(z·(cos 2x − 1)) along a coordinate, with z = 1/length².
func (f *periodic) harmonics(c int) []sde.Quantity {
	z := 1 / (f.length[c].value * f.length[c].value)
	weights, byZ := sde.Harmonics(z)
	harmonics := make([]sde.Quantity, len(weights))
	for j, weight := range weights {
		harmonics[j] = f.length[c].quantity(weight, -2*z*byZ[j])
	}
	return harmonics
}

func (f *periodic) modes() (modes []sde.Mode) {
	for j, weight := range f.harmonics(0) {
		modes = append(modes, sde.Mode{Motion: sde.Wave, Weight: weight, Rate: f.period[0].into(float64(j))})
	}
	modes[0] = sde.Mode{Motion: sde.Flat, Weight: modes[0].Weight}
	return modes
}

// forward keeps sin² x and x·sin x·cos x for each coordinate.
func (f *periodic) forward(k []float64, p batch, keep bool, ws *Workspace) []float64 {
	n := len(k)
	kept, x := ws.take(2*n*len(f.coords)), ws.take(n)
	clear(k)
	for c, d := range f.coords {
		sin, cos := kept[2*c*n:][:n], kept[(2*c+1)*n:][:n]
		p.differences(x, d, math.Pi/f.period[c].value)
		simd.SinCos(sin, cos, x)
		if keep && f.period[c].learned() {
			simd.Mul(cos, cos, x)
			simd.Mul(cos, cos, sin)
		}
		simd.Mul(sin, sin, sin)
		simd.Axpy(k, 1/(f.length[c].value*f.length[c].value), sin)
	}
	loops.Decay(k, k, 2)
	return kept
}

func (f *periodic) backward(grad, w, k, kept []float64, _ batch, _ *Workspace) {
	n := len(k)
	for c := range f.coords {
		scale := 4 / (f.length[c].value * f.length[c].value)
		for i, s := range [...]scalar{f.length[c], f.period[c]} {
			if s.learned() {
				s.addGradient(grad, scale*loops.Dot3(w, k, kept[(2*c+i)*n:][:n]))
			}
		}
	}
}

func (f *periodic) jet(grad []float64, w jet, p *pair, _ *Workspace) jet {
	// part returns a coordinate's term of the exponent, and its derivative by log period.
	part := func(c int) (term, byPeriod jet) {
		x := p.delta(f.coords[c]).scale(math.Pi / f.period[c].value)
		sin, cos := x.sinCos()
		scaled := sin.scale(-2 / (f.length[c].value * f.length[c].value))
		return scaled.mul(sin), scaled.mul(cos).mul(x).scale(-2)
	}
	var exponent jet
	for c := range f.coords {
		term, _ := part(c)
		exponent = exponent.add(term)
	}
	e := loops.Decayed(-exponent.v)
	k := exponent.apply(e, e, e)
	for c := 0; c < len(f.coords) && grad != nil; c++ {
		term, byPeriod := part(c)
		f.length[c].addGradient(grad, -2*w.mul(k).mixed(term))
		f.period[c].addGradient(grad, w.mul(k).mixed(byPeriod))
	}
	return k
}
