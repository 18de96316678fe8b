package model

import (
	"context"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/inference/learn/search"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
)

// learn also sets the rows' weights.
func (p *problem) learn(ctx context.Context, solvers *auto.Chooser, earlier *Learned) (_ *Learned, _ *learn.Result, err error) {
	spec := p.spec
	task := learn.Problem{
		Data: p.data, Setting: p.setting(), Exact: auto.Oracle(), Tails: spec.Likelihood.Tails(),
		StandardErrors: spec.StandardErrors, Rough: spec.Rough, Seed: spec.Tuning.Seed, Progress: spec.Progress,
		Thrifty: spec.Solver != auto.Oracle().Name,
	}
	if earlier != nil {
		task.Earlier = &learn.Earlier{Noise: earlier.Noise}
		if task.Earlier.Kernel, err = bind(earlier.Start, task.Setting); err != nil {
			return nil, nil, err
		}
	}
	run := search.Fit
	if !spec.Searches() {
		run = learn.Fit
		if task.Kernel, err = bind(spec.Kernel, task.Setting); err != nil {
			return nil, nil, err
		}
	}
	if err := p.withinLimits(task.Kernel); err != nil {
		return nil, nil, err
	}
	start, err := noise.New(p.noiseSpec(), p.rows, p.data.Y)
	if err != nil {
		return nil, nil, err
	}
	task.Noise = start.Family(p.rows)
	first := start.For(p.rows)
	shape := first.Shape()
	solvers.Uneven = !first.Uniform()
	shape.Equal = shape.Equal && spec.NoiseVar != nil && !spec.LearnErrorScale
	if task.Kernel != nil {
		// Learning may be long, so a problem that cannot be finished is refused first.
		if _, err := solvers.Choose(task.Kernel, shape, auto.Final); err != nil {
			return nil, nil, err
		}
	}
	if spec.Averaged {
		task.Members = p.roomFor(solver.Method{Cubic: p.cells < learn.MixtureCells}, nil)
		task.Flat = arrays.Where(p.data.Q, func(o int) bool { return slices.Contains(p.flat, spec.Outputs[o]) })
	}
	task.Choose = func(m *kernel.Model) (solver.Solver, error) { return solvers.Learner(m, shape) }
	task.Refinement = func(m *kernel.Model, n *solver.Noise, cost float64) ([]solver.Stage, error) {
		return solvers.Refinement(ctx, m, n, shape, cost)
	}
	task.Foresee = p.foreseeLearning(ctx, solvers, shape)
	if s := p.moving; s != nil {
		s.solvers, s.choose, task.Standins = solvers, task.Choose, s
	}
	result, err := run(ctx, task)
	if err != nil {
		return nil, nil, err
	}
	p.rows.Weight = result.Weight
	if !result.Average.Mixed && result.Average.Members != nil {
		// What the members cost depends on the solver that finishes. Conditioning reports any fault.
		_ = solvers.Judge(ctx, result.Kernel, result.Noise.(*noise.Model).For(p.rows))
	}
	cramped := result.Average.Cramped || spec.Averaged && task.Members == 0 && result.Evaluations > 0
	if final, err := solvers.Choose(result.Kernel, shape, auto.Final); err == nil && !result.Average.Mixed && result.Average.Members != nil {
		operations, _ := solvers.Cost(final, result.Kernel, shape, auto.Final) // it was just chosen
		steps, room := p.affordable(result.Average.Members, final, result.Operations/operations), p.roomFor(final, result.Kernel)
		result.Average.Members, cramped = steps[:min(room, len(steps))], room < len(steps)
	}
	found := p.record(result)
	if cramped {
		found.Warnings = append(found.Warnings, fewMembers)
	}
	if result.Evaluations > 0 {
		method, _ := solvers.Choose(result.Kernel, shape, auto.Learning)
		found.LearnedWith, found.Warnings = method.Name, append(found.Warnings, solvers.LimitWarnings(method, result.Kernel, shape)...)
	}
	return found, result, nil
}

// withinLimits refuses what learning could not hold or the variances not resolve. m may be nil.
func (p *problem) withinLimits(m *kernel.Model) error {
	levels, least := len(p.spec.NoiseLabels)*p.data.Q, slices.Index(p.variance, slices.Min(p.variance))
	switch {
	case levels > maxNoiseLevels:
		return message.Errorf(message.PastLimit, "{Columns.NoiseBy} would learn %d noise variances, past the limit of %d; "+
			"for a number, use {Columns.NoiseVaries}", levels, maxNoiseLevels)
	case m != nil && len(m.Params()) > maxParameters:
		return message.Errorf(message.PastLimit, "the kernel has %d parameters to learn, past the limit of %d; "+
			"fix some, leave out rotate, or use {Options.Outputs=independent}", len(m.Params()), maxParameters)
	case p.spec.Lambda/p.unit/p.unit > maxRidge*p.variance[least]:
		return message.Errorf(message.PastLimit, "{Options.Lambda} is more than %g times the variance of %q, which would leave only the trend; "+
			"it has the units of a variance", maxRidge, message.Column(p.spec.Outputs[least]))
	}
	return nil
}

func (p *problem) noiseSpec() noise.Spec {
	spec := noise.Spec{
		Outputs: p.spec.Outputs, Labels: p.spec.NoiseLabels, Unit: p.unit, Variance: p.variance,
		ErrorScale: p.spec.ErrorScale, LearnErrorScale: p.spec.LearnErrorScale,
	}
	for _, input := range p.spec.Space.Inputs {
		spec.Inputs = append(spec.Inputs, input.Name)
	}
	for _, v := range p.spec.NoiseVar {
		spec.Fixed = append(spec.Fixed, v/p.unit/p.unit)
	}
	return spec
}

func (p *problem) record(result *learn.Result) *Learned {
	found := &Learned{
		Kernel: result.Kernel.String(), Start: result.Kernel.StartText(), Unit: p.unit, Noise: result.Noise.(*noise.Model),
		Rows: p.data.Rows(), RelativeJitter: result.Jitter, Evaluations: result.Evaluations,
		Parameters: slices.Grow([]Parameter(nil), len(result.Estimates)),
	}
	found.Uncertainty = uncertaintyOf(result.Average, result.Kernel, found.Kernel)
	for _, e := range result.Estimates {
		parameter := Parameter{Name: e.Name, Value: e.Value.Value, Unit: e.Unit, Fixed: e.Fixed}
		if arith.Finite(e.SD) {
			parameter.SD = e.SD
		}
		found.Parameters = append(found.Parameters, parameter)
	}
	// With nothing left to explain, parameters run to their bounds, which the constant warning covers.
	if len(p.flat) < p.data.Q {
		found.Warnings = result.Warnings
	}
	return found
}
