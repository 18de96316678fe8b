package kernel

import (
	"slices"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// linear is Σ_d (x_d − centre_d)(x′_d − centre_d)/length_d².
type linear struct {
	coords []int
	length []scalar  // by coordinate
	centre []float64 // in the sites' coordinates
}

func bindLinear(b *leafBinder) maker {
	axes := b.distanceAxes()
	coords, length := coordsOf(axes), b.linearLengths(axes)
	centre := b.derived(centreKey, splitGlobe(axes), func(a axis) float64 {
		return meanPosition(b.sites, a.coords[0]) + b.space.origin(a.coords[0])
	})
	for c := range centre {
		centre[c] -= b.space.origin(coords[c])
	}
	return func(theta []float64) factor { return &linear{coords, scalarsAt(length, theta), centre} }
}

// linearLengths binds the lengths. A lone length only repeats a learned variance, so if it is
// left out it is fixed from the data.
func (b *leafBinder) linearLengths(axes []axis) []scalar {
	if len(axes) == 1 && b.scaled && b.node.arg("length") == nil {
		length := b.derived(lengthKey, axes, func(a axis) float64 { return b.extentOf(a).span / 4 })
		return slices.Repeat([]scalar{fixedScalar(length[0])}, len(axes[0].coords))
	}
	return b.perAxis(lengthKey, axes, func(axes []axis) guess {
		e := b.extentOf(axes...)
		e.spacing = e.span / 4
		return guess{start: e.span / 2, lower: e.span / 1e6, upper: e.span * 1e6, extent: e}
	})
}

func (f *linear) coordinates() []int { return f.coords }

// closeness is small, since far sites tell as much of a slope as near ones.
func (f *linear) closeness() []float64 {
	return diagonalMatrix(len(f.coords), func(c int) float64 { return 0.1 / f.length[c].value })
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
