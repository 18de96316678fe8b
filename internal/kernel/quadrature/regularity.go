package quadrature

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel/syntax"
)

// Regularity says how finely a kernel varies along one coordinate. The zero value is a constant's.
type Regularity struct {
	Frequency     float64 // 1/h for the factors that never decay
	Decays        []Decay
	Degree        int  // the number of linear factors
	Nonstationary bool // k depends on position, not on Δ alone
}

// Smoothness describes a profile φ as a function of a scaled distance r.
type Smoothness struct {
	// Roughness is the least p for which φ has a term in |r|^p that is not smooth, or +Inf.
	Roughness float64
	// Branched is set where r = 0 is a branch point, not only a kink.
	Branched bool
	// Within Width + Growth·r of r in the complex plane, φ is analytic but for r = 0, and is not
	// much larger than 1.
	Width, Growth float64
	// Support is the r beyond which φ is below 1e-16. If Compact is set, φ is cut off there.
	Support float64
	Compact bool
}

// Decay is a factor φ(r), seen along one coordinate.
type Decay struct {
	Smoothness
	Factor int     // its place in the product
	Length float64 // a step along the coordinate changes r by at most step/Length
	Reach  float64 // r is at least |Δ|/Reach
}

// Multiply takes in factor number f of a product.
func (g *Regularity) Multiply(f int, other Regularity) {
	g.Frequency += other.Frequency
	g.Degree += other.Degree
	g.Nonstationary = g.Nonstationary || other.Nonstationary
	for _, r := range other.Decays {
		r.Factor = f
		g.Decays = append(g.Decays, r)
	}
}

// Affine reports whether a mean is the value at the centre.
func (g *Regularity) Affine() bool { return g.Degree == 1 && g.Frequency == 0 && g.Decays == nil }

// Rough reports whether the kernel's functions have no derivative.
func (g *Regularity) Rough() bool {
	return slices.ContainsFunc(g.Decays, func(r Decay) bool { return r.Roughness <= 2 })
}

// Scale is h at Δ = 0, but for a kink there.
func (g *Regularity) Scale() float64 {
	inverse := g.Frequency
	for _, r := range g.Decays {
		inverse += 1 / (r.Length * r.Width)
	}
	return 1 / inverse
}

// Swings is about the number of panels of fixed size that an interval needs.
func (g *Regularity) Swings(width float64) float64 {
	frequency := g.Frequency
	for _, r := range g.Decays {
		if width = min(width, r.Support*r.Reach); r.Growth == 0 {
			frequency += 1 / (r.Width * r.Length)
		}
	}
	return width * frequency
}

// Surroundings is what the rule along one coordinate needs to know of the others.
type Surroundings struct {
	nearest     [syntax.MaxFactors]float64 // by factor, a lower bound on r
	dimensions  [syntax.MaxFactors]int     // by factor, how many of its coordinates are integrated
	Derivatives int
	Edges       []float64 // the Δ at which a compact factor is cut off
}

// Add takes in the intervals along one coordinate.
func (s *Surroundings) Add(g *Regularity, p Placement) {
	gap := math.Abs(p.Offset()) - p.halfRange()
	for i := range g.Decays {
		r := &g.Decays[i]
		if s.nearest[r.Factor] = max(s.nearest[r.Factor], gap/r.Reach); p.halfRange() > 0 {
			s.dimensions[r.Factor]++
		}
	}
}

// analytic returns h at |Δ| = x, or zero where k has vanished for good.
func (g *Regularity) analytic(x, halfRange float64, around *Surroundings) float64 {
	inverse, h := g.Frequency, math.Inf(1)
	for i := range g.Decays {
		f := &g.Decays[i]
		r := max(around.nearest[f.Factor], x/f.Reach)
		if r > f.Support {
			return 0
		}
		smooth := f.Width + f.Growth*r
		if inverse += 1 / (f.Length * smooth); f.Branched && r < smooth {
			// Panels shrink towards the branch point, until the last holds too little to matter.
			power := float64(around.dimensions[f.Factor]) + max(f.Roughness-float64(around.Derivatives), 0)
			h = min(h, max(f.Length*r, min(halfRange, f.Length)*math.Pow(cuspShare, 1/power)))
		}
	}
	return min(h, 1/inverse)
}
