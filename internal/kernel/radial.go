package kernel

import (
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// radial is a profile of a scaled distance: k = φ(s) with s = r² = |T·Δ|².
type radial struct {
	metric
	profile profile
}

// profile is a function φ(s) with φ(0) = 1 and at most one parameter.
type profile interface {
	// evaluate sets k = φ(s) and, unless slope is nil, slope = φ′(s). k may be s.
	evaluate(k, slope, s []float64, ws *Workspace)
	// shape is its parameter, and shapeGradient is Σ w·∂φ(s)/∂θ for it.
	shape() scalar
	shapeGradient(w, s []float64, ws *Workspace) float64
	// derivatives returns φ and its first three derivatives, and the derivatives by θ of the first
	// three of those. Any that is infinite at s = 0 is zero there.
	derivatives(s float64) (phi [4]float64, byShape [3]float64)
	traits() traits
}

// traits describe a profile as a function of r.
type traits struct {
	// roughness is the least p for which φ has a term in |r|^p that is not smooth, or +Inf.
	roughness float64
	// branched is set unless φ is an entire function of |r|.
	branched bool
	// Within width + growth·r of r in the complex plane, φ is analytic but for r = 0, and is not
	// much larger than 1.
	width, growth float64
	memory        float64 // the r over which it decays
	support       float64 // the r beyond which it is below 1e-16
}

// shapeless is the part of a profile that has no parameter.
type shapeless struct{}

func (shapeless) shape() scalar { return fixedScalar(0) }

func (shapeless) shapeGradient(_, _ []float64, _ *Workspace) float64 { return 0 }

func radialKind(name string, shapeKey *key, newProfile func(shape scalar) profile) *kind {
	k := &kind{name: name, keys: []*key{lengthKey, rotateKey, metricKey}}
	if shapeKey != nil {
		k.keys = append(k.keys, shapeKey)
	}
	k.bind = func(b *leafBinder) maker {
		m, shape := b.bindMetric(), fixedScalar(0)
		if shapeKey != nil {
			g := shapeKey.guess()
			if shapeKey == nuKey && b.sites != nil && b.sites.hasDerivative(m.coords) {
				g.lower = 1.05
			}
			shape = b.single(shapeKey, g)
		}
		return radialMaker(m, shape, newProfile)
	}
	return k
}

// radialMaker shares a fixed profile between all θ, since it may hold tables.
func radialMaker(m metric, shape scalar, newProfile func(shape scalar) profile) maker {
	if !shape.learned() {
		p := newProfile(shape)
		return func(theta []float64) factor { return &radial{m.at(theta), p} }
	}
	return func(theta []float64) factor { return &radial{m.at(theta), newProfile(shape.at(theta))} }
}

func (f *radial) coordinates() []int { return f.coords }

func (f *radial) closeness() []float64 { return f.matrix() }

// forward keeps the slope, then s, then for a full T each component of u = T·Δ.
func (f *radial) forward(k []float64, p batch, keep bool, ws *Workspace) []float64 {
	n, parts := len(k), 2
	if f.full != nil {
		parts += len(f.coords)
	}
	kept := ws.take(parts * n)
	slope, s := kept[:n], kept[n:2*n]
	if f.full != nil {
		f.rotatedDistances(s, kept[2*n:], p)
	} else {
		p.squaredDistances(s, f.coords, f.scale, ws)
	}
	if !keep {
		slope = nil
	}
	f.profile.evaluate(k, slope, s, ws)
	return kept
}

func (f *radial) rotatedDistances(s, u []float64, p batch) {
	n, dims := len(s), len(f.coords)
	for c, d := range f.coords {
		p.differences(u[c*n:(c+1)*n], d, 1)
	}
	clear(s)
	for c := range dims {
		uc := u[c*n : (c+1)*n]
		simd.Scale(uc, f.full[c*dims+c], uc)
		for e := c + 1; e < dims; e++ {
			simd.Axpy(uc, f.full[c*dims+e], u[e*n:(e+1)*n])
		}
		simd.MulAdd(s, uc, uc)
	}
}

func (f *radial) backward(grad, w, _, kept []float64, p batch, ws *Workspace) {
	n, dims := len(w), len(f.coords)
	slope, s, u := kept[:n], kept[n:2*n], kept[2*n:]
	if shape := f.profile.shape(); shape.learned() {
		shape.addGradient(grad, f.profile.shapeGradient(w, s, ws))
	}
	switch {
	case !anyLearned(f.length...):
	case f.full != nil:
		simd.Mul(slope, slope, w)
		moments := ws.take(dims * dims)
		for c := range dims {
			for e := c; e < dims; e++ {
				moments[c*dims+e] = dot3(slope, u[c*n:(c+1)*n], u[e*n:(e+1)*n])
			}
		}
		f.addGradient(grad, moments)
	case f.length[0].index == f.length[dims-1].index:
		f.length[0].addGradient(grad, -2*dot3(w, slope, s))
	default:
		simd.Mul(slope, slope, w)
		moments := ws.take(dims)
		p.weightedSquares(moments, slope, f.coords, f.scale, ws)
		f.addGradient(grad, moments)
	}
}

func (f *radial) jet(grad []float64, w jet, p *pair, ws *Workspace) jet {
	dims := len(f.coords)
	if len(ws.jets) < dims {
		ws.jets = make([]jet, dims)
	}
	var s jet
	u := ws.jets[:dims]
	for c, d := range f.coords {
		if f.full == nil {
			u[c] = p.delta(d).scale(f.scale[c])
		} else {
			u[c] = jet{}
			for e := c; e < dims; e++ {
				u[c] = u[c].add(p.delta(f.coords[e]).scale(f.full[c*dims+e]))
			}
		}
		s = s.add(u[c].mul(u[c]))
	}
	phi, byShape := f.profile.derivatives(s.v)
	if grad != nil {
		defer ws.release(ws.used)
		f.profile.shape().addGradient(grad, w.mixed(s.apply(byShape[0], byShape[1], byShape[2])))
		w = w.mul(s.apply(phi[1], phi[2], phi[3]))
		moments := ws.take(dims * dims)
		for c := range u {
			if f.full == nil {
				moments[c] = w.mul(u[c]).mixed(u[c])
				continue
			}
			for e := c; e < dims; e++ {
				moments[c*dims+e] = w.mul(u[c]).mixed(u[e])
			}
		}
		f.addGradient(grad, moments)
	}
	return s.apply(phi[0], phi[1], phi[2])
}
