package convex

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/representer/internal/space"
)

// Penalty is Ω.
type Penalty int

// The penalties ‖f‖², ‖w‖₁ and ‖w‖₁².
const (
	L2 Penalty = iota
	L1
	L1Squared
)

// Map returns the map for which Ω is orthomonotone (Example 23 and Theorem 24).
func (p Penalty) Map() space.Map {
	if p == L2 {
		return space.Real
	}
	return space.Proj
}

// Value returns Ω of the coordinates w in an orthonormal basis.
func (p Penalty) Value(w []float64) float64 {
	if p == L2 {
		return floats.Dot(w, w)
	}
	norm := floats.Norm(w, 1)
	if p == L1 {
		return norm
	}
	return norm * norm
}

// threshold returns τ, the largest gradient of the loss that λΩ balances at w.
func (p Penalty) threshold(lambda float64, w []float64) float64 {
	switch p {
	case L1:
		return lambda
	case L1Squared:
		return 2 * lambda * floats.Norm(w, 1)
	}
	return 2 * lambda * largest(w)
}

// violation is the distance from −g to the subdifferential of λΩ along one weight w.
func (p Penalty) violation(lambda, tau, w, g float64) float64 {
	switch {
	case p == L2:
		return math.Abs(g + 2*lambda*w)
	case w == 0:
		return max(0, math.Abs(g)-tau)
	}
	return math.Abs(g + math.Copysign(tau, w))
}

// shrink moves v towards zero by tau, and stops at exactly zero.
func shrink(v, tau float64) float64 {
	if math.Abs(v) <= tau {
		return 0
	}
	return v - math.Copysign(tau, v)
}
