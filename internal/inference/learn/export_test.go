package learn

import (
	"context"

	"github.com/gpfit/gpfit/internal/inference/learn/newton"
)

// LossUnderJitter returns the loss on the first stage, and θ at the start.
func LossUnderJitter(ctx context.Context, p Problem, jitter float64) (newton.Func, []float64, error) {
	l, err := newLearner(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	l.jitter = jitter
	stage, err := l.solver.Stage(ctx, 0, l.Kernel)
	return l.loss(stage), l.start, err
}
