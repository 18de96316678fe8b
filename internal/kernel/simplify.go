package kernel

import (
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// simplified returns sites that give the same results under this summand, with the closed forms
// taken, and without the columns that say nothing.
func (t *term) simplified(s *Sites, ws *Workspace) *Sites {
	if s.Plain() {
		return s
	}
	in := ws.integrator(t, len(s.X))
	out := *in.differenced(s)
	out.X, out.To = slices.Clone(out.X), slices.Clone(out.To)
	for d, to := range out.To {
		if g := in.along(d); to == nil || g != nil && !g.Affine() {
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

// differenced rewrites the mean of a derivative along its own interval as (f(to) − f(from))/width.
// It leaves to quadrature the short intervals of a smooth kernel, where that would cancel.
func (in *integrator) differenced(s *Sites) *Sites {
	if s.To == nil || s.Along == nil {
		return s
	}
	rewrite := func(a int) bool {
		g := in.along(int(s.Along[a]))
		return g != nil && s.width(g.coord, a) > 0 && (g.Rough() || s.width(g.coord, a) > shortInterval*g.Scale())
	}
	if !slices.ContainsFunc(arrays.Sequence[int](len(s.Along)), rewrite) {
		return s
	}
	out, from := s.repeatAtoms(func(a int) int { return 1 + arith.Bit(rewrite(a)) })
	for n := 0; n < len(from); n++ {
		if a := int(from[n]); rewrite(a) {
			d := int(s.Along[a])
			out.To[d][n], out.X[d][n+1] = s.X[d][a], s.To[d][a]
			out.Weight[n], out.Weight[n+1] = -s.AtomWeight(a)/s.width(d, a), s.AtomWeight(a)/s.width(d, a)
			out.Along[n], out.Along[n+1] = -1, -1
			n++
		}
	}
	return out
}
