package inference

import (
	"context"

	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
)

// lightSolver has a cheap Condition for a model that is seldom asked for more than moments at a few sites.
// That returns nil where it does not serve.
type lightSolver interface {
	ConditionLightly(spare solver.Conditional, m *kernel.Model, ridge *solver.Noise) solver.Conditional
}

// Varier returns Vary for many values of the parameters in turn, on one goroutine. It is for a posterior by the
// oracle, which takes any of them, so that nothing is chosen again. p needs no kernel or noise. Each call may overwrite
// next, which is nil or an earlier result that nothing holds on to.
func (post *Posterior) Varier(ctx context.Context, p Problem, relativeJitter float64) func(next *Posterior, m *kernel.Model, noise *solver.Noise) (*Posterior, error) {
	c := auto.New(p.Problem)
	light, _ := c.Solver(post.Method(), post.Model, post.shape).(lightSolver)
	return func(next *Posterior, m *kernel.Model, noise *solver.Noise) (*Posterior, error) {
		p.Kernel, p.Noise = m, noise
		var spare solver.Conditional
		if next == nil {
			next = new(Posterior)
		} else {
			spare = next.Conditional
		}
		*next = Posterior{System: next.System, shape: noise.Shape(), solution: Solution{Solver: post.solution.Solver}}
		if light != nil && p.Lambda == 0 && relativeJitter == 0 {
			parts := kriging.Parts{Data: p.Data, Model: m, Output: p.Output, Noise: noise, Conditional: light.ConditionLightly(spare, m, noise)}
			if parts.Conditional != nil && next.assemble(ctx, p, parts, false) == nil {
				return next, nil
			}
		}
		_, err := learn.WithJitter(m, p.Data, relativeJitter, func(jitter []float64) error {
			next.solution.Jitter = jitter
			return next.solve(ctx, c, p, false)
		})
		return next, err
	}
}
