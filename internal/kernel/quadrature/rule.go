// Package quadrature gives the rules that average a kernel over a pair of intervals.
//
// That mean is one integral over Δ, against the trapezoid that the two boxes convolve to. It is cut
// at the trapezoid's corners and at Δ = 0, where rough kernels have their kink, and then into
// Gauss–Legendre panels. A panel's length and order follow from the distance h within which k is
// analytic, so no error estimate is needed and the nodes are few.
package quadrature

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/gpfit/gpfit/internal/kernel/syntax"
)

// Saved models' predictions depend on all these but the last two, which only bound memory.
const (
	panelTolerance = 1e-11 // leaves room to add many panels and stay below 1e-9
	longestPanel   = 1.5   // in units of h
	highestOrder   = 12    // what the longest panel needs
	cuspShare      = 1e-7  // of the integral, in the last panel before a branch point
	// HighestTrapezoidOrder is where one rule stops being cheaper than three panels.
	HighestTrapezoidOrder = 16
	mostTrapezoids        = 1 << 12 // rules that are kept
	memoSize              = 1 << 20 // numbers that a Memo holds
)

// gaussRule has nodes on [0,1], weights that sum to 1, and the longest panel that it serves.
type gaussRule struct {
	x, w    []float64
	longest float64
}

// gaussRules is indexed by order. The error falls as ρ^−(2·order−1), for the ellipse ρ through h.
var gaussRules = sync.OnceValue(func() []gaussRule {
	rules := make([]gaussRule, highestOrder+syntax.MaxFactors+1)
	for order := 1; order < len(rules); order++ {
		rho := math.Pow(panelTolerance, -1/float64(2*order-1))
		rules[order] = gaussRule{make([]float64, order), make([]float64, order), 4 / (rho - 1/rho)}
		quad.Legendre{}.FixedLocations(rules[order].x, rules[order].w, 0, 1)
	}
	return rules
})

// Placement is two intervals along one coordinate: their widths, the distance from b's centre to
// a's, and b's centre where it matters. It is a view of four numbers of a geometry.
type Placement []float64

// PlacementSize is the length of a Placement.
const PlacementSize = 4

// Offset is Δ between the centres.
func (p Placement) Offset() float64 { return p[0] }

func (p Placement) widthA() float64 { return p[1] }
func (p Placement) widthB() float64 { return p[2] }
func (p Placement) centre() float64 { return p[3] }

// halfRange is how far Δ strays from the offset.
func (p Placement) halfRange() float64 { return (p[1] + p[2]) / 2 }

// Place fills in p for two intervals, given by their lower ends and widths, and reports whether
// either has a width.
func (g *Regularity) Place(p Placement, a, widthA, b, widthB float64) bool {
	p[3], p[0] = 0, (a-b)+(widthA-widthB)/2
	if g.Nonstationary {
		p[3] = b + widthB/2
	} else if widthA < widthB { // the trapezoid is the same
		widthA, widthB = widthB, widthA
	}
	p[1], p[2] = widthA, widthB
	return widthA+widthB > 0
}

// Abscissa is a node of a rule: a pair of positions along one coordinate, with its weight.
type Abscissa struct{ A, B, Weight float64 }

// Rule appends the nodes that average over a placement.
func (g *Regularity) Rule(nodes []Abscissa, p Placement, around *Surroundings) []Abscissa {
	outer, inner := p.halfRange(), math.Abs(p.widthA()-p.widthB())/2
	if outer == 0 {
		return append(nodes, Abscissa{p.centre() + p.Offset(), p.centre(), 1})
	}
	corners := [...]float64{-outer, -inner, inner, outer} // in t = Δ − offset, which keeps narrow intervals exact
	for i, lo := range corners[:3] {
		hi := corners[i+1]
		nearest := min(max(-p.Offset(), lo), hi)
		nodes = g.march(nodes, nearest, lo, p, around)
		nodes = g.march(nodes, nearest, hi, p, around)
	}
	return nodes
}

// march appends panels from t to end, which is farther from Δ = 0.
func (g *Regularity) march(nodes []Abscissa, t, end float64, p Placement, around *Surroundings) []Abscissa {
	rules := gaussRules()
	outer, inner := p.halfRange(), math.Abs(p.widthA()-p.widthB())/2
	height := 1 / max(p.widthA(), p.widthB())
	for t != end {
		h := g.analytic(math.Abs(p.Offset()+t), outer, around)
		if h == 0 {
			break
		}
		next := end
		if step := max(longestPanel*h, 1e-15*math.Abs(t)); step < math.Abs(end-t) {
			next = t + math.Copysign(step, end-t)
		}
		for _, edge := range around.Edges {
			if at := edge - p.Offset(); min(t, next) < at && at < max(t, next) {
				next = at
			}
		}
		length, order := math.Abs(next-t), 2
		for order < highestOrder && length > h*rules[order].longest {
			order++
		}
		rule, ramp := &rules[order+g.Degree], math.Abs(t+next) > 2*inner
		for i, x := range rule.x {
			at, weight := t+x*(next-t), rule.w[i]*length*height
			if ramp {
				weight *= (outer - math.Abs(at)) / (outer - inner)
			}
			if g.Nonstationary {
				nodes = g.slide(nodes, at, weight, p)
			} else {
				nodes = append(nodes, Abscissa{p.Offset() + at, 0, weight})
			}
		}
		t = next
	}
	return nodes
}

// slide appends nodes over the positions at which Δ = offset + t. They are exact for the linear
// factors, which alone depend on position.
func (g *Regularity) slide(nodes []Abscissa, t, weight float64, p Placement) []Abscissa {
	lo, hi := max(-p.widthB()/2, -p.widthA()/2-t), min(p.widthB()/2, p.widthA()/2-t)
	rule := &gaussRules()[g.Degree+1]
	for i, x := range rule.x {
		b := p.centre() + lo + x*(hi-lo)
		nodes = append(nodes, Abscissa{b + (p.Offset() + t), b, weight * rule.w[i]})
	}
	return nodes
}
