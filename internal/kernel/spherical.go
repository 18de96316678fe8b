package kernel

import (
	"math"

	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/quadrature"
)

// sphericalKind is the share of its volume that a ball of diameter 1 has in common with another at
// distance r. That makes it a covariance in three coordinates, and in no more.
var sphericalKind = &kind{name: "spherical", later: true, mostCoordinates: 3, profile: func(scalar) *profile {
	return &profile{
		Smoothness: quadrature.Smoothness{Roughness: 1, Width: 1, Growth: 0.3, Support: 1, Compact: true},
		evaluate: func(k, slope, s []float64, _ *Workspace) {
			for i, v := range s {
				if k[i] = spherical(v); slope != nil {
					slope[i] = sphericalSlope(v)
				}
			}
		},
		derivatives: func(s float64) ([4]float64, [3]float64) {
			return [4]float64{spherical(s), sphericalSlope(s)}, [3]float64{}
		},
	}
}}

// spherical is φ = 1 − 1.5r + 0.5r³ for r = √s < 1, and 0 beyond. Factored, it cannot round below 0.
func spherical(s float64) float64 {
	if s >= 1 {
		return 0
	}
	r := math.Sqrt(s)
	return (1 - r) * (1 - r) * (1 + r/2)
}

func sphericalSlope(s float64) float64 {
	if s >= 1 || s <= loops.NearZero {
		return 0
	}
	return 0.75 * (s - 1) / math.Sqrt(s)
}
