package likelihood

import (
	"math"

	"github.com/gpfit/gpfit/internal/inference/learn"
)

// robust takes each row's error for Gaussian, or with prior chance tailShare for Student-t with
// tailDegrees degrees of freedom and the same scale. The Gaussian core is what keeps σ² the variance
// of a clean row: under Student-t alone it is a scale that no Gaussian band can use.
type robust struct{ Likelihood }

const (
	tailShare   = 0.05
	tailDegrees = 1.0
)

func (robust) Tails() learn.Tails { return mixtureWeight }

// mixtureWeight is the expected precision of the error, over the two kinds.
func mixtureWeight(square float64, cells int) (weight, chance float64) {
	const nu = tailDegrees
	d := float64(cells)
	upper, _ := math.Lgamma((nu + d) / 2)
	lower, _ := math.Lgamma(nu / 2)
	logRatio := upper - lower - d/2*math.Log(nu/2) - (nu+d)/2*math.Log1p(square/nu) + square/2
	chance = 1 / (1 + (1-tailShare)/tailShare*math.Exp(-logRatio))
	return min(max(1-chance+chance*((nu+d)/(nu+square)), learn.LeastWeight), 1), chance
}
