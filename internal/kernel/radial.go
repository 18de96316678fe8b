package kernel

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"

	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/quadrature"
	"github.com/gpfit/gpfit/internal/kernel/sde"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// profile is a function φ(s) of s = r², with φ(0) = 1 and at most one parameter.
type profile struct {
	quadrature.Smoothness
	// evaluate sets k = φ(s) and, unless slope is nil, slope = φ′(s). k may be s. Here and below, a
	// derivative that is infinite at s = 0 is zero there.
	evaluate func(k, slope, s []float64, ws *Workspace)

	// The rest is optional.
	derivatives   func(s []float64, ws *Workspace) expansion  // where Roughness may be above 2
	shapeGradient func(w, s []float64, ws *Workspace) float64 // Σ w·∂φ(s)/∂θ, if it has a parameter
	modes         func(length scalar) []sde.Mode              // its state-space form
	decayLength   float64                                     // the r over which it decays, if that is not 1
}

// Radial is a factor φ(r²) with r² = |T·Δ|². Its exported parts serve callers that compute
// distances themselves.
type Radial struct {
	metric
	profile *profile
	shape   scalar
}

// bindRadial binds a kernel that has a profile.
func bindRadial(b *leafBinder) maker {
	m, shape := b.bindMetric(), fixedScalar(0)
	for _, k := range b.kind.keys {
		shape = b.parameter(k)[0]
	}
	if varies(b.node) {
		return bindVarying(b, radialMaker(m, shape, b.kind.profile))
	}
	return radialMaker(m, shape, b.kind.profile)
}

// radialMaker shares a fixed profile between all θ, since it may hold tables.
func radialMaker(m metric, shape scalar, newProfile func(shape scalar) *profile) maker {
	if !shape.learned() {
		p := newProfile(shape)
		return func(theta []float64) factor { return &Radial{m.at(theta), p, shape} }
	}
	return func(theta []float64) factor { return &Radial{m.at(theta), newProfile(shape.at(theta)), shape} }
}

// Radials returns k as a product of profiles of a scaled distance, if it is one.
func (c Summand) Radials() (radials []Radial, ok bool) {
	for _, f := range c.factors {
		r, ok := f.(*Radial)
		if !ok {
			return nil, false
		}
		radials = append(radials, *r)
	}
	return radials, true
}

// Profile sets k[i] = φ(r2[i]) and, unless slope is nil, slope[i] = dφ/dr². The slope is finite:
// where φ has a kink it is zero at r² = 0. k may be r2.
func (f *Radial) Profile(k, slope, r2 []float64, ws *Workspace) {
	f.profile.evaluate(k[:len(r2)], slope[:min(len(slope), len(r2))], r2, ws)
}

// HasShape reports whether φ itself has a learned parameter.
func (f *Radial) HasShape() bool { return f.shape.learned() }

// AddShapeGradient adds Σ w_i ∂φ(r2_i)/∂θ at fixed r².
func (f *Radial) AddShapeGradient(grad, w, r2 []float64, ws *Workspace) {
	if f.HasShape() {
		f.shape.addGradient(grad, f.profile.shapeGradient(w[:len(r2)], r2, ws))
	}
}

func (f *Radial) closeness(c int) float64 { return f.Entry(c, c) }

// regularity counts a kink in several coordinates as a branch point, which it is along each.
func (f *Radial) regularity(c int) quadrature.Regularity {
	r := quadrature.Decay{Smoothness: f.profile.Smoothness, Length: f.lengthAlong(c), Reach: f.reach(c)}
	r.Branched = r.Branched || len(f.Coords) > 1 && !math.IsInf(r.Roughness, 0)
	return quadrature.Regularity{Decays: []quadrature.Decay{r}}
}

func (f *Radial) modes() []sde.Mode {
	switch {
	case f.profile.modes == nil:
		return nil
	case f.length == nil:
		return f.profile.modes(fixedScalar(1 / f.Full[0]))
	}
	return f.profile.modes(f.length[0])
}

// forward keeps the slope, then what distances gives.
func (f *Radial) forward(k []float64, p batch, keep bool, ws *Workspace) []float64 {
	n := len(k)
	kept := f.distances(1, p, ws)
	slope := kept[:n]
	if !keep {
		slope = nil
	}
	f.profile.evaluate(k, slope, kept[n:2*n], ws)
	return kept
}

// distances returns room for some values of each pair, then s, then for a full T each component of u = T·Δ.
func (f *Radial) distances(room int, p batch, ws *Workspace) []float64 {
	n, parts := p.len(), room+1
	if f.Full != nil {
		parts += len(f.Coords)
	}
	all := ws.take(parts * n)
	if s := all[room*n:][:n]; f.Full != nil {
		f.rotatedDistances(s, all[(room+1)*n:], p)
	} else {
		p.squaredDistances(s, f.Coords, f.Scale, ws)
	}
	return all
}

func (f *Radial) rotatedDistances(s, u []float64, p batch) {
	n, dims := len(s), len(f.Coords)
	for c, d := range f.Coords {
		p.differences(u[c*n:(c+1)*n], d, 1)
	}
	clear(s)
	for c := range dims {
		uc := u[c*n : (c+1)*n]
		simd.Scale(uc, f.Full[c*dims+c], uc)
		for e := c + 1; e < dims; e++ {
			simd.Axpy(uc, f.Full[c*dims+e], u[e*n:(e+1)*n])
		}
		simd.MulAdd(s, uc, uc)
	}
}

func (f *Radial) backward(grad, w, _, kept []float64, p batch, ws *Workspace) {
	f.AddShapeGradient(grad, w, kept[len(w):2*len(w)], ws)
	f.metricBackward(grad, w, kept, p, ws)
}

// metricBackward adds Σ w·slope·∂s/∂θ. It overwrites the slope, with which kept begins as in forward.
func (f *Radial) metricBackward(grad, w, kept []float64, p batch, ws *Workspace) {
	n, dims := len(w), len(f.Coords)
	slope, s, u := kept[:n], kept[n:2*n], kept[2*n:]
	switch {
	case !slices.ContainsFunc(f.length, scalar.learned):
	case f.Full != nil:
		simd.Mul(slope, slope, w)
		moments := ws.take(dims * dims)
		for c := range dims {
			for e := c; e < dims; e++ {
				moments[c*dims+e] = loops.Dot3(slope, u[c*n:(c+1)*n], u[e*n:(e+1)*n])
			}
		}
		f.AddMetricGradient(grad, moments)
	case f.length[0].index == f.length[dims-1].index:
		f.length[0].addGradient(grad, -2*loops.Dot3(w, slope, s))
	default:
		simd.Mul(slope, slope, w)
		moments := ws.take(dims)
		p.weightedSquares(moments, slope, f.Coords, f.Scale, ws)
		f.AddMetricGradient(grad, moments)
	}
}

func (f *Radial) jet(grad []float64, w jet, p *jets) jet {
	k, _ := f.scaledJet(grad, w, nil, p)
	return k
}

// scaledJet is jet for φ(h·s), or for φ(s) if h is nil. For a gradient with an h, it also returns the derivative by log h.
func (f *Radial) scaledJet(grad []float64, w jet, h *jet, p *jets) (k, byScale jet) {
	dims := len(f.Coords)
	p.stored = arrays.Zeroed(p.stored, 2*dims)
	var s jet
	u, squares := p.stored[:dims], p.stored[dims:]
	for c, d := range f.Coords {
		u[c] = p.delta(d, f.Entry(c, c))
		for e := c + 1; e < dims && f.Full != nil; e++ {
			u[c] = p.add(u[c], p.delta(f.Coords[e], f.Entry(c, e)))
		}
		squares[c] = p.mul(u[c], u[c])
		s = p.add(s, squares[c])
	}
	if h != nil {
		s = p.mul(s, *h)
	}
	e := f.profile.expand(s.v, p.ws)
	if k = p.apply(s, e.phi[0], e.phi[1], e.phi[2]); grad == nil {
		return k, jet{}
	}
	f.shape.addGradient(grad, p.total(w, p.apply(s, e.byShape[0], e.byShape[1], e.byShape[2])))
	slope := p.apply(s, e.phi[1], e.phi[2], e.phi[3])
	if w = p.mul(w, slope); h != nil {
		w, byScale = p.mul(w, *h), p.mul(slope, s)
	}
	moments := p.ws.take(dims * dims)
	for c := range u {
		if f.Full == nil {
			moments[c] = p.total(w, squares[c])
			continue
		}
		weighted := p.mul(w, u[c])
		for e := c; e < dims; e++ {
			moments[c*dims+e] = p.total(weighted, u[e])
		}
	}
	f.AddMetricGradient(grad, moments)
	return k, byScale
}
