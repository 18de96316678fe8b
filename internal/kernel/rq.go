package kernel

import (
	"math"

	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/quadrature"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// rqKind is φ = (1 + s/(2α))^−α, whose poles are at r = ±i√(2α).
var rqKind = &kind{
	name: "rq",
	keys: []*key{shapeKey("alpha", 1e-12, 1e12, guess{start: 1, lower: 1e-5, upper: 1e5})},
	profile: func(shape scalar) *profile {
		alpha, p := shape.value, rq(shape.value)
		return &profile{
			Smoothness: quadrature.Smoothness{
				Roughness: math.Inf(1), Width: min(1.5, 0.6*math.Sqrt(2*alpha)), Growth: 0.3,
				Support: math.Sqrt(2 * alpha * math.Expm1(42/alpha)),
			},
			evaluate: p.evaluate, shapeGradient: p.shapeGradient, derivatives: p.derivatives,
		}
	},
}

// rq is the profile at one α.
type rq float64

func (p rq) evaluate(k, slope, s []float64, _ *Workspace) {
	alpha := float64(p)
	loops.LogOnePlus(k, s, 0.5/alpha)
	loops.Decay(slope, k, alpha+1)
	loops.ScaledOffset(slope, slope, 0, -0.5)
	loops.Decay(k, k, alpha)
}

func (p rq) shapeGradient(w, s []float64, ws *Workspace) float64 {
	defer ws.release(ws.used)
	alpha, log, power := float64(p), ws.take(len(s)), ws.take(len(s))
	loops.LogOnePlus(log, s, 0.5/alpha)
	loops.Decay(power, log, alpha+1)
	sum := loops.Dot3(w, power, s) / 2
	loops.Decay(power, log, alpha)
	return sum - alpha*loops.Dot3(w, power, log)
}

// derivatives uses φ⁽ʲ⁺¹⁾ = −φ⁽ʲ⁾·(α + j)/(2α·(1 + x)), with x = s/(2α).
func (p rq) derivatives(s []float64, ws *Workspace) expansion {
	alpha, n := float64(p), len(s)
	e, log, inverse := newExpansion(n, 4, 3, ws), ws.take(n), ws.take(n)
	loops.LogOnePlus(log, s, 0.5/alpha)
	loops.Decay(e.phi[0], log, alpha)
	loops.Decay(inverse, log, 1)
	relative := ws.take(n) // ∂ log|φ⁽ʲ⁾| / ∂ log α
	simd.Mul(relative, s, inverse)
	simd.Axpy(relative, -2*alpha, log)
	simd.Scale(relative, 0.5, relative)
	for j, byShape := range e.byShape {
		simd.Mul(byShape, e.phi[j], relative)
		simd.Mul(e.phi[j+1], e.phi[j], inverse)
		simd.Scale(e.phi[j+1], -(alpha+float64(j))/(2*alpha), e.phi[j+1])
		simd.Axpy(relative, -1, inverse)
		loops.ScaledOffset(relative, relative, -alpha/(alpha+float64(j)), 1)
	}
	return e
}
