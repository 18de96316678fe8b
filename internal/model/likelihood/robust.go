package likelihood

import "math"

// Mixture is the robust law.
func Mixture(square float64, cells int) (weight, chance float64) {
	const nu, tailShare = 1.0, 0.05
	d := float64(cells)
	upper, _ := math.Lgamma((nu + d) / 2)
	lower, _ := math.Lgamma(nu / 2)
	logRatio := upper - lower - d/2*math.Log(nu/2) - (nu+d)/2*math.Log1p(square/nu) + square/2
	chance = 1 / (1 + (1-tailShare)/tailShare*math.Exp(-logRatio))
	return min(max(1-chance+chance*((nu+d)/(nu+square)), 1e-12), 1), chance
}
