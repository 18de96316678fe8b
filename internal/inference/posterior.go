// Package inference conditions a Gaussian process on Gaussian observations, with whichever solver suits
// them, and draws from the result. Beneath it, kriging answers queries and learn finds the parameters.
// Everything is in the model's units.
package inference

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
)

// Problem is observations, and a prior with all its parameters fixed.
type Problem struct {
	auto.Problem
	Kernel *kernel.Model
	Noise  *solver.Noise
	// Lambda, if positive, is the ridge Λ = λI. Otherwise Λ = N.
	Lambda float64
	// Cells counts the observed ones.
	Cells int
	// EvidenceShift puts a log density of the observations in the user's units.
	EvidenceShift float64
}

// Solution is what conditioning settled. A saved model keeps it, and so need not settle it again.
type Solution struct {
	Solver string
	// Jitter is by output.
	Jitter      []float64
	LogEvidence float64
	// Misfit is rᵀ(K+N)⁻¹r for the trend's residuals r, which under the model is χ² in the cells.
	Misfit float64
	// Gram and Layout are kept for an approximate solver, which need not then pass over the rows.
	Gram   []float64
	Layout *solver.Layout
	// Accuracy, unless it is zero, spares a saved model from measuring it again.
	Accuracy solver.Accuracy
}

// Posterior is the process given the observations. It is immutable and safe for concurrent use.
type Posterior struct {
	*kriging.System
	solution Solution
	shape    solver.Shape
	// underNoise is conditioned on N, where the system is on a ridge. A restored posterior lacks it.
	underNoise solver.Conditional
	// restricted is unknown to a restored posterior.
	restricted solver.Restricted
	restored   bool
	accuracy   lazy.Value[solver.Accuracy]
}

// Condition chooses a solver, from a chooser of p's that may have served learning, and adds the least
// jitter that it needs, starting from the relative jitter that learning did. It tells report the solver's name.
func Condition(ctx context.Context, c *auto.Chooser, p Problem, relativeJitter float64, report func(solver string)) (*Posterior, error) {
	post := &Posterior{shape: p.Noise.Shape()}
	_, err := learn.WithJitter(p.Kernel, p.Data, relativeJitter, func(jitter []float64) error {
		post.solution.Jitter = jitter
		return c.Judge(ctx, p.Kernel, post.Jittered(p.Noise))
	})
	if err != nil {
		return nil, err
	}
	method, err := c.Choose(p.Kernel, post.shape, auto.Final)
	if err != nil {
		return nil, err
	}
	post.solution.Solver = method.Name
	report(method.Name)
	_, err = learn.WithJitter(p.Kernel, p.Data, relativeJitter, func(jitter []float64) error {
		post.solution.Jitter = slices.Clone(jitter)
		return post.solve(ctx, c, p, false)
	})
	return post, err
}

// Vary conditions on the same observations at other parameters, with the same solver and layout if they serve.
func (post *Posterior) Vary(ctx context.Context, p Problem, relativeJitter float64) (*Posterior, error) {
	same := p.Problem
	same.Name, same.Options.Layout = post.solution.Solver, post.Solution().Layout
	c := auto.New(same)
	if _, err := c.Choose(p.Kernel, p.Noise.Shape(), auto.Final); err != nil {
		c = auto.New(p.Problem)
	}
	return Condition(ctx, c, p, relativeJitter, func(string) {})
}

// Restore conditions as was done before.
func Restore(ctx context.Context, p Problem, saved Solution) (*Posterior, error) {
	p.Options.Layout = saved.Layout
	post, c := &Posterior{shape: p.Noise.Shape(), solution: saved, restored: true}, auto.New(p.Problem)
	if _, err := c.Cost(post.Method(), p.Kernel, post.shape, auto.Final); err != nil {
		return nil, err
	}
	if err := c.Admit(post.Method(), p.Kernel, post.shape, auto.Final); err != nil {
		return nil, err
	}
	return post, post.solve(ctx, c, p, true)
}

// solve sets the system at the posterior's jitter, and the evidence unless that is known.
func (post *Posterior) solve(ctx context.Context, c *auto.Chooser, p Problem, known bool) (err error) {
	parts := kriging.Parts{Data: p.Data, Model: p.Kernel, Output: p.Output, Noise: post.Jittered(p.Noise)}
	if p.Lambda > 0 {
		parts.Ridge = post.Jittered(solver.Identity(p.Data.Q, p.Lambda))
		if p.Noise.Full == nil && slices.Equal(parts.Ridge.Blocks, parts.Noise.Blocks) {
			parts.Ridge = nil
		}
	}
	conditionOn := func(ridge *solver.Noise) (solver.Conditional, error) {
		// Under a ridge, N still enters the variances, so its correlations keep the outputs together.
		shape := solver.Shape{Diagonal: post.shape.Diagonal, Equal: ridge.Shape().Equal}
		return c.Solver(post.Method(), p.Kernel, shape).Condition(ctx, p.Kernel, ridge)
	}
	if parts.Ridge != nil && !known {
		if post.underNoise, err = conditionOn(parts.Noise); err != nil {
			return err
		}
	}
	if parts.Conditional, err = conditionOn(cmp.Or(parts.Ridge, parts.Noise)); err != nil {
		return err
	}
	if parts.Conditional, err = c.Correct(ctx, parts.Conditional); err != nil {
		return err
	}
	return post.assemble(ctx, p, parts, known)
}

// assemble finishes the system from its conditional, in the memory of any that it has.
func (post *Posterior) assemble(ctx context.Context, p Problem, parts kriging.Parts, known bool) (err error) {
	s := &post.solution
	if !known {
		gram, logDet, err := cmp.Or(post.underNoise, parts.Conditional).Gram(ctx)
		if err != nil {
			return err
		}
		_, evidence := solver.Profile(gram, logDet, p.Cells)
		post.restricted = solver.Restrict(gram, logDet, p.Cells)
		s.Misfit, s.LogEvidence = -2*evidence-logDet-float64(p.Cells)*math.Log(2*math.Pi), evidence+p.EvidenceShift
		if !arith.Finite(evidence) {
			return message.Errorf(message.BadData, "the evidence is not finite: the fixed parameters are too far from the data's scale")
		}
	}
	if size := 1 + len(parts.Data.H); len(s.Gram) == size*size {
		parts.Gram = mat.NewSymDense(size, s.Gram)
	} else if parts.Gram, _, err = parts.Conditional.Gram(ctx); err != nil {
		return err
	}
	post.System, err = kriging.Reusing(post.System, parts)
	return err
}

// Accuracy measures an approximate solver's error when it is first asked. It reports false for an exact solver.
func (post *Posterior) Accuracy() (solver.Accuracy, bool) {
	gauge, ok := post.Conditional.(solver.Gauge)
	if saved := post.solution.Accuracy; !ok || saved != (solver.Accuracy{}) {
		return saved, ok
	}
	a, err := post.accuracy.Get(func() (solver.Accuracy, error) { return gauge.Accuracy(context.Background()) })
	return a, err == nil
}

// AccuracyToSave is zero where a file has none: format 1 has no place for it, and a restored model is saved as it was.
func (post *Posterior) AccuracyToSave() solver.Accuracy {
	if post.restored || post.Solution().Layout.FirstRule() != (solver.Rule{}) {
		return post.solution.Accuracy
	}
	if a, ok := post.Accuracy(); ok && arith.Finite(a.Mean+a.SD) {
		return a
	}
	return solver.Accuracy{}
}

// Method is the solver in use.
func (post *Posterior) Method() solver.Method { return auto.Named(post.solution.Solver) }

// Solution returns what Restore needs. Do not change its slices.
func (post *Posterior) Solution() Solution {
	s := post.solution
	if refiner, ok := post.Conditional.(solver.Refiner); ok && s.Layout == nil {
		s.Layout = refiner.Layout()
	}
	if s.Layout != nil {
		s.Gram = mat.DenseCopyOf(post.Gram).RawMatrix().Data
	}
	return s
}

// Jittered adds the posterior's jitter to a noise matrix.
func (post *Posterior) Jittered(n *solver.Noise) *solver.Noise {
	if slices.ContainsFunc(post.solution.Jitter, func(v float64) bool { return v > 0 }) {
		return n.PlusDiagonal(post.solution.Jitter)
	}
	return n
}
