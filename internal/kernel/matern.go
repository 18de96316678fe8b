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
	return &profile{
		Smoothness:  maternSmoothness(float64(m.order) + 0.5),
		evaluate:    func(k, slope, s []float64, _ *Workspace) { m.loop(k, slope, s) },
		derivatives: m.derivatives,
		modes: func(length scalar) []sde.Mode {
			return []sde.Mode{{Motion: sde.Decay1 + sde.Motion(m.order), Weight: sde.One, Rate: length.into(math.Sqrt(float64(2*m.order + 1)))}}
		},
	}
}

func maternSmoothness(nu float64) quadrature.Smoothness {
	return quadrature.Smoothness{Roughness: 2 * nu, Width: 1.5, Growth: 0.3, Support: 10 + 40/math.Sqrt(2*nu)}
}

func (m matern) derivatives(s float64) (phi [4]float64, _ [3]float64) {
	z := math.Sqrt(float64(2*m.order+1) * s)
	e, over := loops.Decayed(z), 0.0
	if e == 0 {
		return phi, [3]float64{}
	}
	if s > loops.NearZero {
		over = 1 / z
	}
	// Each member of this sequence is −1/z times the derivative of the one before.
	cube := over * over * over
	sequence := [...]float64{3 + z*(3+z), 1 + z, 1, over, (1 + z) * cube, (3 + z*(3+z)) * cube * over * over}
	if m.order == 2 {
		e /= 3
	}
	for j := range phi {
		phi[j] = e * sequence[2-m.order+j]
		e *= -(float64(m.order) + 0.5)
	}
	return phi, [3]float64{}
}
