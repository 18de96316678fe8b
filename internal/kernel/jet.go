package kernel

import (
	"math"

	"github.com/gpfit/gpfit/internal/base/arith"

	"github.com/gpfit/gpfit/internal/kernel/syntax"
)

// jet is a function of two points with its derivatives: v + a·ε_a + b·ε_b + ab·ε_a·ε_b, where
// ε_a moves the first point along one coordinate, ε_b moves the second, and ε_a² = ε_b² = 0.
// A kernel's formula, worked in jets, gives its derivatives on either or both arguments.
type jet struct{ v, a, b, ab float64 }

func (x jet) add(y jet) jet { return jet{x.v + y.v, x.a + y.a, x.b + y.b, x.ab + y.ab} }

func (x jet) scale(c float64) jet { return jet{c * x.v, c * x.a, c * x.b, c * x.ab} }

func (x jet) mul(y jet) jet { return jet{x.v * y.v, x.v*y.a + x.a*y.v, x.v*y.b + x.b*y.v, x.mixed(y)} }

// mixed is the part of x·y in ε_a·ε_b.
func (x jet) mixed(y jet) float64 { return x.v*y.ab + x.a*y.b + x.b*y.a + x.ab*y.v }

// apply returns f(x), given f and its first two derivatives at x.v.
func (x jet) apply(f, first, second float64) jet {
	return jet{f, first * x.a, first * x.b, first*x.ab + second*x.a*x.b}
}

func (x jet) sinCos() (sin, cos jet) {
	s, c := math.Sincos(x.v)
	return x.apply(s, c, -s), x.apply(c, -s, -c)
}

// pair is two points, by embedded coordinate, and the coordinate that each ε moves, or -1.
type pair struct {
	a, b           []float64
	alongA, alongB int
}

func (p *pair) delta(d int) jet {
	return jet{v: p.a[d] - p.b[d], a: indicator(d == p.alongA), b: -indicator(d == p.alongB)}
}

func indicator(holds bool) float64 { return float64(arith.Bit(holds)) }

// derivative returns the derivative of k that the pair asks for and, unless grad is nil, adds
// weight times its gradient.
func (t *term) derivative(grad []float64, weight float64, p *pair, ws *Workspace) float64 {
	// Multiplying by the ε that are not asked for moves the wanted part into the mixed one.
	pick := jet{v: 1}
	if p.alongA < 0 {
		pick = jet{a: 1}
	}
	if p.alongB < 0 {
		pick = pick.mul(jet{b: 1})
	}
	if len(t.factors) == 1 {
		return pick.mixed(t.factors[0].jet(grad, pick.scale(weight), p, ws))
	}
	var values [syntax.MaxFactors]jet
	product := pick
	for f, factor := range t.factors {
		values[f] = factor.jet(nil, jet{}, p, ws)
		product = product.mul(values[f])
	}
	for f, factor := range t.factors {
		if grad == nil || !t.leaves[f].shapeLearned() {
			continue
		}
		w := pick.scale(weight)
		for g := range t.factors {
			if g != f {
				w = w.mul(values[g])
			}
		}
		factor.jet(grad, w, p, ws)
	}
	return product.ab
}
