package kernel

import (
	"math"
	"slices"
)

// simplified returns sites that give the same results under this summand, with the closed forms
// taken, and without the columns that say nothing.
func (in *integrator) simplified(s *Sites) *Sites {
	if s.Plain() {
		return s
	}
	out := *in.differenced(s)
	out.X, out.To = slices.Clone(out.X), slices.Clone(out.To)
	for d, to := range out.To {
		if to == nil || !in.affineAlong(d) {
			continue
		}
		centres := make([]float64, len(to))
		for a, from := range out.X[d] {
			centres[a] = from + (to[a]-from)/2
		}
		out.X[d], out.To[d] = centres, nil
	}
	out.dropUnused()
	return &out
}

// affineAlong reports whether a mean along d is the value at the centre.
func (in *integrator) affineAlong(d int) bool {
	c := slices.IndexFunc(in.grains, func(g grain) bool { return g.coord == d })
	return c < 0 || in.grains[c].affine()
}

func (g *grain) affine() bool { return g.degree == 1 && g.frequency == 0 && g.radials == nil }

// differenced rewrites the mean of a derivative along its own interval as (f(to) − f(from))/width.
// It leaves to quadrature the short intervals of a smooth kernel, where that would cancel.
func (in *integrator) differenced(s *Sites) *Sites {
	if s.To == nil || s.Along == nil {
		return s
	}
	rewrite := func(a int) bool {
		return s.Along[a] >= 0 && s.width(int(s.Along[a]), a) > in.shortInterval(int(s.Along[a]))
	}
	some := false
	for a := range s.Along {
		some = some || rewrite(a)
	}
	if !some {
		return s
	}
	out, from := s.repeatAtoms(func(a int) int { return 1 + int(indicator(rewrite(a))) })
	for n := 0; n < len(from); n++ {
		if a := int(from[n]); rewrite(a) {
			d := int(s.Along[a])
			out.To[d][n], out.X[d][n+1] = s.X[d][a], s.To[d][a]
			out.Weight[n], out.Weight[n+1] = -s.weight(a)/s.width(d, a), s.weight(a)/s.width(d, a)
			out.Along[n], out.Along[n+1] = -1, -1
			n++
		}
	}
	return out
}

// shortInterval is the width along d up to which a derivative is better integrated than
// differenced. It is zero if k has no derivative.
func (in *integrator) shortInterval(d int) float64 {
	c := slices.IndexFunc(in.grains, func(g grain) bool { return g.coord == d })
	if c < 0 {
		return math.Inf(1)
	}
	inverse := in.grains[c].frequency
	for _, r := range in.grains[c].radials {
		if r.roughness <= 2 {
			return 0
		}
		inverse += 1 / (r.length * r.width)
	}
	return 0.1 / inverse
}
