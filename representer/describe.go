package representer

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// describe completes the summary.
func (l *learner) describe(ctx context.Context) error {
	s := &l.summary
	s.Objective = s.LossSum + s.Lambda*s.PenaltyValue
	if !arith.Finite(s.Objective + s.Residual) {
		return message.Errorf(message.BadData, "the objective overflowed at lambda %g; rescale the data", s.Lambda)
	}
	if s.Converged = max(s.Residual, s.Consensus) <= l.opts.Tolerance; !s.Converged {
		l.warn("not-converged", "the solver did not converge: after %d iterations the residual is %.2g, and {Options.Tolerance} %.2g",
			s.Iterations, max(s.Residual, s.Consensus), l.opts.Tolerance)
	}
	for _, layer := range l.layers {
		s.NonZero += floats.Count(func(c float64) bool { return c != 0 }, layer.F.C)
	}
	s.Intercept = slices.Clone(l.layers[len(l.layers)-1].Intercept)
	for k, weight := range l.Weights() {
		if l.basis != nil {
			features := len(l.basis.Centre)
			s.Intercept[k/features] -= weight.Value * l.basis.Centre[k%features]
		}
	}
	if operator, ok := l.problem.L.(*space.Kernel); ok {
		if err := l.describeKernel(ctx, operator); err != nil {
			return err
		}
	}
	if s.Classes == nil {
		return nil
	}
	return l.measureAccuracy(ctx)
}

func (l *learner) describeKernel(ctx context.Context, operator *space.Kernel) (err error) {
	l.kernel = operator.Model
	if l.summary.Kernel, err = covariance.Parse(l.kernel.String()); err != nil {
		return err
	}
	alone, err := isolated(ctx, operator)
	if alone {
		l.warn("short-length", "under this kernel most rows are unrelated to all others, so new points get little but the intercept; "+
			"lengths are in the data's own units")
	}
	return err
}

func (l *learner) measureAccuracy(ctx context.Context) error {
	sites, err := l.trainingSites()
	if err != nil {
		return err
	}
	F, err := l.forward(ctx, sites)
	if err != nil {
		return err
	}
	rows := arrays.Sequence[int](sites.Len())
	predicted, right := l.blankPrediction(len(rows)), 0
	l.fill(predicted, rows, F)
	for i, class := range predicted[0].Ints {
		if float64(class) == l.problem.Y[i][0] {
			right++
		}
	}
	l.summary.Accuracy = float64(right) / float64(len(rows))
	return nil
}
