package solver

import (
	"context"
	"math"
)

// Accuracy is how far a solver's predictions are from the exact ones, as root mean squares over some rows. Both
// are in units of f's posterior sd.
type Accuracy struct{ Mean, SD float64 }

// Worse returns the larger of each error.
func (a Accuracy) Worse(b Accuracy) Accuracy {
	return Accuracy{math.Max(a.Mean, b.Mean), math.Max(a.SD, b.SD)}
}

// Gauge is an approximate Conditional that measures its own error, for much less than the exact answer would cost.
type Gauge interface {
	Accuracy(ctx context.Context) (Accuracy, error)
}

// Corrector is an approximate Conditional that can bring its means nearer to the exact ones, in steps that each
// evaluate half of K. It stops early once they have this share of their error left. The result's Layout repeats that.
type Corrector interface {
	Corrected(ctx context.Context, steps int, share float64) (Conditional, error)
}
