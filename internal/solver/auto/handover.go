package auto

import (
	"context"
	"errors"
	"slices"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/notice"
)

// handover learns with an exact solver whose cost depends on θ, but gives the oracle each θ that suits
// it better. A periodic kernel's states, for one, multiply as its learned length shrinks.
type handover struct {
	solver.Solver
	chooser *Chooser
	shape   solver.Shape
}

// Learner returns the solver to learn with, which is equal for kernels that suit the same method.
func (c *Chooser) Learner(m *kernel.Model, shape solver.Shape) (solver.Solver, error) {
	c.useLayout(nil)
	method, err := c.Choose(m, shape, Learning)
	if err != nil {
		return nil, err
	}
	chosen := c.Solver(method, m, shape)
	c.learner = method
	if method.CostVaries && c.Name == Any && slices.ContainsFunc(m.Params(), isShape) {
		return handover{chosen, c, shape}, nil
	}
	return chosen, nil
}

// Learning is the method that is learning: the latest that Learner chose, or that went on from it in a Refinement.
func (c *Chooser) Learning() solver.Method { return c.learner }

func isShape(p kernel.Param) bool { return p.Role == kernel.Shape }

func (h handover) Stage(ctx context.Context, level int, m *kernel.Model) (solver.Stage, error) {
	stage, err := h.Solver.Stage(ctx, level, m)
	if err == nil && stage.Share == 1 {
		stage.Objective = &eitherObjective{handover: h, first: stage.Objective}
	}
	return stage, err
}

type eitherObjective struct {
	handover
	first  solver.Objective
	oracle solver.Stage // made when first needed
}

func (e *eitherObjective) Evidence(ctx context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	c := e.chooser
	if method, _ := c.cheapestExact(m, e.shape, Learning); !method.Cubic || c.Admit(method, m, e.shape, Learning) != nil {
		return e.first.Evidence(ctx, m, noise, grad)
	}
	for level := 0; !e.oracle.Last; level++ {
		stage, err := c.Solver(Oracle(), m, e.shape).Stage(ctx, level, m)
		if err != nil {
			return 0, err
		}
		e.oracle = stage
	}
	return e.oracle.Evidence(ctx, m, noise, grad)
}

// LimitWarnings says so if learning with the method ended against its limit on the kernel's shape.
func (c *Chooser) LimitWarnings(method solver.Method, m *kernel.Model, shape solver.Shape) []notice.Notice {
	if !method.CostVaries {
		return nil
	}
	theta := m.Theta()
	for i, p := range m.Params() {
		if isShape(p) {
			theta[i] = max(theta[i]-limitMargin, p.Lower)
		}
	}
	if _, err := c.Cost(method, m.With(theta), shape, Learning); !errors.Is(err, solver.ErrSingular) {
		return nil
	}
	return []notice.Notice{message.New("at-bound", "a periodic kernel's length is the shortest that the %s solver takes, "+
		"and a shorter one may fit better; try {Options.Solver=dense} or vecchia", method.Name)}
}
