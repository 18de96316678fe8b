package solver

import (
	"context"
	"math"
)

// Accuracy is how far a solver's predictions are from the exact ones, as root mean squares over some rows. Both
// are in units of f's posterior sd. Predictive is the mean's error in units of a new measurement's sd.
type Accuracy struct{ Mean, SD, Predictive float64 }

// Worse returns the larger of each error.
func (a Accuracy) Worse(b Accuracy) Accuracy {
	return Accuracy{math.Max(a.Mean, b.Mean), math.Max(a.SD, b.SD), math.Max(a.Predictive, b.Predictive)}
}

// Gauge is an approximate Conditional that measures its own error, for much less than the exact answer would cost.
type Gauge interface {
	Accuracy(ctx context.Context) (Accuracy, error)
}
