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
	// derivatives returns φ and its first three derivatives, and the derivatives by θ of the first
	// three of those. Where Roughness is at most 2, only φ, φ′ and φ's by θ are used.
	derivatives func(s float64) (phi [4]float64, byShape [3]float64)

	// The rest is optional.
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

func (f *Radial) jet(grad []float64, w jet, p *pair, ws *Workspace) jet {
	k, _ := f.scaledJet(grad, w, jet{v: 1}, p, ws)
	return k
}

// scaledJet is jet for φ(h·s). It also returns the derivative of that by log h.
func (f *Radial) scaledJet(grad []float64, w, h jet, p *pair, ws *Workspace) (k, byScale jet) {
	dims := len(f.Coords)
	ws.jets = arrays.Resized(ws.jets, dims)
	var s jet
	u := ws.jets
	for c, d := range f.Coords {
		if f.Full == nil {
			u[c] = p.delta(d).scale(f.Scale[c])
		} else {
			u[c] = jet{}
			for e := c; e < dims; e++ {
				u[c] = u[c].add(p.delta(f.Coords[e]).scale(f.Full[c*dims+e]))
			}
		}
		s = s.add(u[c].mul(u[c]))
	}
	s = s.mul(h)
	phi, byShape := f.profile.derivatives(s.v)
	slope := s.apply(phi[1], phi[2], phi[3])
	if grad != nil {
		defer ws.release(ws.used)
		f.shape.addGradient(grad, w.mixed(s.apply(byShape[0], byShape[1], byShape[2])))
		w = w.mul(slope).mul(h)
		moments := ws.take(dims * dims)
		for c := range u {
			if f.Full == nil {
				moments[c] = w.mul(u[c]).mixed(u[c])
				continue
			}
			for e := c; e < dims; e++ {
				moments[c*dims+e] = w.mul(u[c]).mixed(u[e])
			}
		}
		f.AddMetricGradient(grad, moments)
	}
	return s.apply(phi[0], phi[1], phi[2]), slope.mul(s)
}
