package kernel

import (
	"math"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// periodic is exp(−2 Σ_d sin²(x_d)/length_d²) with x_d = π·Δ_d/period_d.
type periodic struct {
	coords         []int
	period, length []scalar // by coordinate
}

func bindPeriodic(b *leafBinder) maker {
	axes := b.axes()
	coords, period := coordsOf(axes), b.perAxis(periodKey, axes, b.periodGuess)
	length := b.perAxis(harmonicKey, axes, func([]axis) guess { return harmonicKey.guess() })
	return func(theta []float64) factor {
		return &periodic{coords, scalarsAt(period, theta), scalarsAt(length, theta)}
	}
}

func (f *periodic) coordinates() []int { return f.coords }

func (f *periodic) closeness() []float64 {
	return diagonalMatrix(len(f.coords), func(c int) float64 { return 2 * math.Pi / (f.period[c].value * f.length[c].value) })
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
	decay(k, k, 2)
	return kept
}

func (f *periodic) backward(grad, w, k, kept []float64, _ batch, _ *Workspace) {
	n := len(k)
	for c := range f.coords {
		scale := 4 / (f.length[c].value * f.length[c].value)
		for i, s := range [...]scalar{f.length[c], f.period[c]} {
			if s.learned() {
				s.addGradient(grad, scale*dot3(w, k, kept[(2*c+i)*n:][:n]))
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
	e := decayed(-exponent.v)
	k := exponent.apply(e, e, e)
	for c := 0; c < len(f.coords) && grad != nil; c++ {
		term, byPeriod := part(c)
		f.length[c].addGradient(grad, -2*w.mul(k).mixed(term))
		f.period[c].addGradient(grad, w.mul(k).mixed(byPeriod))
	}
	return k
}

// cosine is Π_d cos x_d with x_d = 2π·Δ_d/period_d.
type cosine struct {
	coords []int
	period []scalar // by coordinate
}

func bindCosine(b *leafBinder) maker {
	axes := b.axes()
	coords, period := coordsOf(axes), b.perAxis(periodKey, axes, b.periodGuess)
	return func(theta []float64) factor { return &cosine{coords, scalarsAt(period, theta)} }
}

func (f *cosine) coordinates() []int { return f.coords }

func (f *cosine) closeness() []float64 {
	return diagonalMatrix(len(f.coords), func(c int) float64 { return 2 * math.Pi / f.period[c].value })
}

// forward keeps x·sin x and cos x for each coordinate.
func (f *cosine) forward(k []float64, p batch, keep bool, ws *Workspace) []float64 {
	n := len(k)
	kept, x := ws.take(2*n*len(f.coords)), ws.take(n)
	fill(k, 1)
	for c, d := range f.coords {
		sin, cos := kept[2*c*n:][:n], kept[(2*c+1)*n:][:n]
		p.differences(x, d, 2*math.Pi/f.period[c].value)
		simd.SinCos(sin, cos, x)
		simd.Mul(k, k, cos)
		if keep {
			simd.Mul(sin, sin, x)
		}
	}
	return kept
}

func (f *cosine) backward(grad, w, _, kept []float64, _ batch, _ *Workspace) {
	n := len(w)
	for c, period := range f.period {
		byPeriod := kept[2*c*n:][:n]
		for e := range f.coords {
			if e != c {
				simd.Mul(byPeriod, byPeriod, kept[(2*e+1)*n:][:n])
			}
		}
		period.addGradient(grad, simd.Dot(w, byPeriod))
	}
}

func (f *cosine) jet(grad []float64, w jet, p *pair, _ *Workspace) jet {
	// product returns k, or its derivative by the log period of one coordinate.
	product := func(by int) jet {
		k := jet{v: 1}
		for c, d := range f.coords {
			x := p.delta(d).scale(2 * math.Pi / f.period[c].value)
			sin, cos := x.sinCos()
			if c == by {
				cos = x.mul(sin)
			}
			k = k.mul(cos)
		}
		return k
	}
	for c := 0; c < len(f.coords) && grad != nil; c++ {
		f.period[c].addGradient(grad, w.mixed(product(c)))
	}
	return product(-1)
}
