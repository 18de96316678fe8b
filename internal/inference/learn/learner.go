package learn

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/inference/learn/starts"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// learner holds one Problem while it is learned. Its θ is the kernel's followed by the noise's.
type learner struct {
	Problem
	ctx    context.Context
	solver solver.Solver
	scales starts.Scales
	params []kernel.Param
	// userPriors has one for each of those, mostly of no precision.
	userPriors []kernel.Prior
	guide      guide
	// vars and outputs describe all of θ.
	vars       []newton.Variable
	outputs    []int
	start      []float64
	cells      int
	prior      priorVariance
	symmetries [][2][]int // see findSymmetries

	weight []float64
	// jitter is relative to the prior variance.
	jitter      float64
	singular    int       // failed factorisations since it was last reset
	failed      []float64 // θ at the latest of them
	evaluations int
	operations  float64
	foreseen    float64   // the operations by the end of the stage, as last forecast
	hessian     []float64 // of the loss at the best optimum, once that has been measured
	determined  bool      // the outputs are more alike than the bounds on their correlations allow
	gradient    solver.Gradient
	unwanted    []float64 // a gradient that nobody reads
	progress    progress
	passing     passingKernel
}

func newLearner(ctx context.Context, p Problem) (*learner, error) {
	if p.Tails != nil && !p.Noise.Independent() {
		return nil, message.Errorf(message.BadData, "a robust fit weighs each row on its own, so it cannot take observations that are correlated between rows")
	}
	l := &learner{Problem: p, ctx: ctx, params: p.Kernel.Params(), cells: p.Cells(), prior: priorVariance{data: p.Data}}
	l.scales = starts.Scales{Data: p.Data, Setting: p.Setting, Kernel: p.Kernel}
	l.progress.report = p.Progress
	l.start = slices.Concat(p.Kernel.Theta(), p.Noise.Theta())
	l.vars, l.outputs, l.userPriors = make([]newton.Variable, 0, len(l.start)), make([]int, 0, len(l.start)), make([]kernel.Prior, 0, len(l.params))
	for _, k := range l.params {
		plateau := k.Role == kernel.Variance || k.Role == kernel.Length || k.Role == kernel.Shape
		l.vars = append(l.vars, newton.Variable{Lower: k.Lower, Upper: k.Upper, Step: 1, Plateau: plateau})
		l.outputs, l.userPriors = append(l.outputs, k.Output), append(l.userPriors, k.Prior)
	}
	for _, n := range p.Noise.Params() {
		l.vars = append(l.vars, newton.Variable{Lower: n.Lower, Upper: n.Upper, Step: 1, Plateau: n.Log})
		l.outputs = append(l.outputs, n.Output)
	}
	l.followEarlier()
	l.symmetries = l.findSymmetries()
	l.gradient.Kernel = make([]float64, len(l.params))
	if p.Tails != nil {
		l.weight = slices.Repeat([]float64{1}, p.Data.Rows())
	}
	var err error
	if l.informative() {
		l.solver, err = p.Choose(p.Kernel)
	}
	return l, err
}

// informative reports whether there is something to learn, and a cell beyond those that the trend
// takes up to learn it from.
func (l *learner) informative() bool {
	return (len(l.vars) > 0 || l.Tails != nil || l.Standins != nil && l.Standins.Theta() != nil) && l.cells > len(l.Data.H)
}

func (l *learner) noiseAt(theta []float64) NoiseModel { return l.Noise.Model(theta[len(l.params):]) }

func (l *learner) kernelAt(theta []float64) *kernel.Model {
	return l.Kernel.With(theta[:len(l.params)])
}

// variables returns the optimiser's view of θ near a point.
func (l *learner) variables(theta []float64) []newton.Variable {
	vars := slices.Clone(l.vars)
	for i, x := range theta {
		vars[i].Step = l.step(i, x)
	}
	return vars
}

// step is that of element i at a value. A period's is the change that shifts the phase by a fraction of a cycle over the whole span.
func (l *learner) step(i int, x float64) float64 {
	if i < len(l.params) && l.params[i].Role == kernel.Period && l.params[i].Span > 0 {
		return min(periodStep*math.Exp(x)/l.params[i].Span, periodStep)
	}
	return l.vars[i].Step
}

// loss returns the function to minimise on a stage: the penalty less the log
// evidence. It takes a nil gradient for the value alone.
func (l *learner) loss(stage solver.Stage) newton.Func {
	return func(theta, grad []float64) (float64, error) {
		if err := l.ctx.Err(); err != nil {
			return 0, err
		}
		l.evaluations, l.operations = l.evaluations+1, l.operations+stage.Cost
		l.progress.tick()
		l.overrun(stage, theta)
		value, err := l.evaluate(stage, theta, grad)
		if errors.Is(err, solver.ErrSingular) || err == nil && !finite(value+floats.Sum(grad)) {
			l.singular, l.failed = l.singular+1, slices.Clone(theta)
			return math.Inf(1), nil
		}
		return value, err
	}
}

// jitterFor returns that of each output under a kernel, or nil for none.
func (l *learner) jitterFor(m *kernel.Model) []float64 {
	if l.jitter == 0 {
		return nil
	}
	return l.prior.jitter(m, l.jitter)
}

func finite(x float64) bool { return x-x == 0 }

func (l *learner) evaluate(stage solver.Stage, theta, grad []float64) (float64, error) {
	split := len(l.params)
	m := l.passing.at(l, stage.Objective, theta)
	blocks := l.Noise.Blocks(theta[split:], l.jitterFor(m), stage.Rows)
	if grad == nil {
		evidence, err := stage.Evidence(l.ctx, m, blocks, nil)
		l.unwanted = arrays.Resized(l.unwanted, len(theta))
		return l.penalty(l.unwanted, theta, 1/stage.Share) - evidence, err
	}
	if len(l.gradient.Noise) != len(blocks.Blocks) {
		l.gradient.Noise = make([]float64, len(blocks.Blocks))
	}
	evidence, err := stage.Evidence(l.ctx, m, blocks, &l.gradient)
	if err != nil {
		return 0, err
	}
	copy(grad, l.gradient.Kernel)
	byJitter := l.Noise.Chain(grad[split:], theta[split:], l.gradient.Noise, stage.Rows)
	if l.jitter > 0 {
		floats.Scale(l.jitter, byJitter)
		l.prior.addGradient(grad[:split], m, byJitter)
	}
	floats.Scale(-1, grad)
	return l.penalty(grad, theta, 1/stage.Share) - evidence, nil
}

// penalty returns what the user's priors, the guide and the noise's own cost the log evidence, and adds its gradient to
// grad. The noise's has the given weight.
func (l *learner) penalty(grad, theta []float64, weight float64) float64 {
	split := len(l.params)
	return energy(l.userPriors, theta, grad) + l.guide.energy(theta, grad) + l.Noise.Penalty(grad[split:], theta[split:], weight)
}

// progress turns evaluations, whose number is not known beforehand, into a fraction that only grows.
type progress struct {
	report       func(stage string, fraction float64)
	stage        string
	done, target float64
	pace         float64
}

// begin starts a stage that should take about this many evaluations to cover this share of what is left.
func (p *progress) begin(stage string, share float64, evaluations int) {
	p.stage, p.target, p.pace = stage, p.done+share*(1-p.done), 1.5/float64(evaluations+1)
}

func (p *progress) tick() {
	if p.report != nil {
		p.report(p.stage, p.done)
		p.done += p.pace * (p.target - p.done)
	}
}
