package model

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/randvec"
)

// Learned is what a fit found out, which stays when rows are added or held out.
type Learned struct {
	// Kernel has every parameter fixed, and Start has the learned ones started at their values.
	Kernel, Start string
	// Unit is the value of y = 1 for Noise.
	Unit  float64
	Noise *noise.Model
	// Rows is the number that the parameters were learned from.
	Rows int
	// RelativeJitter is what learning needed.
	RelativeJitter float64
	// LearnedWith is the solver that learning used, if anything was free.
	LearnedWith string
	Evaluations int
	Parameters  []Parameter
	// Likelihoods has each output's, with every parameter fixed. It is nil if all are Gaussian.
	Likelihoods []string
	Uncertainty Uncertainty
	Warnings    []notice.Notice
}

// Parameter is one of the kernel's or the noise's. SD is zero if it is not known.
type Parameter struct {
	Name      string
	Value, SD float64
	Unit      string
	Fixed     bool
}

// Fitted is a model given its rows. It is immutable and safe for concurrent use.
type Fitted struct {
	*problem
	Learned *Learned
	// post is at the best parameters.
	post            *inference.Posterior
	averaged        lazy.Value[*inference.Average]
	trendCovariance lazy.Value[*mat.Dense]
	// extent has the lowest and highest value of each embedded coordinate.
	extent [][2]float64
	// extended marks a model whose trend is still centred on its first rows.
	extended bool
	history  history
	passes   passes
	// values is the source of randomness of f given the data, and errors that of the measurements.
	values randvec.Process[kriging.Query]
	errors randvec.Process[weighting]
	curves curves
	// lastFunctions spares a caller who asks by seed, place after place, the cost of drawing them again.
	lastFunctions atomic.Value
}

// Fit learns the free parameters, also from an earlier fit's values unless that is nil, and conditions on the rows.
func Fit(ctx context.Context, spec Spec, rows Rows, earlier *Learned) (*Fitted, error) {
	rows.Weight = nil
	var rounding []float64
	if spec.Likelihood.Tails() != nil || rows.Varies != nil {
		rounding = roundingVariances(spec, rows)
	}
	p, err := newProblem(spec, rows, cmp.Or(earlier, &Learned{}).Unit)
	if err != nil {
		return nil, err
	}
	floats.Scale(1/p.unit/p.unit, rounding)
	p.gate, p.rows.Least = memory.GateOf(ctx), rounding
	if earlier == nil {
		rows.Standins = nil
	}
	if err := p.startStandins(ctx, rows.Standins, earlier, true); err != nil {
		return nil, err
	}
	// One chooser serves both steps, so that the second can take over the memory of the first.
	solvers := auto.New(p.forSolvers())
	found, result, err := p.learn(ctx, solvers, earlier)
	if err != nil {
		return nil, err
	}
	p.recordFamilies(found)
	f, err := p.condition(ctx, solvers, result.Kernel, found, nil)
	if err == nil {
		found.Warnings = append(f.gradientWarnings(), found.Warnings...)
	}
	if err == nil && p.measured == nil {
		found.Warnings = append(found.Warnings, f.learningWarnings(result.Evidence)...)
	}
	return f, err
}

// Condition keeps the parameters. saved, unless it is nil, is the solution for these very rows.
func Condition(ctx context.Context, spec Spec, rows Rows, found *Learned, saved *inference.Solution) (*Fitted, error) {
	p, err := newProblem(spec, rows, found.Unit)
	if err != nil {
		return nil, err
	}
	if err := p.startStandins(ctx, rows.Standins, found, false); err != nil {
		return nil, err
	}
	if p.gate = memory.GateOf(ctx); saved != nil {
		if err := p.keepStandins(rows.Standins); err != nil {
			return nil, err
		}
	}
	return p.condition(ctx, auto.New(p.forSolvers()), nil, found, saved)
}

// condition binds the kernel from its text, so that a saved model gives the very same numbers. On a handful of rows that would
// cost more than the solve, so the learned model m, if there is one, serves where its text has its very numbers.
func (p *problem) condition(ctx context.Context, solvers *auto.Chooser, m *kernel.Model, found *Learned, saved *inference.Solution) (_ *Fitted, err error) {
	if m == nil || p.cells > inTurnCells || p.moving != nil || kernel.NewStencil(m, found.Kernel) == nil {
		if m, err = bind(found.Kernel, p.setting()); err != nil {
			return nil, err
		}
	}
	if p.moving != nil {
		if err := p.settleStandins(solvers, m, found); err != nil {
			return nil, err
		}
		p.moving = nil
	}
	f, gaussian := &Fitted{problem: p, Learned: found, extent: extentOf(p.data.Sites)}, p.forInference(m, found.Noise.For(p.rows))
	p.frugal = p.gate != nil
	if saved != nil {
		f.post, err = inference.Restore(ctx, gaussian, *saved)
	} else {
		f.post, err = inference.Condition(ctx, solvers, gaussian, found.RelativeJitter, func(solver string) {
			p.foreseeFinal(ctx, solvers, auto.Named(solver), m, gaussian.Noise, 0)
			if p.spec.Progress != nil {
				p.spec.Progress("solving ("+solver+")", 0)
			}
		})
	}
	return f.ready(), err
}

// ready sets the parts that refer back to the model, and lets go of the call that made it.
func (f *Fitted) ready() *Fitted {
	f.values, f.errors, f.spec.Progress, f.gate = randvec.NewProcess(f.latentCov), randvec.NewProcess(f.errorCov), nil, nil
	return f
}

func extentOf(sites *kernel.Sites) [][2]float64 {
	extent := make([][2]float64, len(sites.X))
	for d, column := range sites.X {
		if extent[d][0], extent[d][1] = arrays.Range(column); sites.To != nil {
			_, extent[d][1] = arrays.Range(sites.Upper(d))
		}
	}
	return extent
}

// Solution returns what Condition needs to give the same model again.
func (f *Fitted) Solution() inference.Solution { return f.post.Solution() }

// Method is the solver in use.
func (f *Fitted) Method() solver.Method { return f.post.Method() }

// Sites are those of the rows, embedded.
func (f *Fitted) Sites() *kernel.Sites { return f.data.Sites }

// Weights divide the rows' noise. They are nil unless the likelihood has tails.
func (f *Fitted) Weights() []float64 { return f.rows.Weight }

// MissingCells counts the outputs that the rows lack.
func (f *Fitted) MissingCells() int { return len(f.data.Y) - f.cells }

// Bytes is the memory that the model keeps, without its members.
func (f *Fitted) Bytes() float64 { return f.keptBytes(f.Method(), f.post.Model) }

func (p *problem) bytesUnder(method solver.Method) float64 {
	cells, rows := float64(p.cells), float64(p.data.Rows())
	// Any solver has the sites, the noise, and the data's columns once more.
	bytes := p.bytes() + 8*rows*float64(len(p.data.Sites.X)) + 8*cells*float64(2+len(p.data.H))
	switch {
	case method.Cubic && p.spec.Lambda > 0:
		return bytes + 2*packed.Bytes(p.cells)
	case method.Cubic:
		return bytes + packed.Bytes(p.cells)
	case !method.Exact && !method.Structured:
		return bytes + rows*float64(orderBytes+treeBytes*len(p.data.Sites.X))
	}
	return bytes
}

// NoiseVar returns σ² by output.
func (f *Fitted) NoiseVar() []float64 {
	variances := f.Learned.Noise.Variances()
	floats.Scale(f.unit*f.unit, variances)
	return variances
}

// Jitter is the most that was added to the diagonal of N and Λ.
func (f *Fitted) Jitter() float64 {
	return slices.Max(append([]float64{0}, f.Solution().Jitter...)) * f.unit * f.unit
}

// Past looseCoordinates and this error of the sds, the evidence, whose neighbourhoods are smaller, loses hundredths for each row.
const looseCoordinates, looseSD = 3, 0.03

// SolverNote says why the solver was chosen, and how it was set.
func (f *Fitted) SolverNote() string {
	note := "as asked"
	if f.spec.Solver == auto.Any {
		note = f.Method().Suits
	}
	if with := f.Learned.LearnedWith; with != "" && with != f.Method().Name {
		note += "; parameters learned with " + with
	}
	if layout := f.Solution().Layout; layout != nil {
		if len(layout.Parts) > 0 {
			layout = layout.Parts[0]
		}
		note += fmt.Sprintf("; %d neighbours, %d inducing points", layout.Neighbors, len(layout.Inducing))
		if layout.Correction != nil {
			note += ", and a correction from all rows"
		}
	}
	if a, ok := f.post.Accuracy(); ok {
		note += fmt.Sprintf("; means are off by about %.3f sd, and sds by %.1f%%", a.Mean, 100*a.SD)
		if a.SD > looseSD && len(f.post.Model.Metric()) > looseCoordinates {
			note += ", so the log evidence may be far too low"
		}
	}
	return note
}
