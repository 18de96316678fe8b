package covariance

import "slices"

// Term is Weight times a value of f, a first derivative, or a mean of either over a box.
type Term struct {
	Weight float64
	// X is the point, or the lower corner of the box, with a coordinate for each input.
	// To is the upper corner, or nil for a point. Along an input where they agree the box is flat.
	X, To []float64
	// Derivative says that the term is of ∂f/∂x, where x is input number Along.
	Derivative bool
	Along      int
}

// Operator is a linear functional of f: the sum of its terms. Its methods return new operators.
type Operator []Term

// Value is f(x).
func Value(x ...float64) Operator { return Operator{{Weight: 1, X: slices.Clone(x)}} }

// Derivative is the derivative of f at x, by input number along.
func Derivative(along int, x ...float64) Operator {
	return Operator{{Weight: 1, X: slices.Clone(x), Derivative: true, Along: along}}
}

// Mean is the mean of f over the box between two corners.
func Mean(from, to []float64) Operator {
	return Operator{{Weight: 1, X: slices.Clone(from), To: slices.Clone(to)}}
}

// Add returns l + m.
func (l Operator) Add(m Operator) Operator { return slices.Concat(l, m) }

// Sub returns l − m.
func (l Operator) Sub(m Operator) Operator { return l.Add(m.Scale(-1)) }

// Scale returns c·l.
func (l Operator) Scale(c float64) Operator {
	out := slices.Clone(l)
	for i := range out {
		out[i].Weight *= c
	}
	return out
}
