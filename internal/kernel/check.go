package kernel

import (
	"fmt"
	"slices"
)

// The limits of quadrature over one interval or box. Its nodes multiply with each side of a box,
// and are many where the kernel has a cone at zero.
const (
	maxSwings     = 1e5
	maxSides      = 4
	maxConedSides = 3
)

// Check says why the model cannot be applied to these sites, such as a derivative of matern12.
func (m *Model) Check(s *Sites) error {
	if s.To == nil && s.Along == nil {
		return nil
	}
	uses := usesOf(s)
	for _, c := range m.summands {
		if c.Idle() {
			continue
		}
		for f, factor := range c.factors {
			for _, d := range factor.coordinates() {
				if why := uses[d].refusal(factor); why != "" {
					return fmt.Errorf("kernel %s %s", c.leaves[f].name, fmt.Sprintf(why, m.space.coordinateName(d)))
				}
			}
		}
		if err := m.checkQuadrature(c, uses); err != nil {
			return err
		}
	}
	return nil
}

func (m *Model) checkQuadrature(c Summand, uses []use) error {
	swings, sides, limit := 1.0, 0, maxSides
	for _, g := range c.grains() {
		if uses[g.coord].widest == 0 || g.affine() {
			continue
		}
		if slices.ContainsFunc(g.radials, func(r radialGrain) bool { return r.coned }) {
			limit = maxConedSides
		}
		if sides++; sides > limit {
			return fmt.Errorf("kernel %s takes means along at most %d inputs; average its values at points instead", c.Name, limit)
		}
		if swings *= max(1, g.swings(uses[g.coord].widest)); swings > maxSwings {
			return fmt.Errorf("an interval of %q spans more than %g swings of kernel %s; split it, or lengthen the period",
				m.space.coordinateName(g.coord), maxSwings, c.Name)
		}
	}
	return nil
}

// use says what sites ask of one coordinate.
type use struct {
	derivative bool // at a point; its mean over an interval needs only the values at the ends
	widest     float64
}

func usesOf(s *Sites) []use {
	uses := make([]use, len(s.X))
	for d := range uses {
		for a := 0; s.hasWidth(d) && a < len(s.X[d]); a++ {
			uses[d].widest = max(uses[d].widest, s.width(d, a))
		}
	}
	for a, d := range s.Along {
		if d >= 0 && s.width(int(d), a) == 0 {
			uses[d].derivative = true
		}
	}
	return uses
}

// refusal is empty, or a format that takes the coordinate's name.
func (u use) refusal(f factor) string {
	switch f := f.(type) {
	case *radial:
		if u.derivative && f.profile.traits().roughness <= 2 {
			return "is too rough to have a derivative along %q; use matern32, matern52, rbf, or matern with nu above 1"
		}
	case *category:
		if u.derivative || u.widest > 0 {
			return "compares labels, so it has no derivative or mean along %q"
		}
	case *custom:
		if u.derivative || u.widest > 0 {
			return "is a registered kernel, and takes no derivative or mean along %q"
		}
	}
	return ""
}

// swings is about the number of panels of fixed size that an interval needs.
func (g *grain) swings(width float64) float64 {
	frequency := g.frequency
	for _, r := range g.radials {
		if width = min(width, r.support*r.reach); r.growth == 0 {
			frequency += 1 / (r.width * r.length)
		}
	}
	return width * frequency
}

// hasDerivative reports whether an atom is a derivative along one of the coordinates.
func (s *Sites) hasDerivative(coords []int) bool {
	return slices.ContainsFunc(s.Along, func(d int32) bool { return slices.Contains(coords, int(d)) })
}
