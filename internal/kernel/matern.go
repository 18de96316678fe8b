package kernel

import (
	"math"

	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/quadrature"
	"github.com/gpfit/gpfit/internal/kernel/sde"
)

// These are the Matérn kernels of ν = order + 1/2. With z = √(2νs), φ is e^−z times 1, 1 + z or
// 1 + z + z²/3.
var (
	matern12Kind = &kind{name: "matern12", profile: matern{0, loops.Matern12}.profile}
	matern32Kind = &kind{name: "matern32", profile: matern{1, loops.Matern32}.profile}
	matern52Kind = &kind{name: "matern52", profile: matern{2, loops.Matern52}.profile}
)

type matern struct {
	order int
	loop  func(k, slope, s []float64)
}

func (m matern) profile(scalar) *profile {
	p := &profile{
		Smoothness: maternSmoothness(float64(m.order) + 0.5),
		evaluate:   func(k, slope, s []float64, _ *Workspace) { m.loop(k, slope, s) },
		modes: func(length scalar) []sde.Mode {
			return []sde.Mode{{Motion: sde.Decay1 + sde.Motion(m.order), Weight: sde.One, Rate: length.into(math.Sqrt(float64(2*m.order + 1)))}}
		},
	}
	if m.order > 0 {
		p.derivatives = m.derivatives
	}
	return p
}

func maternSmoothness(nu float64) quadrature.Smoothness {
	return quadrature.Smoothness{Roughness: 2 * nu, Width: 1.5, Growth: 0.3, Support: 10 + 40/math.Sqrt(2*nu)}
}

// derivatives goes on from φ′ by way of ψ(t) = e^−√t at t = z². For ν = 5/2, φ″ = 25/12·ψ, and for ν = 3/2, φ″ = −9/2·ψ′.
func (m matern) derivatives(s []float64, ws *Workspace) expansion {
	e, t := newExpansion(len(s), 4, 0, ws), ws.take(len(s))
	second, third := e.phi[2], e.phi[3]
	m.loop(e.phi[0], e.phi[1], s)
	if loops.ScaledOffset(t, s, 0, float64(2*m.order+1)); m.order == 2 {
		loops.Matern12(second, third, t)
		loops.ScaledOffset(second, second, 0, 25.0/12)
		loops.ScaledOffset(third, third, 0, 125.0/12)
		return e
	}
	loops.Matern12(third, second, t)
	for i, slope := range second {
		// ψ″ = (ψ/4 − ψ′/2)/t
		if third[i] = -13.5 * (third[i]/4 - slope/2) / t[i]; slope == 0 {
			third[i] = 0
		}
	}
	loops.ScaledOffset(second, second, 0, -4.5)
	return e
}
