package kernel

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"
)

// The mean of k over two intervals is one integral over Δ, against the trapezoid that the two
// boxes convolve to. It is cut at the trapezoid's corners and at Δ = 0, where rough kernels have
// their kink, and then into Gauss–Legendre panels. A panel's length and order follow from the
// distance h within which k is analytic, so no error estimate is needed and the nodes are few.
const (
	panelTolerance = 1e-11
	longestPanel   = 1.5 // in units of h
	highestOrder   = 12  // what the longest panel needs
)

// gaussRule has nodes on [0,1], weights that sum to 1, and the longest panel that it serves.
type gaussRule struct {
	x, w    []float64
	longest float64
}

// gaussRules is indexed by order. The error falls as ρ^−(2·order−1), for the ellipse ρ through h.
var gaussRules = sync.OnceValue(func() []gaussRule {
	rules := make([]gaussRule, highestOrder+maxFactors+1)
	for order := 1; order < len(rules); order++ {
		rho := math.Pow(panelTolerance, -1/float64(2*order-1))
		rules[order] = gaussRule{make([]float64, order), make([]float64, order), 4 / (rho - 1/rho)}
		quad.Legendre{}.FixedLocations(rules[order].x, rules[order].w, 0, 1)
	}
	return rules
})

// grain says how finely a summand varies along one coordinate.
type grain struct {
	coord     int
	frequency float64 // 1/h for the factors that never decay
	radials   []radialGrain
	degree    int  // the number of linear factors
	placed    bool // k depends on position, not on Δ alone
}

// radialGrain is a radial factor, seen along one coordinate.
type radialGrain struct {
	traits
	factor int
	length float64 // a step along the coordinate changes r by at most step/length
	reach  float64 // r is at least |Δ|/reach
	coned  bool    // r = 0 is a branch point, not only a kink
}

// grains describes the coordinates that k reads.
func (t *term) grains() []grain {
	var grains []grain
	for f, factor := range t.factors {
		var reaches []float64
		for c, d := range factor.coordinates() {
			i := slices.IndexFunc(grains, func(g grain) bool { return g.coord == d })
			if i < 0 {
				i, grains = len(grains), append(grains, grain{coord: d})
			}
			switch g := &grains[i]; factor := factor.(type) {
			case *radial:
				if reaches == nil {
					reaches = factor.reaches()
				}
				r := radialGrain{traits: factor.profile.traits(), factor: f, length: factor.lengthAlong(c), reach: reaches[c]}
				r.coned = r.branched || len(factor.coords) > 1 && !math.IsInf(r.roughness, 0)
				g.radials = append(g.radials, r)
			case *periodic: // it grows to e² where the phase has this imaginary part
				phase := min(math.Acosh(1+2*factor.length[c].value*factor.length[c].value), 2.5)
				g.frequency += 2 * math.Pi / (phase * factor.period[c].value)
			case *cosine:
				g.frequency += 2 * math.Pi / (2.5 * factor.period[c].value)
			case *linear:
				g.degree, g.placed = g.degree+1, true
			case *custom:
				g.placed = g.placed || !factor.Stationary
			}
		}
	}
	return grains
}

// lengthAlong is 1/√M_cc.
func (m *metric) lengthAlong(c int) float64 {
	if m.full == nil {
		return 1 / m.scale[c]
	}
	var norm float64
	for row := range c + 1 {
		norm = math.Hypot(norm, m.full[row*len(m.coords)+c])
	}
	return 1 / norm
}

// placement is two intervals along one coordinate: their widths, the distance from b's centre to
// a's, and b's centre where it matters. It is a view of four numbers of a geometry.
type placement []float64

const placementSize = 4

func (p placement) offset() float64 { return p[0] }
func (p placement) widthA() float64 { return p[1] }
func (p placement) widthB() float64 { return p[2] }
func (p placement) centre() float64 { return p[3] }

// halfRange is how far Δ strays from the offset.
func (p placement) halfRange() float64 { return (p[1] + p[2]) / 2 }

// place fills in p for two intervals, given by their lower ends and widths, and reports whether
// either has a width.
func (g *grain) place(p placement, a, widthA, b, widthB float64) bool {
	p[3], p[0] = 0, (a-b)+(widthA-widthB)/2
	if g.placed {
		p[3] = b + widthB/2
	} else if widthA < widthB { // the trapezoid is the same
		widthA, widthB = widthB, widthA
	}
	p[1], p[2] = widthA, widthB
	return widthA+widthB > 0
}

// abscissa is a node of a rule: a pair of positions along one coordinate, with its weight.
type abscissa struct{ a, b, weight float64 }

// surroundings is what the rule along one coordinate needs to know of the others.
type surroundings struct {
	nearest     [maxFactors]float64 // by factor, a lower bound on r
	dimensions  [maxFactors]int     // by factor, how many of its coordinates are integrated
	derivatives int
}

// analytic returns h at |Δ| = x, or zero where k has vanished for good.
func (g *grain) analytic(x, halfRange float64, around *surroundings) float64 {
	inverse, h := g.frequency, math.Inf(1)
	for i := range g.radials {
		f := &g.radials[i]
		r := max(around.nearest[f.factor], x/f.reach)
		if r > f.support {
			return 0
		}
		smooth := f.width + f.growth*r
		if inverse += 1 / (f.length * smooth); f.coned && r < smooth {
			// Panels shrink towards the branch point, until the last holds too little to matter.
			power := float64(around.dimensions[f.factor]) + max(f.roughness-float64(around.derivatives), 0)
			h = min(h, max(f.length*r, min(halfRange, f.length)*math.Pow(1e-7, 1/power)))
		}
	}
	return min(h, 1/inverse)
}

// rule appends the nodes that average over a placement.
func (g *grain) rule(nodes []abscissa, p placement, around *surroundings) []abscissa {
	outer, inner := p.halfRange(), math.Abs(p.widthA()-p.widthB())/2
	if outer == 0 {
		return append(nodes, abscissa{p.centre() + p.offset(), p.centre(), 1})
	}
	corners := [...]float64{-outer, -inner, inner, outer} // in t = Δ − offset, which keeps narrow intervals exact
	for i, lo := range corners[:3] {
		hi := corners[i+1]
		nearest := min(max(-p.offset(), lo), hi)
		nodes = g.march(nodes, nearest, lo, p, around)
		nodes = g.march(nodes, nearest, hi, p, around)
	}
	return nodes
}

// march appends panels from t to end, which is farther from Δ = 0.
func (g *grain) march(nodes []abscissa, t, end float64, p placement, around *surroundings) []abscissa {
	rules := gaussRules()
	outer, inner := p.halfRange(), math.Abs(p.widthA()-p.widthB())/2
	height := 1 / max(p.widthA(), p.widthB())
	for t != end {
		h := g.analytic(math.Abs(p.offset()+t), outer, around)
		if h == 0 {
			break
		}
		next := end
		if step := max(longestPanel*h, 1e-15*math.Abs(t)); step < math.Abs(end-t) {
			next = t + math.Copysign(step, end-t)
		}
		length, order := math.Abs(next-t), 2
		for order < highestOrder && length > h*rules[order].longest {
			order++
		}
		rule, ramp := &rules[order+g.degree], math.Abs(t+next) > 2*inner
		for i, x := range rule.x {
			at, weight := t+x*(next-t), rule.w[i]*length*height
			if ramp {
				weight *= (outer - math.Abs(at)) / (outer - inner)
			}
			if g.placed {
				nodes = g.slide(nodes, at, weight, p)
			} else {
				nodes = append(nodes, abscissa{p.offset() + at, 0, weight})
			}
		}
		t = next
	}
	return nodes
}

// slide appends nodes over the positions at which Δ = offset + t. They are exact for the linear
// factors, which alone depend on position.
func (g *grain) slide(nodes []abscissa, t, weight float64, p placement) []abscissa {
	lo, hi := max(-p.widthB()/2, -p.widthA()/2-t), min(p.widthB()/2, p.widthA()/2-t)
	rule := &gaussRules()[g.degree+1]
	for i, x := range rule.x {
		b := p.centre() + lo + x*(hi-lo)
		nodes = append(nodes, abscissa{b + (p.offset() + t), b, weight * rule.w[i]})
	}
	return nodes
}
