package representer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/representer/internal/convex"
	"github.com/gpfit/gpfit/representer/internal/network"
	"github.com/gpfit/gpfit/representer/internal/tune"
)

// Learn minimises the sum of the losses plus λ times the penalty. A run that stops short of the
// tolerance is no error: its Summary says so. A bad cell is a *table.CellError whose row counts in
// data.Table, and wrong usage is an *OptionError.
func Learn(ctx context.Context, data Data, opts Options) (*Model, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	l, err := pose(ctx, data, opts.withDefaults())
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{l.checkMemory, l.choose, l.solve, l.describe} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return l.Model, nil
}

// learner is a model in the making.
type learner struct {
	*Model
	opts    Options
	problem convex.Problem
	// family is nil but for a kernel.
	family *family
}

func (l *learner) warn(code, format string, args ...any) {
	n := message.New(code, format, args...)
	l.summary.Warnings = append(l.summary.Warnings, Warning{code, n.String(), n})
}

// checkMemory refuses a problem that is too large before any time is spent on it.
func (l *learner) checkMemory(context.Context) error {
	plan := l.problem.Plan()
	what, need := fmt.Sprintf("the %s solver", plan.Name), plan.Bytes
	if len(l.opts.Layers) > 0 {
		what, need = "a network", max(need, l.network().Bytes())
	}
	err := memory.Check(fmt.Sprintf("%s on %d rows", what, l.summary.Rows), need, l.opts.MaxMemory)
	if err != nil && l.kernel != nil {
		return message.Errorf("", "%w; use fewer rows, or explicit {Options.Features} and no {Options.Layers}", err)
	}
	return err
}

func (l *learner) stop() convex.Stop {
	return convex.Stop{Tolerance: l.opts.Tolerance, Iterations: l.opts.MaxIterations}
}

func (l *learner) solve(ctx context.Context) error {
	s, plan := &l.summary, l.problem.Plan()
	l.opts.stage("solving")
	solution, err := plan.Start(memory.Limit(l.opts.MaxMemory)).Solve(ctx, s.Lambda, l.stop())
	if err != nil {
		return err
	}
	if len(l.opts.Layers) > 0 {
		return l.deepen(ctx, solution)
	}
	l.layers = []network.Layer{{F: solution.F, Intercept: solution.Intercept}}
	s.Solver, s.Dimension, s.Iterations, s.Residual = plan.Name, solution.Dimension, solution.Iterations, solution.Residual
	s.LossSum, s.PenaltyValue = solution.Loss, solution.Penalty
	if hinge, ok := l.problem.Loss.(convex.Hinge); ok {
		Y, F, err := tune.HeldOut(ctx, l.search("calibrating probabilities"), l.problem)
		if err != nil {
			return err
		}
		l.slopes = calibrate(hinge, Y, F)
	}
	if l.opts.Path {
		return l.followPath(ctx)
	}
	return nil
}

func (l *learner) network() network.Problem {
	p := network.Problem{Problem: l.problem, Widths: l.opts.Layers, Lambda: l.summary.Lambda, Unit: 1, Seed: l.opts.Seed}
	if _, squared := p.Loss.(convex.Squared); squared {
		variance := 0.0
		for o := range l.data.Y {
			y := make([]float64, len(p.Y))
			for i := range y {
				y[i] = p.Y[i][o]
			}
			variance += stat.PopVariance(slices.DeleteFunc(y, math.IsNaN), nil)
		}
		if variance > 0 {
			p.Unit = math.Sqrt(variance / float64(len(l.data.Y)))
		}
	}
	return p
}

// deepen trains the network, from the outputs of a single layer.
func (l *learner) deepen(ctx context.Context, single *convex.Solution) error {
	F, err := l.problem.Predict(ctx, single.F, single.Intercept)
	if err != nil {
		return err
	}
	p := l.network()
	p.Progress = l.opts.stage("tightening the consensus")
	result, err := network.Train(ctx, p, F, l.stop())
	if err != nil {
		return err
	}
	s := &l.summary
	l.layers, s.Solver, s.Iterations = result.Layers, "multiple shooting", result.Iterations
	s.LossSum, s.PenaltyValue, s.Residual, s.Consensus = result.Loss, result.Penalty, result.Residual, result.Consensus
	for _, layer := range l.layers {
		s.Dimension += len(layer.F.C)
	}
	return nil
}

// followPath solves from the largest useful λ down to a tenth of the model's.
func (l *learner) followPath(ctx context.Context) error {
	progress, perDecade := l.opts.stage("following the path"), tune.PerDecade(l.problem)
	lambdas, err := tune.Lambdas(ctx, l.problem, perDecade)
	if err != nil {
		return err
	}
	if end := slices.IndexFunc(lambdas, func(lambda float64) bool { return lambda < l.summary.Lambda/10 }); end >= 0 {
		lambdas = lambdas[:max(end, min(len(lambdas), 2*perDecade))]
	}
	lambdas = slices.Compact(slices.Sorted(slices.Values(append(lambdas, l.summary.Lambda))))
	slices.Reverse(lambdas)
	solver := l.problem.Plan().Start(memory.Limit(l.opts.MaxMemory))
	for i, lambda := range lambdas {
		progress(float64(i) / float64(len(lambdas)))
		solution, err := solver.Solve(ctx, lambda, l.stop())
		if err != nil {
			return err
		}
		l.path.Weights = append(l.path.Weights, solution.F.C)
	}
	l.path.Lambdas = lambdas
	return nil
}
