package kernel

import (
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/mathext"
)

// besselMatern is the Matérn profile of any ν: φ = 2^(1−ν)/Γ(ν)·z^ν·K_ν(z) with z = √(2νs).
//
// K_ν's integral makes φ the mean of exp(−s/(2g)) over g ~ Gamma(ν, rate ν). In u = log g the
// trapezoid rule gives that to rounding, with every derivative by s and ν from the same terms.
// Blocks read Chebyshev pieces fitted to it, which are built when first needed.
type besselMatern struct {
	nu       scalar
	logScale float64 // ν log ν − ν − log Γ(ν)
	drift    float64 // its derivative by ν
	vanishes float64 // the s from which φ is taken as zero
	pieces   [piecesPerOctave * (lastOctave - firstOctave)]atomic.Pointer[piece]
}

// The pieces cover 2^firstOctave ≤ s < 2^lastOctave.
const (
	firstOctave, lastOctave = -80, 20
	piecesPerOctave         = 4
	pieceTerms              = 12
)

// piece holds the Chebyshev coefficients of φ, φ′ and ∂φ/∂log ν.
type piece [pieceTerms][3]float64

func newMatern(nu scalar) profile {
	v := nu.value
	if !nu.learned() && (v == 0.5 || v == 1.5 || v == 2.5) {
		return matern{order: int(v)}
	}
	logGamma, _ := math.Lgamma(v)
	support := maternTraits(v).support
	return &besselMatern{
		nu: nu, logScale: v*math.Log(v) - v - logGamma, drift: math.Log(v) - mathext.Digamma(v),
		vanishes: support * support,
	}
}

func (m *besselMatern) shape() scalar { return m.nu }

func (m *besselMatern) traits() traits { return maternTraits(m.nu.value) }

func (m *besselMatern) evaluate(k, slope, s []float64, _ *Workspace) {
	for i, v := range s {
		phi, first, _ := m.interpolate(v)
		if k[i] = phi; slope != nil {
			slope[i] = first
		}
	}
}

func (m *besselMatern) shapeGradient(w, s []float64, _ *Workspace) (sum float64) {
	for i, v := range s {
		_, _, byShape := m.interpolate(v)
		sum += w[i] * byShape
	}
	return sum
}

func (m *besselMatern) derivatives(s float64) (phi [4]float64, byShape [3]float64) {
	nu := m.nu.value
	if !(s < 2*m.vanishes) { // past the last piece
		return phi, byShape
	}
	if s <= nearZero {
		if phi[0] = 1; nu > 1 {
			phi[1], byShape[1] = -nu/(2*(nu-1)), nu/(2*(nu-1)*(nu-1))
		}
		return phi, byShape
	}
	curvature := math.Sqrt(nu * (nu + 2*s))
	mode, step := math.Log((nu+curvature)/(2*nu)), 0.6/math.Sqrt(curvature+9)
	for _, side := range [...]struct{ first, step float64 }{{mode, step}, {mode - step, -step}} {
		for n := 0.0; ; n++ {
			u := side.first + n*side.step
			excess, rate := u-math.Expm1(u), -0.5*math.Exp(-u)
			term := step * math.Exp(m.logScale+nu*excess+s*rate)
			small := term <= 1e-18*phi[0]
			for j := range byShape {
				phi[j] += term
				byShape[j] += term * nu * (m.drift + excess)
				term *= rate
			}
			if phi[3] += term; small && -term <= -1e-18*phi[3] {
				break
			}
		}
	}
	return phi, byShape
}

// interpolate returns φ, φ′ and ∂φ/∂log ν.
func (m *besselMatern) interpolate(s float64) (phi, slope, byShape float64) {
	const shift = 52 - 2 // the exponent and two bits of the mantissa number the piece
	bits := math.Float64bits(s)
	number := int(bits>>shift) - piecesPerOctave*(1023+firstOctave)
	if s >= m.vanishes {
		return 0, 0, 0
	}
	if number < 0 || number >= len(m.pieces) {
		d, by := m.derivatives(s)
		return d[0], d[1], by[0]
	}
	p := m.pieces[number].Load()
	if p == nil {
		p = m.fit(math.Float64frombits(bits>>shift<<shift), math.Float64frombits((bits>>shift+1)<<shift))
		m.pieces[number].Store(p)
	}
	x := float64(int64(bits&(1<<shift-1)))*(2.0/(1<<shift)) - 1
	var a1, a2, b1, b2, c1, c2 float64 // Clenshaw's recurrence
	for n, twice := pieceTerms-1, 2*x; n > 0; n-- {
		a1, a2 = p[n][0]-a2+twice*a1, a1
		b1, b2 = p[n][1]-b2+twice*b1, b1
		c1, c2 = p[n][2]-c2+twice*c1, c1
	}
	return p[0][0] - a2 + x*a1, p[0][1] - b2 + x*b1, p[0][2] - c2 + x*c1
}

func (m *besselMatern) fit(lo, hi float64) *piece {
	var p piece
	for i := range pieceTerms {
		x := math.Cos(math.Pi * (float64(i) + 0.5) / pieceTerms)
		phi, byShape := m.derivatives((lo+hi)/2 + x*(hi-lo)/2)
		chebyshev, before := 1.0, x
		for n := range p {
			weight := chebyshev * float64(min(n+1, 2)) / pieceTerms
			p[n][0] += weight * phi[0]
			p[n][1] += weight * phi[1]
			p[n][2] += weight * byShape[0]
			chebyshev, before = 2*x*chebyshev-before, chebyshev
		}
	}
	return &p
}
