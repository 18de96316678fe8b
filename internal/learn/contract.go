// Package learn finds the kernel and noise parameters that maximise the evidence.
package learn

import (
	"context"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/noise"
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
	// Robust asks for Student-t noise.
	Robust bool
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
	// Weight is for noise.Rows.Weight. It is nil unless the problem is Robust.
	Weight []float64
	// Jitter is the relative jitter that learning needed, for WithJitter.
	Jitter      float64
	Evaluations int
	// Estimates has the kernel's Values, then the noise's.
	Estimates []Estimate
	Warnings  []Warning
}

// Fit learns whatever is free. With nothing free it returns at once, and evaluates nothing.
func Fit(ctx context.Context, p Problem) (*Result, error) { panic("unimplemented") }

// WithJitter calls try with jitter for the diagonal, by output, until it returns something other
// than solver.ErrSingular. The jitter is relative times the output's prior variance. It starts from
// the given relative size, which is usually zero, and grows up to a stated bound.
func WithJitter(m *kernel.Model, d *solver.Data, relative float64, try func(jitter []float64) error) (jitter []float64, err error) {
	panic("unimplemented")
}
