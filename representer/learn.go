package representer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/memory"
	"github.com/gpfit/gpfit/representer/internal/convex"
	"github.com/gpfit/gpfit/representer/internal/network"
	"github.com/gpfit/gpfit/representer/internal/space"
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
	l.summary.Warnings = append(l.summary.Warnings, Warning{code, fmt.Sprintf(format, args...)})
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
		return fmt.Errorf("%w; use fewer rows, or explicit features and no layers", err)
	}
	return err
}

func (l *learner) search(stage string) tune.Search {
	return tune.Search{Lambda: l.summary.Lambda, Classes: l.summary.Classes != nil, Seed: l.opts.Seed,
		Memory: memory.Limit(l.opts.MaxMemory), Progress: l.opts.stage(stage)}
}

// choose settles λ and the kernel's lengths. For a network they are those of its first layer alone.
func (l *learner) choose(ctx context.Context) error {
	stretches, at := []float64{1}, func(float64) convex.Problem { return l.problem }
	if operator, ok := l.problem.L.(*space.Kernel); ok {
		stretches, at = l.family.stretches(operator.Sites), func(stretch float64) convex.Problem {
			p := l.problem
			p.L = &space.Kernel{Model: l.family.at(stretch), Sites: operator.Sites, Q: operator.Q}
			return p
		}
	}
	if l.summary.Lambda > 0 && len(stretches) == 1 {
		return nil
	}
	if l.summary.Rows < tune.Folds {
		return fmt.Errorf("cross-validation needs %d rows, and there are %d; give lambda and any kernel's lengths", tune.Folds, l.summary.Rows)
	}
	if points, ok := l.problem.L.(*space.Integers); ok && len(points.Project()) == l.summary.Rows {
		return fmt.Errorf("no value of %q is repeated, so cross-validation cannot judge a function on the integers; give lambda", l.data.X[0])
	}
	search := l.search("cross-validating")
	search.At, search.Stretches = at, stretches
	choice, err := l.chooseForDepth(ctx, search)
	if err != nil {
		return err
	}
	l.problem = at(choice.Stretch)
	l.summary.Lambda, l.summary.CrossValidated, l.summary.HeldOutLoss = choice.Lambda, true, choice.Score
	if choice.AtEnd && l.summary.Classes == nil && len(l.opts.Layers) == 0 {
		l.warn("lambda-at-bound", "lambda is the least that was tried, %.3g; the data seem to have little noise", choice.Lambda)
	}
	return nil
}

// chooseForDepth keeps a network from the small λ that one layer may need to make classes sure, or
// to bend a long kernel. Further layers do that themselves, and would spend such a λ on the noise.
// The floor therefore grows with the loss that one layer leaves.
func (l *learner) chooseForDepth(ctx context.Context, search tune.Search) (tune.Choice, error) {
	if len(l.opts.Layers) == 0 || search.Lambda > 0 {
		return tune.Choose(ctx, search)
	}
	perLoss := 0.0
	if _, squared := l.problem.Loss.(convex.Squared); squared {
		perLoss = 1 / (math.Pow(l.network().Unit, 2) * float64(len(l.data.Y)))
	} else if search.Classes {
		search.LeastLambda, perLoss = 0.05, 3
	}
	choice, err := tune.Choose(ctx, search)
	if search.LeastLambda = perLoss * choice.Score; err != nil || choice.Lambda >= search.LeastLambda {
		return choice, err
	}
	return tune.Choose(ctx, search)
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

// describe completes the summary.
func (l *learner) describe(ctx context.Context) error {
	s := &l.summary
	s.Objective = s.LossSum + s.Lambda*s.PenaltyValue
	if math.IsNaN(s.Objective+s.Residual) || math.IsInf(s.Objective+s.Residual, 0) {
		return fmt.Errorf("the objective overflowed at lambda %g; rescale the data", s.Lambda)
	}
	if s.Converged = max(s.Residual, s.Consensus) <= l.opts.Tolerance; !s.Converged {
		l.warn("not-converged", "the solver did not converge: after %d iterations the residual is %.2g, and the tolerance %.2g",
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
	rows := make([]int, sites.Len())
	for i := range rows {
		rows[i] = i
	}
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
