package convex

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Loss judges the prediction f of one row against its targets y.
type Loss interface {
	// Eval returns the loss, and sets grad to its gradient in f.
	Eval(y, f, grad []float64) float64
}

// Smooth is a loss with a continuous gradient.
type Smooth interface {
	Loss
	// Curvature sets the zeroed q×q matrix W to the Hessian in f, or to a stand-in for it.
	// It may overwrite f.
	Curvature(y, f, W []float64)
}

// Squared is ‖y − f‖² over the outputs whose y is not NaN.
type Squared struct{}

// Eval implements Loss.
func (Squared) Eval(y, f, grad []float64) (loss float64) {
	for o := range f {
		r := f[o] - y[o]
		if math.IsNaN(y[o]) {
			r = 0
		}
		loss, grad[o] = loss+r*r, 2*r
	}
	return loss
}

// Curvature implements Smooth.
func (Squared) Curvature(y, _, W []float64) {
	for o := range y {
		if !math.IsNaN(y[o]) {
			W[o*len(y)+o] = 2
		}
	}
}

// Logistic is −log p of the class y[0], with p from Probabilities.
type Logistic struct{}

// Probabilities sets p = softmax(f). Two classes have a single f, the log odds of the second.
func Probabilities(p, f []float64) {
	if len(f) == 1 {
		p[0], p[1] = Sigmoid(-f[0]), Sigmoid(f[0])
		return
	}
	top := slices.Max(f)
	for o, v := range f {
		p[o] = math.Exp(v - top)
	}
	floats.Scale(1/floats.Sum(p), p)
}

// Sigmoid is the logistic function.
func Sigmoid(v float64) float64 { return 1 / (1 + math.Exp(-v)) }

// Eval implements Loss.
func (Logistic) Eval(y, f, grad []float64) float64 {
	class := int(y[0])
	if len(f) == 1 {
		sign := 2*y[0] - 1
		grad[0] = -sign * Sigmoid(-sign*f[0])
		return max(0, -sign*f[0]) + math.Log1p(math.Exp(-math.Abs(f[0])))
	}
	Probabilities(grad, f)
	own := grad[class]
	// 1 − p is summed from the other classes, so that it keeps its digits when p is near 1.
	grad[class] = 0
	grad[class] = -floats.Sum(grad)
	if own > 0.5 {
		return -math.Log1p(grad[class])
	}
	return floats.LogSumExp(f) - f[class]
}

// Curvature implements Smooth.
func (Logistic) Curvature(_, f, W []float64) {
	if len(f) == 1 {
		W[0] = Sigmoid(f[0]) * Sigmoid(-f[0])
		return
	}
	q, p := len(f), f
	Probabilities(p, f)
	for a := range q {
		for b := range q {
			if a != b {
				W[a*q+b] = -p[a] * p[b]
				W[a*q+a] += p[a] * p[b]
			}
		}
	}
}

// Activated is ‖y − σ(f)‖², the loss of the single layer (6). It is not convex.
type Activated struct {
	// Sigma returns σ and its derivative.
	Sigma func(v float64) (value, slope float64)
}

// Eval implements Loss.
func (a Activated) Eval(y, f, grad []float64) (loss float64) {
	for o := range f {
		value, slope := a.Sigma(f[o])
		r := value - y[o]
		loss, grad[o] = loss+r*r, 2*r*slope
	}
	return loss
}

// Curvature implements Smooth.
func (a Activated) Curvature(y, f, W []float64) { Func(a.Eval).Curvature(y, f, W) }

// Brier is ‖e − p‖², where e is the one-hot code of the class y[0] and p comes from Probabilities.
// It is (6) with the softmax as σ, and is not convex.
type Brier struct{}

// Eval implements Loss.
func (Brier) Eval(y, f, grad []float64) float64 {
	p := make([]float64, max(2, len(f)))
	Probabilities(p, f)
	r := slices.Clone(p)
	r[int(y[0])] = 0
	r[int(y[0])] = -floats.Sum(r)
	mean, skipped := floats.Dot(p, r), len(p)-len(f)
	for o := range grad {
		grad[o] = 2 * p[o+skipped] * (r[o+skipped] - mean)
	}
	return floats.Dot(r, r)
}

// Curvature implements Smooth.
func (b Brier) Curvature(y, f, W []float64) { Func(b.Eval).Curvature(y, f, W) }

// Func is a smooth loss known by its value and gradient alone.
type Func func(y, f, grad []float64) float64

// Eval implements Loss.
func (l Func) Eval(y, f, grad []float64) float64 { return l(y, f, grad) }

// Curvature implements Smooth, by differences of the gradient. Where the loss is straight or
// concave, a little curvature is put in, which keeps Newton's step finite.
func (l Func) Curvature(y, f, W []float64) {
	q := len(f)
	up, down := make([]float64, q), make([]float64, q)
	size := cmp.Or(largest(f)+largest(y), 1)
	for a := range q {
		at, above, below := f[a], f[a]+lossDifference*size, f[a]-lossDifference*size
		f[a] = above
		l(y, f, up)
		f[a] = below
		l(y, f, down)
		f[a] = at
		for b := range q {
			W[a*q+b] = (up[b] - down[b]) / (above - below)
		}
		W[a*q+a] = max(W[a*q+a], leastCurvature*math.Abs(up[a])/size)
	}
}

// Hinge is the loss of one machine for each pair of classes a < b, in the order of Pairs:
// max(0, 1 − f) for a row of class b, max(0, 1 + f) for one of class a, and zero for the rest.
type Hinge struct{ Pairs [][2]int }

// NewHinge returns the hinge loss for that many classes.
func NewHinge(classes int) Hinge {
	var h Hinge
	for a := range classes {
		for b := a + 1; b < classes; b++ {
			h.Pairs = append(h.Pairs, [2]int{a, b})
		}
	}
	return h
}

// Sign is the target, ±1, of a row with targets y in machine m, or zero if it takes no part.
func (h Hinge) Sign(y []float64, m int) float64 {
	switch int(y[0]) {
	case h.Pairs[m][0]:
		return -1
	case h.Pairs[m][1]:
		return 1
	}
	return 0
}

// Eval implements Loss, with a subgradient.
func (h Hinge) Eval(y, f, grad []float64) (loss float64) {
	for m := range f {
		grad[m] = 0
		if sign := h.Sign(y, m); sign != 0 && sign*f[m] < 1 {
			loss, grad[m] = loss+1-sign*f[m], -sign
		}
	}
	return loss
}
