package kernel

import "math"

// nearZero is the s below which derivatives that are infinite at zero count as zero.
const nearZero = 1e-90

// rbf is φ = exp(−s/2).
type rbf struct{ shapeless }

func (rbf) evaluate(k, slope, s []float64, _ *Workspace) { squaredExponential(k, slope, s) }

func (rbf) derivatives(s float64) ([4]float64, [3]float64) {
	e := decayed(s / 2)
	return [4]float64{e, -e / 2, e / 4, -e / 8}, [3]float64{}
}

func (rbf) traits() traits { return traits{roughness: math.Inf(1), width: 2, memory: 1, support: 9.5} }

// matern is the Matérn profile of ν = order + 1/2. With z = √(2νs), φ is e^−z times 1, 1 + z or
// 1 + z + z²/3.
type matern struct {
	shapeless
	order int
}

func (m matern) evaluate(k, slope, s []float64, _ *Workspace) {
	[...]func(k, slope, s []float64){matern12, matern32, matern52}[m.order](k, slope, s)
}

func (m matern) derivatives(s float64) (phi [4]float64, _ [3]float64) {
	z := math.Sqrt(float64(2*m.order+1) * s)
	e, over := decayed(z), 0.0
	if e == 0 {
		return phi, [3]float64{}
	}
	if s > nearZero {
		over = 1 / z
	}
	// Each member of this ladder is −1/z times the derivative of the one before.
	cube := over * over * over
	ladder := [...]float64{3 + z*(3+z), 1 + z, 1, over, (1 + z) * cube, (3 + z*(3+z)) * cube * over * over}
	if m.order == 2 {
		e /= 3
	}
	for j := range phi {
		phi[j] = e * ladder[2-m.order+j]
		e *= -(float64(m.order) + 0.5)
	}
	return phi, [3]float64{}
}

func (m matern) traits() traits {
	t := maternTraits(float64(m.order) + 0.5)
	t.branched = false
	return t
}

func maternTraits(nu float64) traits {
	return traits{roughness: 2 * nu, branched: true, width: 1.5, growth: 0.3, memory: 1, support: 10 + 40/math.Sqrt(2*nu)}
}

// rq is φ = (1 + s/(2α))^−α.
type rq struct{ alpha scalar }

func (p rq) shape() scalar { return p.alpha }

func (p rq) evaluate(k, slope, s []float64, _ *Workspace) {
	alpha := p.alpha.value
	logOnePlus(k, s, 0.5/alpha)
	decay(slope, k, alpha+1)
	scaledOffset(slope, slope, 0, -0.5)
	decay(k, k, alpha)
}

func (p rq) shapeGradient(w, s []float64, ws *Workspace) float64 {
	defer ws.release(ws.used)
	alpha, log, power := p.alpha.value, ws.take(len(s)), ws.take(len(s))
	logOnePlus(log, s, 0.5/alpha)
	decay(power, log, alpha+1)
	sum := dot3(w, power, s) / 2
	decay(power, log, alpha)
	return sum - alpha*dot3(w, power, log)
}

func (p rq) derivatives(s float64) (phi [4]float64, byShape [3]float64) {
	alpha := p.alpha.value
	x := s / (2 * alpha)
	log := math.Log1p(x)
	phi[0] = decayed(alpha * log)
	relative := alpha * (x/(1+x) - log) // ∂ log|φ⁽ʲ⁾| / ∂ log α
	for j := range byShape {
		byShape[j] = phi[j] * relative
		phi[j+1] = -phi[j] * (alpha + float64(j)) / (2 * alpha * (1 + x))
		relative += alpha/(alpha+float64(j)) - 1/(1+x)
	}
	return phi, byShape
}

func (p rq) traits() traits {
	alpha := p.alpha.value // the poles are at r = ±i√(2α)
	return traits{
		roughness: math.Inf(1), width: min(1.5, 0.6*math.Sqrt(2*alpha)), growth: 0.3, memory: 1,
		support: math.Sqrt(2 * alpha * math.Expm1(42/alpha)),
	}
}
