package kernel

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// Where k is analytic over the whole of two intervals, the Gauss rule whose weight function is
// their trapezoid needs less than half the nodes of three Gauss–Legendre panels.

const highestTrapezoidOrder = 16

// longestBase gives, by order, the longest base in units of h. The error falls as ρ^−2·order, for
// the ellipse ρ through h.
var longestBase = func() (bases [highestTrapezoidOrder + 1]float64) {
	for order := 2; order < len(bases); order++ {
		bases[order] = 2 / math.Sinh(-math.Log(panelTolerance)/float64(2*order))
	}
	return bases
}()

type trapezoid struct {
	top   float64 // the half-width of its flat top, on a base from −1 to 1
	order int
}

// trapezoidRule returns the rule for a trapezoid, with its nodes in field a.
func (ws *Workspace) trapezoidRule(top float64, order int) []abscissa {
	const mostKept = 1 << 12
	t := trapezoid{top, order}
	rule, known := ws.trapezoids[t]
	if !known {
		if ws.trapezoids == nil || len(ws.trapezoids) == mostKept {
			ws.trapezoids = map[trapezoid][]abscissa{}
		}
		rule = t.rule()
		ws.trapezoids[t] = rule
	}
	return rule
}

// rule finds the orthogonal polynomials by Stieltjes' recurrence, and their zeros as eigenvalues.
func (t trapezoid) rule() []abscissa {
	// These nodes on the positive half integrate even polynomials of the degrees needed exactly.
	var x, w []float64
	legendre := gaussRules()[t.order+1]
	for i, u := range legendre.x {
		x = append(x, u*t.top, t.top+u*(1-t.top))
		w = append(w, 2*legendre.w[i]*t.top/(1+t.top), 2*legendre.w[i]*(1-t.top)*(1-u)/(1+t.top))
	}
	jacobi := mat.NewSymDense(t.order, nil)
	p, before, beta := make([]float64, len(x)), make([]float64, len(x)), 0.0
	fill(p, 1)
	for n := 1; n < t.order; n++ {
		for i := range p {
			p[i], before[i] = x[i]*p[i]-beta*before[i], p[i]
		}
		beta = math.Sqrt(dot3(w, p, p))
		scaledOffset(p, p, 0, 1/beta)
		jacobi.SetSym(n-1, n, beta)
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(jacobi, true)
	eigen.VectorsTo(&vectors)
	rule := make([]abscissa, t.order)
	for i, node := range eigen.Values(nil) {
		rule[i] = abscissa{a: node, weight: vectors.At(0, i) * vectors.At(0, i)}
	}
	return rule
}
