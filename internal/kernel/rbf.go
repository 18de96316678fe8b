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
		derivatives: func(s float64) ([4]float64, [3]float64) {
			e := loops.Decayed(s / 2)
			return [4]float64{e, -e / 2, e / 4, -e / 8}, [3]float64{}
		},
	}
}}
