package kernel

import (
	"math"

	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/quadrature"
)

// rbfKind is φ = exp(−s/2).
var rbfKind = &kind{name: "rbf", profile: func(scalar) *profile {
	return &profile{
		Smoothness: quadrature.Smoothness{Roughness: math.Inf(1), Width: 2, Support: 9.5},
		evaluate:   func(k, slope, s []float64, _ *Workspace) { loops.SquaredExponential(k, slope, s) },
		derivatives: func(s []float64, ws *Workspace) expansion {
			e := newExpansion(len(s), 4, 0, ws)
			loops.SquaredExponential(e.phi[0], e.phi[1], s)
			loops.ScaledOffset(e.phi[2], e.phi[0], 0, 1.0/4)
			loops.ScaledOffset(e.phi[3], e.phi[0], 0, -1.0/8)
			return e
		},
	}
}}
