package quadrature

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel/loops"

	"gonum.org/v1/gonum/mat"
)

// Where k is analytic over the whole of two intervals, the Gauss rule whose weight function is
// their trapezoid needs less than half the nodes of three Gauss–Legendre panels.

// longestBase gives, by order, the longest base in units of h. The error falls as ρ^−2·order, for
// the ellipse ρ through h.
var longestBase = func() (bases [HighestTrapezoidOrder + 1]float64) {
	for order := 2; order < len(bases); order++ {
		bases[order] = 2 / math.Sinh(-math.Log(panelTolerance)/float64(2*order))
	}
	return bases
}()

// TrapezoidOrder returns the order that serves intervals of this total length from this gap on:
// at least 2, or 1 where k has vanished, or more than the highest if none does.
func (g *Regularity) TrapezoidOrder(gap, length float64) int {
	h := g.analytic(gap, length/2, &Surroundings{})
	if h == 0 {
		return 1
	}
	order := 2
	for order <= HighestTrapezoidOrder && length > h*longestBase[order] {
		order++
	}
	return order
}

type trapezoid struct {
	top   float64 // the half-width of its flat top, on a base from −1 to 1
	order int
}

// Trapezoids keeps the rules that have been worked out. Its zero value is ready.
type Trapezoids struct{ known map[trapezoid][]Abscissa }

// Rule returns the rule for a trapezoid on [−1,1] whose top has this half-width, with its nodes in A.
func (c *Trapezoids) Rule(top float64, order int) []Abscissa {
	t := trapezoid{top, order}
	rule, known := c.known[t]
	if !known {
		if c.known == nil || len(c.known) == mostTrapezoids {
			c.known = map[trapezoid][]Abscissa{}
		}
		rule = t.rule()
		c.known[t] = rule
	}
	return rule
}

// rule finds the orthogonal polynomials by Stieltjes' recurrence, and their zeros as eigenvalues.
func (t trapezoid) rule() []Abscissa {
	// These nodes on the positive half integrate even polynomials of the degrees needed exactly.
	var x, w []float64
	legendre := gaussRules()[t.order+1]
	for i, u := range legendre.x {
		x = append(x, u*t.top, t.top+u*(1-t.top))
		w = append(w, 2*legendre.w[i]*t.top/(1+t.top), 2*legendre.w[i]*(1-t.top)*(1-u)/(1+t.top))
	}
	jacobi := mat.NewSymDense(t.order, nil)
	p, before, beta := slices.Repeat([]float64{1}, len(x)), make([]float64, len(x)), 0.0
	for n := 1; n < t.order; n++ {
		for i := range p {
			p[i], before[i] = x[i]*p[i]-beta*before[i], p[i]
		}
		beta = math.Sqrt(loops.Dot3(w, p, p))
		loops.ScaledOffset(p, p, 0, 1/beta)
		jacobi.SetSym(n-1, n, beta)
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(jacobi, true)
	eigen.VectorsTo(&vectors)
	rule := make([]Abscissa, t.order)
	for i, node := range eigen.Values(nil) {
		rule[i] = Abscissa{A: node, Weight: vectors.At(0, i) * vectors.At(0, i)}
	}
	return rule
}
