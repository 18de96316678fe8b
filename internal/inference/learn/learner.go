package learn

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
)

// learner holds one Problem while it is learned. Its θ is the kernel's followed by the noise's.
type learner struct {
	Problem
	ctx    context.Context
	solver solver.Solver
	family *noise.Family
	params []kernel.Param
	vars   []newton.Variable
	start  []float64
	cells  int
	probe  probe
	twins  [][2][]int // see findTwins

	weight []float64
	// jitter is relative to the prior variance.
	jitter      float64
	singular    int       // failed factorisations since it was last reset
	failed      []float64 // θ at the latest of them
	evaluations int
	gradient    solver.Gradient
	progress    progress
}

func newLearner(ctx context.Context, p Problem) (*learner, error) {
	l := &learner{Problem: p, ctx: ctx, family: p.Noise.Family(p.Rows), params: p.Kernel.Params(), probe: probe{data: p.Data}}
	l.progress.report = p.Progress
	for _, cells := range p.Noise.Cells {
		l.cells += cells
	}
	l.start = slices.Concat(p.Kernel.Theta(), l.family.Theta())
	if p.Warm && p.Previous != nil {
		copy(l.start[len(l.params):], l.family.ThetaNear(p.Previous))
	}
	for _, k := range l.params {
		levels := k.Role == kernel.Variance || k.Role == kernel.Length || k.Role == kernel.Shape
		l.vars = append(l.vars, newton.Variable{Lower: k.Lower, Upper: k.Upper, Step: 1, Levels: levels})
	}
	for _, n := range l.family.Params() {
		l.vars = append(l.vars, newton.Variable{Lower: n.Lower, Upper: n.Upper, Step: 1, Levels: n.Role != noise.Shape})
	}
	l.twins = l.findTwins()
	l.gradient.Kernel = make([]float64, len(l.params))
	if p.Tails != nil {
		l.weight = slices.Repeat([]float64{1}, p.Rows.N)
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
	return (len(l.vars) > 0 || l.Tails != nil) && l.cells > len(l.Data.H)
}

func (l *learner) models(theta []float64) (*kernel.Model, *noise.Model) {
	return l.kernelAt(theta), l.family.Model(theta[len(l.params):])
}

func (l *learner) kernelAt(theta []float64) *kernel.Model {
	return l.Kernel.With(slices.Clone(theta[:len(l.params)]))
}

// variables returns the optimiser's view of θ near a point. A period's step is the change that
// shifts the phase by a fraction of a cycle over the whole span.
func (l *learner) variables(theta []float64) []newton.Variable {
	vars := slices.Clone(l.vars)
	for i, p := range l.params {
		if p.Role == kernel.Period && p.Span > 0 {
			vars[i].Step = min(0.3*math.Exp(theta[i])/p.Span, 0.3)
		}
	}
	return vars
}

// loss returns the function to minimise on a stage: the noise curve's penalty less the log
// evidence. It takes a nil gradient for the value alone.
func (l *learner) loss(stage solver.Stage) newton.Func {
	return func(theta, grad []float64) (float64, error) {
		if err := l.ctx.Err(); err != nil {
			return 0, err
		}
		l.evaluations++
		l.progress.tick()
		value, err := l.evaluate(stage, theta, grad)
		if errors.Is(err, solver.ErrSingular) || err == nil && !finite(value+floats.Sum(grad)) {
			l.singular, l.failed = l.singular+1, slices.Clone(theta)
			return math.Inf(1), nil
		}
		return value, err
	}
}

func finite(x float64) bool { return x-x == 0 }

func (l *learner) evaluate(stage solver.Stage, theta, grad []float64) (float64, error) {
	split := len(l.params)
	m := l.kernelAt(theta)
	blocks := l.family.Blocks(theta[split:], l.probe.jitter(m, l.jitter), stage.Rows)
	if grad == nil {
		evidence, err := stage.Evidence(l.ctx, m, blocks, nil)
		return l.family.Penalty(make([]float64, len(theta)-split), theta[split:], 1/stage.Share) - evidence, err
	}
	if len(l.gradient.Noise) != len(blocks.Blocks) {
		l.gradient.Noise = make([]float64, len(blocks.Blocks))
	}
	evidence, err := stage.Evidence(l.ctx, m, blocks, &l.gradient)
	if err != nil {
		return 0, err
	}
	copy(grad, l.gradient.Kernel)
	byJitter := l.family.Chain(grad[split:], theta[split:], l.gradient.Noise, stage.Rows)
	if l.jitter > 0 {
		floats.Scale(l.jitter, byJitter)
		l.probe.addGradient(grad[:split], m, byJitter)
	}
	floats.Scale(-1, grad)
	return l.family.Penalty(grad[split:], theta[split:], 1/stage.Share) - evidence, nil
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
