package kernel

import (
	"math"

	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/quadrature"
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

func (p rq) derivatives(s float64) (phi [4]float64, byShape [3]float64) {
	alpha := float64(p)
	x := s / (2 * alpha)
	log := math.Log1p(x)
	phi[0] = loops.Decayed(alpha * log)
	relative := alpha * (x/(1+x) - log) // ∂ log|φ⁽ʲ⁾| / ∂ log α
	for j := range byShape {
		byShape[j] = phi[j] * relative
		phi[j+1] = -phi[j] * (alpha + float64(j)) / (2 * alpha * (1 + x))
		relative += alpha/(alpha+float64(j)) - 1/(1+x)
	}
	return phi, byShape
}
