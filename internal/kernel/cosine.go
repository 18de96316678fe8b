package kernel

import (
	"math"

	"github.com/gpfit/gpfit/internal/kernel/quadrature"
	"github.com/gpfit/gpfit/internal/kernel/sde"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

var cosineKind = &kind{name: "cosine", keys: []*key{periodKey}, bind: func(b *leafBinder) maker {
	coords, period := b.numericCoords(), b.parameter(periodKey)
	return func(theta []float64) factor { return &cosine{coords, scalarsAt(period, theta)} }
}}

// cosine is Π_d cos x_d with x_d = 2π·Δ_d/period_d.
type cosine struct {
	coords []int
	period []scalar // by coordinate
}

func (f *cosine) closeness(c int) float64 { return 2 * math.Pi / f.period[c].value }

func (f *cosine) regularity(c int) quadrature.Regularity {
	return quadrature.Regularity{Frequency: 2 * math.Pi / (2.5 * f.period[c].value)}
}

func (f *cosine) modes() []sde.Mode {
	return []sde.Mode{{Motion: sde.Wave, Weight: sde.One, Rate: f.period[0].into(1)}}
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
