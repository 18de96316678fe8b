package kernel

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/syntax"

	"gonum.org/v1/gonum/mathext"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

var maternKind = &kind{name: "matern", keys: []*key{nuKey}, profile: newMatern}

// nuKey stays above 1 where the rows hold derivatives.
var nuKey = &key{Key: syntax.Key{Name: "nu", Min: 0.01, Max: 100}, role: Shape, fromData: func(b *leafBinder, _ []axis) guess {
	g := guess{start: 1.5, lower: 0.05, upper: 50}
	if b.Sites != nil && slices.ContainsFunc(b.Sites.Along, func(d int32) bool { return slices.Contains(b.coords, int(d)) }) {
		g.lower = 1.05
	}
	return g
}}

// besselMatern is the Matérn profile of any ν: φ = 2^(1−ν)/Γ(ν)·z^ν·K_ν(z) with z = √(2νs).
//
// K_ν's integral makes φ the mean of exp(−s/(2g)) over g ~ Gamma(ν, rate ν). In u = log g the
// trapezoid rule gives that to rounding, with every derivative by s and ν from the same terms.
// Blocks read polynomial pieces fitted to it, which are built when first needed.
type besselMatern struct {
	nu        float64
	top, step float64      // node n is at u = top − n·step
	rates     []float64    // 1/(2g) by node
	weights   [4][]float64 // of exp(−rate·s), in φ and its derivatives
	byShape   []float64    // ∂ log weight / ∂ log ν
	vanishes  float64      // the s from which φ is taken as zero
	origin    *piece
	pieces    [piecesPerOctave * (lastOctave - firstOctave)]atomic.Pointer[piece]
}

const (
	// The pieces cover 2^firstOctave ≤ s < 2^lastOctave.
	firstOctave, lastOctave = -80, 20
	piecesPerOctave         = 4
	pieceTerms              = 12
	// Terms below exp(−lastExponent) are left out.
	lastExponent = 50
)

// piece holds φ, φ′ and ∂φ/∂log ν as polynomials on [−1,1].
type piece [3]polynomial

type polynomial [pieceTerms]float64

func newMatern(shape scalar) *profile {
	nu := shape.value
	if !shape.learned() && (nu == 0.5 || nu == 1.5 || nu == 2.5) {
		return [...]*kind{matern12Kind, matern32Kind, matern52Kind}[int(nu)].profile(shape)
	}
	smoothness := maternSmoothness(nu)
	smoothness.Branched = true
	m := &besselMatern{nu: nu, step: 0.6 / math.Sqrt(nu+9), vanishes: smoothness.Support * smoothness.Support}
	for nu*(math.Expm1(m.top)-m.top) < lastExponent {
		m.top += m.step
	}
	logGamma, _ := math.Lgamma(nu)
	logScale, drift := nu*math.Log(nu)-nu-logGamma, math.Log(nu)-mathext.Digamma(nu)
	for n := range m.nodesFor(loops.NearZero) {
		u := m.top - float64(n)*m.step
		excess, rate := u-math.Expm1(u), math.Exp(-u)/2
		if u < 0 && nu*excess-3*u < -lastExponent {
			break
		}
		m.rates, m.byShape = append(m.rates, rate), append(m.byShape, nu*(drift+excess))
		weight := m.step * math.Exp(logScale+nu*excess)
		for j := range m.weights {
			m.weights[j], weight = append(m.weights[j], weight), -rate*weight
		}
	}
	m.origin = m.constantPiece(0)
	return &profile{Smoothness: smoothness, evaluate: m.evaluate, shapeGradient: m.shapeGradient, derivatives: m.derivatives}
}

// nodesFor counts the nodes at which exp(−rate·s) matters.
func (m *besselMatern) nodesFor(s float64) int {
	return int((m.top-math.Log(s/(2*lastExponent)))/m.step) + 1
}

func (m *besselMatern) derivatives(s float64) (phi [4]float64, byShape [3]float64) {
	if nu := m.nu; s <= loops.NearZero {
		if phi[0] = 1; nu > 1 {
			phi[1], byShape[1] = -nu/(2*(nu-1)), nu/(2*(nu-1)*(nu-1))
		}
		return phi, byShape
	}
	var room [128]float64
	for lo, nodes := 0, min(m.nodesFor(min(s, syntax.Largest)), len(m.rates)); lo < nodes; lo += len(room) {
		terms := room[:min(len(room), nodes-lo)]
		loops.Decay(terms, m.rates[lo:], s)
		for j, weights := range m.weights {
			if phi[j] += simd.Dot(terms, weights[lo:]); j < len(byShape) {
				byShape[j] += loops.Dot3(terms, weights[lo:], m.byShape[lo:])
			}
		}
	}
	return phi, byShape
}

func (m *besselMatern) evaluate(k, slope, s []float64, _ *Workspace) {
	for i, v := range s {
		p, x := m.locate(v)
		if k[i] = p[0].at(x); slope != nil {
			slope[i] = p[1].at(x)
		}
	}
}

func (m *besselMatern) shapeGradient(w, s []float64, _ *Workspace) (sum float64) {
	for i, v := range s {
		p, x := m.locate(v)
		sum += w[i] * p[2].at(x)
	}
	return sum
}

// at uses Estrin's scheme, whose chain of dependence is short.
func (c *polynomial) at(x float64) float64 {
	x2 := x * x
	x4 := x2 * x2
	return (c[0] + c[1]*x + (c[2]+c[3]*x)*x2) + (c[4]+c[5]*x+(c[6]+c[7]*x)*x2)*x4 + (c[8]+c[9]*x+(c[10]+c[11]*x)*x2)*(x4*x4)
}

var vanished piece

// locate returns the piece that holds s, and the place of s in it.
func (m *besselMatern) locate(s float64) (*piece, float64) {
	const shift = 52 - 2 // the exponent and two bits of the mantissa number the piece
	bits := math.Float64bits(s)
	number := int(bits>>shift) - piecesPerOctave*(1023+firstOctave)
	if !(s < m.vanishes) {
		return &vanished, 0
	}
	if s <= loops.NearZero {
		return m.origin, 0
	}
	if number < 0 {
		return m.constantPiece(s), 0
	}
	p := m.pieces[number].Load()
	if p == nil {
		p = m.fit(math.Float64frombits(bits>>shift<<shift), math.Float64frombits((bits>>shift+1)<<shift))
		m.pieces[number].Store(p)
	}
	return p, float64(int64(bits&(1<<shift-1)))*(2.0/(1<<shift)) - 1
}

func (m *besselMatern) constantPiece(s float64) *piece {
	phi, byShape := m.derivatives(s)
	return &piece{{phi[0]}, {phi[1]}, {byShape[0]}}
}

// fit interpolates at Chebyshev nodes, by Newton's divided differences.
func (m *besselMatern) fit(lo, hi float64) *piece {
	var x polynomial
	var p piece
	for i := range x {
		x[i] = math.Cos(math.Pi * (float64(i) + 0.5) / pieceTerms)
		phi, byShape := m.derivatives((lo+hi)/2 + x[i]*(hi-lo)/2)
		p[0][i], p[1][i], p[2][i] = phi[0], phi[1], byShape[0]
	}
	for f := range p {
		c := &p[f]
		for k := 1; k < pieceTerms; k++ {
			for i := pieceTerms - 1; i >= k; i-- {
				c[i] = (c[i] - c[i-1]) / (x[i] - x[i-k])
			}
		}
		for k := pieceTerms - 2; k >= 0; k-- { // multiply Newton's form out
			for i := k; i < pieceTerms-1; i++ {
				c[i] -= x[k] * c[i+1]
			}
		}
	}
	return &p
}
