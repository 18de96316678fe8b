package kernel

import (
	"slices"

	"github.com/gpfit/gpfit/internal/kernel/quadrature"
	"github.com/gpfit/gpfit/internal/kernel/sde"
	"github.com/gpfit/gpfit/internal/kernel/syntax"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

var (
	linearKind = &kind{name: "linear", keys: []*key{runKey, centreKey}, bind: bindLinear}
	centreKey  = derivedKey("centre", 1, -syntax.Largest)
	runKey     = distanceKey("length", Length, func(b *leafBinder, axes []axis) guess {
		e := b.extentOf(axes...)
		e.spacing = e.span / 4
		return guess{start: e.span / 2, lower: e.span / 1e6, upper: e.span * 1e6, extent: e}
	})
)

// linear is Σ_d (x_d − centre_d)(x′_d − centre_d)/length_d².
type linear struct {
	coords []int
	length []scalar  // by coordinate
	centre []float64 // in the sites' coordinates
}

func bindLinear(b *leafBinder) maker {
	coords, length := b.distanceCoords(), linearLengths(b)
	centre := b.derived(centreKey, splitGlobe(b.axes), func(a axis) float64 {
		return meanPosition(b.Sites, a.coords[0]) + b.space.origin(a.coords[0])
	})
	for c := range centre {
		centre[c] -= b.space.origin(coords[c])
	}
	return func(theta []float64) factor { return &linear{coords, scalarsAt(length, theta), centre} }
}

// linearLengths binds the lengths. A lone length only repeats a learned variance, so if it is
// left out it is fixed from the data.
func linearLengths(b *leafBinder) []scalar {
	if len(b.axes) > 1 || !b.scaled || b.node.Arg("length") != nil {
		return b.parameter(runKey)
	}
	length := b.derived(runKey, b.axes, func(a axis) float64 { return b.extentOf(a).span / 4 })
	return slices.Repeat([]scalar{fixedScalar(length[0])}, len(b.coords))
}

// closeness is small, since far sites tell as much of a slope as near ones.
func (f *linear) closeness(c int) float64 { return 0.1 / f.length[c].value }

func (*linear) regularity(int) quadrature.Regularity {
	return quadrature.Regularity{Degree: 1, Nonstationary: true}
}

func (f *linear) modes() []sde.Mode {
	weight := 1 / (f.length[0].value * f.length[0].value)
	return []sde.Mode{{Motion: sde.Ramp, Weight: f.length[0].quantity(weight, -2*weight), Shape: sde.Quantity{Value: f.centre[0]}}}
}

// forward keeps each coordinate's term.
func (f *linear) forward(k []float64, p batch, _ bool, ws *Workspace) []float64 {
	n := len(k)
	kept := ws.take(n * len(f.coords))
	clear(k)
	for c, d := range f.coords {
		p.products(kept[c*n:][:n], d, f.centre[c], 1/f.length[c].value)
		simd.Axpy(k, 1, kept[c*n:][:n])
	}
	return kept
}

func (f *linear) backward(grad, w, _, kept []float64, _ batch, _ *Workspace) {
	for c, length := range f.length {
		length.addGradient(grad, -2*simd.Dot(w, kept[c*len(w):][:len(w)]))
	}
}

func (f *linear) jet(grad []float64, w jet, p *pair, _ *Workspace) (k jet) {
	for c, d := range f.coords {
		scale := 1 / f.length[c].value
		a, b := jet{v: p.a[d] - f.centre[c], a: indicator(d == p.alongA)}, jet{v: p.b[d] - f.centre[c], b: indicator(d == p.alongB)}
		term := a.scale(scale).mul(b.scale(scale))
		if k = k.add(term); grad != nil {
			f.length[c].addGradient(grad, -2*w.mixed(term))
		}
	}
	return k
}
