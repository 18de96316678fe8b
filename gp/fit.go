package gp

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/inference/learn/search"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
)

// learned is what a fit found out, which stays when rows are added or held out.
// Its JSON form is part of the model file.
type learned struct {
	// Kernel has every parameter fixed, and Start has the learned ones started at their values.
	Kernel, Start string
	Unit          float64
	Noise         *noise.Model
	NoiseLabels   []string
	Meridian      float64 `json:",omitempty"`
	// Rows is the number that the parameters were learned from.
	Rows int
	// RelativeJitter is what learning needed.
	RelativeJitter float64
	LearnedWith    Solver
	Evaluations    int
	Parameters     []Parameter
	Warnings       []Warning
}

// Fit learns the free parameters and conditions on the observations. The posterior shares the
// table's columns, so do not change them afterwards.
//
// A bad cell is a *table.CellError whose row counts in obs.Table. Wrong usage is an *OptionError.
func Fit(ctx context.Context, obs Observations, opts Options) (*Posterior, error) {
	if len(obs.Columns.By) > 0 {
		return nil, optionErrorf("the observations name groups; use FitGroups")
	}
	set, err := newDataset(obs, opts.MaxMemory)
	if err != nil {
		return nil, err
	}
	if opts, err = opts.settled(set.Columns); err != nil {
		return nil, err
	}
	return fit(ctx, set, opts, nil)
}

// fit starts from an earlier fit's values, if there is one.
func fit(ctx context.Context, set dataset, opts Options, earlier *learned) (*Posterior, error) {
	set.weight = nil
	set, s, m, source, lost, err := screened(set, opts)
	if err != nil {
		return nil, err
	}
	var unit float64
	if earlier != nil {
		unit = earlier.Unit
	}
	p, err := newProblem(set, s, m, opts, unit)
	if err != nil {
		return nil, err
	}
	c := &chooser{problem: p}
	found, err := c.learn(ctx, earlier)
	if err != nil {
		return nil, err
	}
	post, err := c.condition(ctx, found, nil)
	if err != nil {
		return nil, err
	}
	post.source, post.skipped = source, lost
	return post, nil
}

// learn also sets the rows' robust weights.
func (c *chooser) learn(ctx context.Context, earlier *learned) (*learned, error) {
	task := learn.Problem{
		Data: c.data, Setting: c.setting(), Exact: dense.Method,
		StandardErrors: c.opts.StandardErrors, Seed: c.opts.Seed, Progress: c.opts.Progress,
	}
	if c.opts.Robust {
		task.Tails = likelihood.Mixture
	}
	text := c.opts.Kernel.String()
	if earlier != nil {
		text, task.Warm = earlier.Start, true
	}
	var err error
	if text != covariance.Auto().String() {
		if task.Kernel, err = c.bind(text); err != nil {
			return nil, err
		}
	}
	if err := c.withinLimits(task.Kernel); err != nil {
		return nil, err
	}
	start, err := noise.New(c.noiseSpec(), c.rows, c.data.Y)
	if err != nil {
		return nil, err
	}
	if task.Noise = start.Family(c.rows); earlier != nil {
		task.Noise = task.Noise.StartedAt(earlier.Noise)
	}
	shape := shapeOf(start.For(c.rows))
	shape.equal = shape.equal && c.opts.NoiseVar != nil && !c.opts.LearnErrorScale
	if task.Kernel != nil {
		// Learning may be long, so a problem that cannot be finished is refused first.
		if _, err := c.choose(task.Kernel, shape, finalSolve); err != nil {
			return nil, err
		}
	}
	task.Choose = func(m *kernel.Model) (solver.Solver, error) { return c.learner(m, shape) }
	run := learn.Fit
	if task.Kernel == nil {
		run = search.Fit
	}
	result, err := run(ctx, task)
	if err != nil {
		return nil, err
	}
	c.rows.Weight, c.set.weight = result.Weight, result.Weight
	found := c.record(result)
	if result.Evaluations > 0 {
		found.LearnedWith, _ = c.choose(result.Kernel, shape, learning)
		if found.LearnedWith == StateSpace {
			found.Warnings = append(found.Warnings, c.stateLimitWarnings(result.Kernel, shape)...)
		}
	}
	return found, nil
}

// withinLimits refuses what learning could not hold or the variances not resolve. m may be nil.
func (p *problem) withinLimits(m *kernel.Model) error {
	labels, least := len(p.schema.noiseBy.labels), slices.Index(p.variance, slices.Min(p.variance))
	switch {
	case labels*p.data.Q > maxNoiseLevels:
		return fmt.Errorf("--noise-by %s would learn %d noise variances, past the limit of %d; for a number, use --noise-varies",
			p.schema.NoiseBy, labels*p.data.Q, maxNoiseLevels)
	case m != nil && len(m.Params()) > maxParameters:
		return fmt.Errorf("the kernel has %d parameters to learn, past the limit of %d; fix some, leave out rotate, or use --outputs independent",
			len(m.Params()), maxParameters)
	case p.opts.Lambda/p.unit/p.unit > maxRidge*p.variance[least]:
		return fmt.Errorf("--lambda is more than %g times the variance of %q, which would leave only the trend; it has the units of a variance",
			maxRidge, p.schema.Y[least])
	}
	return nil
}

func (p *problem) noiseSpec() noise.Spec {
	spec := noise.Spec{
		Outputs: p.schema.Y, Inputs: p.schema.X, Labels: p.schema.noiseBy.labels, Unit: p.unit, Variance: p.variance,
		ErrorScale: p.opts.ErrorScale, LearnErrorScale: p.opts.LearnErrorScale,
	}
	for _, v := range p.opts.NoiseVar {
		spec.Fixed = append(spec.Fixed, v/p.unit/p.unit)
	}
	return spec
}

func (p *problem) record(result *learn.Result) *learned {
	found := &learned{
		Kernel: result.Kernel.String(), Start: result.Kernel.StartText(), Unit: p.unit,
		Noise: result.Noise.(*noise.Model), NoiseLabels: p.schema.noiseBy.labels, Meridian: p.schema.meridian, Rows: p.data.Rows(),
		RelativeJitter: result.Jitter, Evaluations: result.Evaluations,
	}
	for _, e := range result.Estimates {
		parameter := Parameter{Name: e.Name, Value: e.Value.Value, Unit: e.Unit, Fixed: e.Fixed}
		if finite(e.SD) {
			parameter.SD = e.SD
		}
		found.Parameters = append(found.Parameters, parameter)
	}
	// With nothing left to explain, parameters run to their bounds, which the constant warning covers.
	if len(p.flat) < p.data.Q {
		for _, w := range result.Warnings {
			found.Warnings = append(found.Warnings, Warning{Code: w.Code, Text: w.String()})
		}
	}
	return found
}

// refit conditions on other rows with the parameters kept. Every row must be usable.
func refit(ctx context.Context, set dataset, opts Options, found *learned, saved *solution) (*Posterior, error) {
	s, err := newSchema(set.Table, set.Columns, opts)
	if err != nil {
		return nil, err
	}
	s.noiseBy.labels, s.meridian = found.NoiseLabels, found.Meridian
	m, verdicts, err := s.measure(set, opts)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(verdicts.verdicts, func(v verdict) bool { return v != sound }); i >= 0 {
		return nil, fmt.Errorf("row %d of the model is not usable", i+1)
	}
	p, err := newProblem(set, s, m, opts, found.Unit)
	if err != nil {
		return nil, err
	}
	return (&chooser{problem: p}).condition(ctx, found, saved)
}

// logEvidence puts a log density of the model's y in the data's units.
func (p *problem) logEvidence(inModelUnits float64) float64 {
	return inModelUnits - float64(p.cells)*math.Log(p.unit) + p.logJacobian
}
