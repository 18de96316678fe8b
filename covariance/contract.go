// Package covariance describes prior covariances, and the linear operators that act on them.
package covariance

// Kernel is a covariance function.
type Kernel struct{ text string }

// Parse reads the kernel language.
func Parse(text string) (Kernel, error) { return Kernel{text}, nil }

// String returns text that Parse takes back.
func (k Kernel) String() string { return k.text }

// Term is one weighted value, derivative or mean.
type Term struct {
	Weight     float64
	X, To      []float64
	Derivative bool
	Along      int
}

// Operator is a linear functional of f.
type Operator []Term
