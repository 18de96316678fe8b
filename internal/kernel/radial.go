package kernel

import "slices"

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

// hasDerivative reports whether an atom is a derivative along one of the coordinates.
func (s *Sites) hasDerivative(coords []int) bool {
	return slices.ContainsFunc(s.Along, func(d int32) bool { return slices.Contains(coords, int(d)) })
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
		scaledOffset(uc, uc, 0, f.full[c*dims+c])
		for e := c + 1; e < dims; e++ {
			addScaled(uc, u[e*n:(e+1)*n], f.full[c*dims+e])
		}
		addProduct(s, uc, uc)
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
		multiply(slope, slope, w)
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
		multiply(slope, slope, w)
		moments := ws.take(dims)
		p.weightedSquares(moments, slope, f.coords, f.scale, ws)
		f.addGradient(grad, moments)
	}
}

// Radial is a factor φ(r²) with r² = |T·Δ|², for callers that compute distances themselves.
type Radial struct {
	Coords []int     // the embedded coordinates that make up Δ
	Scale  []float64 // the diagonal of T, where Full is nil
	Full   []float64 // T, row-major, square and upper triangular, for a rotated metric
	factor *radial
}

// Radials returns k as a product of profiles of a scaled distance, if it is one.
func (c Summand) Radials() ([]Radial, bool) {
	radials := make([]Radial, len(c.factors))
	for i, f := range c.factors {
		r, ok := f.(*radial)
		if !ok {
			return nil, false
		}
		radials[i] = Radial{r.coords, r.scale, r.full, r}
	}
	return radials, true
}

// Profile sets k[i] = φ(r2[i]) and, unless slope is nil, slope[i] = dφ/dr². The slope is finite:
// where φ has a kink it is zero at r² = 0. k may be r2.
func (r Radial) Profile(k, slope, r2 []float64, ws *Workspace) {
	if slope != nil {
		slope = slope[:len(r2)]
	}
	r.factor.profile.evaluate(k[:len(r2)], slope, r2, ws)
}

// AddMetricGradient adds the gradient of Σ w·φ through T, given s = Σ w·(dφ/dr²)·uuᵀ with u = T·Δ.
// s is the diagonal alone where Full is nil, and otherwise the whole square.
func (r Radial) AddMetricGradient(grad, s []float64) {
	var room [16]float64
	r.factor.addGradient(grad, append(room[:0], s...))
}

// HasShape reports whether φ itself has a learned parameter.
func (r Radial) HasShape() bool { return r.factor.profile.shape().learned() }

// AddShapeGradient adds Σ w_i ∂φ(r2_i)/∂θ at fixed r².
func (r Radial) AddShapeGradient(grad, w, r2 []float64, ws *Workspace) {
	if p := r.factor.profile; r.HasShape() {
		p.shape().addGradient(grad, p.shapeGradient(w[:len(r2)], r2, ws))
	}
}
