// Package learn finds the kernel and noise parameters that maximise the evidence.
//
// It screens starts drawn from the data on the solver's cheapest stage, descends from the best,
// and carries the optima and their curvature up the solver's ladder of stages.
package learn

import (
	"context"
	"errors"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
)

// Problem is what to learn from.
type Problem struct {
	Data    *solver.Data
	Setting kernel.Setting
	// Kernel is nil to search for one.
	Kernel *kernel.Model
	Noise  *noise.Model
	Rows   *noise.Rows
	// Choose returns the solver to learn this kernel with, on Data. It returns the same Solver for
	// kernels that suit the same method.
	Choose func(*kernel.Model) (solver.Solver, error)
	// Tails is nil unless outliers are to be discounted.
	Tails Tails
	// Warm starts from the given kernel and noise alone, as after an update.
	Warm bool
	// Previous, if Warm, is the old noise model to start from; it may know fewer labels.
	Previous *noise.Model
	// StandardErrors asks for them even where they are slow. Otherwise they come only when cheap.
	StandardErrors bool
	Seed           uint64
	// Progress may be nil. fraction is an estimate for the whole of learning.
	Progress func(stage string, fraction float64)
}

// Estimate is a parameter in the data's units, with its standard error or NaN.
type Estimate struct {
	kernel.Value
	SD float64
}

// Warning is something that the user should know about the optimum.
type Warning struct {
	// Code is one of at-bound, all-noise, short-length, rival-optimum, not-converged.
	Code string
	Text string
}

// Result is what was learned.
type Result struct {
	Kernel *kernel.Model
	Noise  *noise.Model
	// Weight is for noise.Rows.Weight. It is nil unless the problem has Tails.
	Weight []float64
	// Jitter is the relative jitter that learning needed, for WithJitter.
	Jitter      float64
	Evaluations int
	// Estimates has the kernel's Values, then the noise's.
	Estimates []Estimate
	Warnings  []Warning
}

// Fit learns whatever is free. With nothing free, and with no Tails, it evaluates nothing.
func Fit(ctx context.Context, p Problem) (*Result, error) {
	if p.Tails != nil && p.Rows.Full != nil {
		return nil, errors.New("a robust fit weighs each row on its own, so it cannot take observations that are correlated between rows")
	}
	if p.Kernel == nil {
		return search(ctx, p)
	}
	r, _, err := fit(ctx, p)
	return r, err
}

// fit learns the parameters of a given kernel, and returns the loss at the optimum too.
func fit(ctx context.Context, p Problem) (r *Result, loss float64, err error) {
	l, err := newLearner(ctx, p)
	if err != nil {
		return nil, 0, err
	}
	best := startingAt(l.start)
	if l.informative() {
		learn := l.learn
		if p.Tails != nil {
			learn = l.learnRobustly
		}
		if best, err = learn(); err != nil {
			return nil, 0, err
		}
	}
	r, err = l.result(best)
	return r, best.Value, err
}

func (l *learner) result(best *optimum) (*Result, error) {
	r := &Result{Weight: l.weight, Jitter: l.jitter}
	r.Kernel, r.Noise = l.models(best.X)
	if len(l.vars) > 0 {
		r.Warnings = l.warnings(best, r)
	}
	if l.jitter > 0 && l.Noise.Spec.Fixed == nil {
		// Where σ² is learned, the least that keeps K + N regular is simply its value.
		r.Noise, r.Jitter = r.Noise.WithFloor(l.probe.jitter(r.Kernel, l.jitter)), 0
	}
	var err error
	r.Estimates, err = l.estimates(best, r)
	r.Evaluations = l.evaluations
	return r, err
}
