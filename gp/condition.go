package gp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/randvec"
)

// Posterior is a fitted model. It is immutable and safe for concurrent use.
type Posterior struct {
	*problem
	found  *learned
	solved solution
	model  *kernel.Model
	system *kriging.System
	shape  noiseShape
	// underNoise is conditioned on N, where the system is on a ridge. A loaded model lacks it.
	underNoise solver.Conditional

	skipped skipped
	// source is each row's place in the table that was fitted, or nil if that is its own.
	source []int
	// extent has the lowest and highest value of each embedded coordinate.
	extent [][2]float64
	// appended marks a model that Update extended, whose trend is still centred on the old rows.
	appended bool
	// spare is true while the capacity beyond this model's columns is free for one Update to use.
	spare atomic.Bool

	// values is the source of randomness of f given the data, and errors that of the measurements.
	values randvec.Process[kriging.Query]
	errors randvec.Process[weighting]
}

// solution is what conditioning settled. Its JSON form is part of the model file.
type solution struct {
	Solver Solver
	// Jitter is by output, in the model's units.
	Jitter      []float64
	LogEvidence float64
	// Misfit is rᵀ(K+N)⁻¹r for the trend's residuals r, which under the model is χ² in the cells.
	Misfit float64
	// Gram and Layout are kept for an approximate solver, which need not then pass over the rows.
	Gram   []float64      `json:",omitempty"`
	Layout *solver.Layout `json:",omitempty"`
}

func (r Resources) report(stage string, fraction float64) {
	if r.Progress != nil {
		r.Progress(stage, fraction)
	}
}

// condition binds the kernel from its text, so that a saved model gives the very same numbers.
func (c *chooser) condition(ctx context.Context, found *learned, saved *solution) (*Posterior, error) {
	model, err := c.bind(found.Kernel)
	if err != nil {
		return nil, err
	}
	post := &Posterior{problem: c.problem, found: found, model: model, extent: extentOf(c.data.Sites)}
	noise := found.Noise.For(c.rows)
	post.shape = shapeOf(noise)
	if saved != nil {
		post.solved, c.layout = *saved, saved.Layout
		if _, err = c.cost(saved.Solver, model, post.shape, finalSolve); err == nil {
			err = c.solve(ctx, post, noise, true)
		}
	} else if post.solved.Solver, err = c.choose(model, post.shape, finalSolve); err == nil {
		c.opts.report("solving ("+string(post.solved.Solver)+")", 0)
		_, err = learn.WithJitter(model, c.data, found.RelativeJitter, func(jitter []float64) error {
			post.solved.Jitter = slices.Clone(jitter)
			return c.solve(ctx, post, noise, false)
		})
	}
	if err != nil {
		return nil, err
	}
	post.opts.Progress = nil
	return post.ready(), nil
}

// solve sets the posterior's system at its jitter, and the evidence unless that is known.
func (c *chooser) solve(ctx context.Context, post *Posterior, noise *solver.Noise, known bool) error {
	parts := kriging.Parts{Data: c.data, Model: post.model, Output: c.columnOutputs(), Noise: post.jittered(noise)}
	if c.opts.Lambda > 0 {
		parts.Ridge = post.jittered(solver.Identity(c.data.Q, c.opts.Lambda/c.unit/c.unit))
		if noise.Full == nil && slices.Equal(parts.Ridge.Blocks, parts.Noise.Blocks) {
			parts.Ridge = nil
		}
	}
	conditionOn := func(ridge *solver.Noise) (solver.Conditional, error) {
		// Under a ridge, N still enters the variances, so its correlations keep the outputs together.
		shape := noiseShape{diagonal: post.shape.diagonal, equal: shapeOf(ridge).equal}
		return c.solver(c.plan(post.solved.Solver, post.model, shape)).Condition(ctx, post.model, ridge)
	}
	var err error
	if parts.Ridge != nil && !known {
		if post.underNoise, err = conditionOn(parts.Noise); err != nil {
			return err
		}
	}
	if parts.Conditional, err = conditionOn(cmp.Or(parts.Ridge, parts.Noise)); err != nil {
		return err
	}
	return post.assemble(ctx, parts, known)
}

// assemble finishes the system from its conditional.
func (p *Posterior) assemble(ctx context.Context, parts kriging.Parts, known bool) (err error) {
	if !known {
		gram, logDet, err := cmp.Or(p.underNoise, parts.Conditional).Gram(ctx)
		if err != nil {
			return err
		}
		_, evidence := solver.Profile(gram, logDet, p.cells)
		p.solved.Misfit = -2*evidence - logDet - float64(p.cells)*math.Log(2*math.Pi)
		if p.solved.LogEvidence = p.logEvidence(evidence); !finite(evidence) {
			return errors.New("the evidence is not finite: the fixed parameters are too far from the data's scale")
		}
	}
	if size := 1 + len(parts.Data.H); len(p.solved.Gram) == size*size {
		parts.Gram = mat.NewSymDense(size, p.solved.Gram)
	} else if parts.Gram, _, err = parts.Conditional.Gram(ctx); err != nil {
		return err
	}
	p.system, err = kriging.New(parts)
	return err
}

func (p *Posterior) jittered(n *solver.Noise) *solver.Noise {
	if slices.ContainsFunc(p.solved.Jitter, func(v float64) bool { return v > 0 }) {
		return n.PlusDiagonal(p.solved.Jitter)
	}
	return n
}

// ready sets the parts that refer back to the posterior.
func (p *Posterior) ready() *Posterior {
	p.values, p.errors = randvec.NewProcess(p.latentCov), randvec.NewProcess(p.errorCov)
	return p
}

func extentOf(sites *kernel.Sites) [][2]float64 {
	extent := make([][2]float64, len(sites.X))
	for d, column := range sites.X {
		extent[d] = [2]float64{slices.Min(column), slices.Max(sites.Upper(d))}
	}
	return extent
}

// Observations returns the rows that were used. Do not change their columns.
func (p *Posterior) Observations() Observations {
	obs := p.set.Observations
	obs.Table = obs.Table.Slice(0, obs.Table.Rows())
	obs.Operators, obs.Vectors = slices.Clip(obs.Operators), slices.Clip(obs.Vectors)
	return obs
}

// Options returns the options of the fit, with defaults filled in.
func (p *Posterior) Options() Options {
	opts, _ := p.opts.settled(p.set.Columns) // a copy; they were valid before
	return opts
}
