package kernel

import (
	"math"

	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/quadrature"
	"github.com/gpfit/gpfit/internal/kernel/sde"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// shoKind is the autocorrelation g of a noise-driven oscillator, as a profile of r = |Δ|/period.
// With t = 2πr, h = 1/(2q) and η² = 1 − h², g = e^−ht·(cos ηt + h·sin(ηt)/η).
var shoKind = &kind{name: "sho", keys: []*key{periodKey, qualityKey}, mostCoordinates: 1, bind: func(b *leafBinder) maker {
	m := metric{Coords: b.distanceCoords(), length: b.parameter(periodKey)}
	return radialMaker(m, b.parameter(qualityKey)[0], newSHO)
}}

var qualityKey = shapeKey("q", 1e-6, 1e12, guess{start: 2, lower: 1e-2, upper: 1e6})

type sho struct{ q scalar }

func newSHO(q scalar) *profile {
	p, h := sho{q}, 0.5/q.value
	slow, fast, growth := h, 1.0, 0.0
	if h >= 1 {
		fast, growth = h+math.Sqrt(h*h-1), 0.3
		slow = 1 / fast
	}
	decayLength := 1 / (2 * math.Pi * slow)
	return &profile{
		Smoothness:  quadrature.Smoothness{Roughness: 3, Width: 2 / (2 * math.Pi * fast), Growth: growth, Support: 45 * decayLength},
		decayLength: decayLength, evaluate: p.evaluate, shapeGradient: p.shapeGradient, derivatives: p.derivatives,
		modes: func(period scalar) []sde.Mode {
			return []sde.Mode{{Motion: sde.Oscillator, Weight: sde.One, Rate: period.into(2 * math.Pi), Shape: q.into(0.5)}}
		},
	}
}

// parts returns e^−ht times C = cos ηt, S = sin(ηt)/η and D = ∂S/∂η², for real or imaginary η.
func (p sho) parts(t float64) (c, s, d float64) {
	h := 0.5 / p.q.value
	eta2 := (1 - h) * (1 + h)
	switch x := eta2 * t * t; {
	case math.Abs(x) < 0.25: // the series in x has no trouble at q = 1/2
		term := math.Exp(-h * t) // (−x)ⁿ/(2n)!
		for n := 0.0; n < 8; n++ {
			c += term
			term /= 2*n + 1
			s += term * t
			d -= term * t * t * t / (2 * (2*n + 3))
			term *= -x / (2*n + 2)
		}
		return loops.Flushed(c), loops.Flushed(s), loops.Flushed(d)
	case eta2 > 0:
		eta, e := math.Sqrt(eta2), loops.Decayed(h*t)
		sin, cos := math.Sincos(eta * t)
		c, s = e*cos, e*sin/eta
	default:
		f := math.Sqrt(-eta2)
		slow, ratio := loops.Decayed(t/(h+f)), math.Exp(-2*f*t)
		c, s = slow*(1+ratio)/2, slow*(1-ratio)/(2*f)
	}
	return c, s, (t*c - s) / (2 * eta2)
}

// allParts returns t and its parts for every s.
func (p sho) allParts(squares []float64, ws *Workspace) (t, c, s, d []float64) {
	n, h := len(squares), 0.5/p.q.value
	t, c, s, d = ws.take(n), ws.take(n), ws.take(n), ws.take(n)
	simd.Sqrt(t, squares)
	loops.ScaledOffset(t, t, -1e-50, 2*math.Pi) // off zero, so that S/t has its limit
	eta2 := (1 - h) * (1 + h)
	if eta2 < 0.05 {
		for i := range t {
			c[i], s[i], d[i] = p.parts(t[i])
		}
		return t, c, s, d
	}
	eta := math.Sqrt(eta2)
	simd.Scale(d, eta, t)
	simd.SinCos(s, c, d)
	loops.Decay(d, t, h)
	simd.Mul(c, c, d)
	simd.Mul(s, s, d)
	simd.Scale(s, 1/eta, s)
	simd.Mul(d, t, c)
	loops.ScaledDifference(d, d, s, 0.5/eta2)
	return t, c, s, d
}

func (p sho) evaluate(k, slope, s []float64, ws *Workspace) {
	defer ws.release(ws.used)
	t, c, sin, _ := p.allParts(s, ws)
	copy(k, c)
	simd.Axpy(k, 0.5/p.q.value, sin)
	for i := range slope {
		slope[i] = -2 * math.Pi * math.Pi * sin[i] / t[i]
	}
}

func (p sho) shapeGradient(w, s []float64, ws *Workspace) float64 {
	defer ws.release(ws.used)
	_, _, _, d := p.allParts(s, ws)
	return simd.Dot(w, d) / p.q.value
}

func (p sho) derivatives(s float64) (phi [4]float64, byShape [3]float64) {
	const omega = 2 * math.Pi
	if s <= loops.NearZero {
		return [4]float64{1, -omega * omega / 2}, byShape
	}
	h, t := 0.5/p.q.value, omega*math.Sqrt(s)
	c, sin, d := p.parts(t)
	// g″ = −2h·g′ − g gives the higher derivatives by t, and ∂/∂log q is −h·∂/∂h.
	g := [4]float64{c + h*sin, -sin}
	g[2] = -2*h*g[1] - g[0]
	g[3] = -2*h*g[2] - g[1]
	by := [4]float64{2 * h * d, -h * (t*sin + 2*h*d)}
	by[2] = 2*h*g[1] - 2*h*by[1] - by[0]
	by = bySquare(by, t, omega)
	return bySquare(g, t, omega), [3]float64(by[:3])
}

// bySquare turns derivatives by t = rate·√s into derivatives by s.
func bySquare(g [4]float64, t, rate float64) [4]float64 {
	c := rate * rate / (2 * t)
	second := g[2] - g[1]/t
	return [4]float64{g[0], c * g[1], c * c * second, c * c * c * (g[3] - 3*second/t)}
}
