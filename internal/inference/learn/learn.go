// Package learn finds the kernel and noise parameters that maximise the evidence.
//
// It screens starts drawn from the data on the solver's cheapest stage, descends from the best,
// and carries the optima and their curvature through the solver's dearer stages.
package learn

import (
	"context"
	"math"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/notice"
)

// Problem is what to learn from.
type Problem struct {
	Data    *solver.Data
	Setting kernel.Setting
	// Kernel and Noise hold the starts. Package search takes no Kernel, and finds one.
	Kernel *kernel.Model
	Noise  NoiseFamily
	// Choose returns the solver to learn this kernel with, on Data. It returns the same Solver for
	// kernels that suit the same method.
	Choose func(*kernel.Model) (solver.Solver, error)
	// Refinement, unless it is nil, returns more exact stages for the optimum of a last stage that cost so much.
	Refinement func(m *kernel.Model, noise *solver.Noise, cost float64) ([]solver.Stage, error)
	// Thrifty forgoes an evaluation whose cost is out of proportion to its gain, and takes the last step on trust.
	Thrifty bool
	// Exact solves a Subsample, with any kernel.
	Exact solver.Method
	// Tails is nil unless outliers are to be discounted.
	Tails Tails
	// Standins is nil unless some cells of Data stand for measurements that are not Gaussian.
	Standins Standins
	// Warm starts from the given kernel and noise alone.
	Warm bool
	// Earlier, unless it is nil, is one more start, as after an update. In package search its kernel competes.
	Earlier *Earlier
	// Rough learns just well enough to compare models, and gives no standard errors or warnings.
	Rough bool
	// StandardErrors asks for them even where they are slow. Otherwise they come only when cheap.
	StandardErrors bool
	// Members is the most that may stand for the uncertainty of θ. With none, it is taken as known.
	Members int
	// Flat lists the outputs with nothing to explain. Their parameters have no posterior, only a bound to run to.
	Flat []int
	Seed uint64
	// Foresee, unless it is nil, is told what is left before each stage, and the best kernel so far.
	Foresee func(*kernel.Model, Outlook)
	// Progress may be nil. fraction is an estimate for the whole of learning.
	Progress func(stage string, fraction float64)
}

// Estimate is a parameter in the data's units, with its standard error or NaN.
type Estimate struct {
	kernel.Value
	SD float64
}

// Result is what was learned.
type Result struct {
	Kernel *kernel.Model
	Noise  NoiseModel
	// Loss is the noise's penalty less the log evidence, or 0 if nothing was evaluated.
	Loss float64
	// Evidence is without any penalty or prior, by the solver's last stage.
	Evidence float64
	// Weight is for NoiseFamily.Weighted. It is nil unless the problem has Tails.
	Weight []float64
	// Jitter is the relative jitter that learning needed, for WithJitter.
	Jitter      float64
	Evaluations int
	// Operations is what those took, as solver.Stage.Cost counts.
	Operations float64
	Average    Average
	// Estimates has the kernel's Values, then the noise's.
	Estimates []Estimate
	// Warnings have the codes few-values, at-bound, all-noise, short-length, rival-optimum and not-converged.
	Warnings []notice.Notice
}

// Fit learns whatever is free. With nothing free, and with no Tails, it evaluates nothing.
func Fit(ctx context.Context, p Problem) (*Result, error) {
	l, err := newLearner(ctx, p)
	if err != nil {
		return nil, err
	}
	best := startingAt(l.start)
	if l.informative() {
		learn := l.learn
		if p.Tails != nil {
			learn = l.learnRobustly
		} else if p.Standins != nil {
			learn = l.learnWithStandins
		}
		if best, err = learn(); err != nil {
			return nil, err
		}
		if err := l.refine(best); err != nil {
			return nil, err
		}
	}
	r := &Result{Kernel: l.kernelAt(best.X), Noise: l.noiseAt(best.X), Loss: best.Value, Weight: l.weight, Jitter: l.jitter}
	r.Evidence = l.penalty(make([]float64, len(best.X)), best.X, 1) - best.Value
	if p.Standins != nil {
		r.Loss -= p.Standins.Correction()
	}
	if len(l.vars) > 0 && !p.Rough {
		r.Warnings = l.warnings(best, r)
	}
	// Where σ² is learned, the least that keeps K + N regular is simply its value.
	if absorbed, ok := r.Noise.Absorb(l.prior.jitter(r.Kernel, l.jitter)); ok {
		r.Noise, r.Jitter = absorbed, 0
	}
	if r.Estimates, err = l.estimates(best, r); err != nil {
		return nil, err
	}
	r.Evaluations, r.Operations = l.evaluations, l.operations
	r.Average, err = l.average(best, r.Kernel)
	return r, err
}

// Roughly learns just well enough to compare kernels, from the best of some values of the kernel's θ.
// It sets the result's Kernel, Noise and Loss, and its Evaluations even if it fails.
func Roughly(ctx context.Context, p Problem, kernelStarts [][]float64) (r Result, err error) {
	l, err := newLearner(ctx, p)
	if err != nil {
		return r, err
	}
	o := startingAt(l.start)
	if l.informative() {
		o, err = l.learnRoughly(kernelStarts)
	}
	if r.Evaluations = l.evaluations; err == nil {
		r.Kernel, r.Noise, r.Loss = l.kernelAt(o.X), l.noiseAt(o.X), o.Value
	}
	return r, err
}

// Cells counts the observed cells.
func (p Problem) Cells() (cells int) {
	for _, y := range p.Data.Y {
		if !math.IsNaN(y) {
			cells++
		}
	}
	return cells
}
