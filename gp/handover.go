package gp

import (
	"context"
	"errors"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// handover learns with the state-space solver, but gives the dense one each θ that suits it better.
// Both are exact, and a periodic kernel's states multiply as its learned length shrinks.
type handover struct {
	solver.Solver
	chooser *chooser
	shape   noiseShape
}

// learner returns the solver to learn with, which is equal for kernels that suit the same method.
func (c *chooser) learner(m *kernel.Model, shape noiseShape) (solver.Solver, error) {
	s, err := c.choose(m, shape, learning)
	if err != nil {
		return nil, err
	}
	chosen := c.solver(c.plan(s, m, shape))
	if s == StateSpace && c.opts.Solver == Auto && slices.ContainsFunc(m.Params(), isShape) {
		return handover{chosen, c, shape}, nil
	}
	return chosen, nil
}

func isShape(p kernel.Param) bool { return p.Role == kernel.Shape }

func (h handover) Stage(ctx context.Context, level int, m *kernel.Model) (solver.Stage, error) {
	stage, err := h.Solver.Stage(ctx, level, m)
	if err == nil && stage.Share == 1 {
		stage.Objective = &eitherObjective{handover: h, stateSpace: stage.Objective}
	}
	return stage, err
}

type eitherObjective struct {
	handover
	stateSpace solver.Objective
	dense      solver.Stage // made when first needed
}

func (e *eitherObjective) Evidence(ctx context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	c := e.chooser
	if s, err := c.choose(m, e.shape, learning); err != nil || s != Dense {
		return e.stateSpace.Evidence(ctx, m, noise, grad)
	}
	for level := 0; !e.dense.Last; level++ {
		stage, err := c.solver(c.plan(Dense, m, e.shape)).Stage(ctx, level, m)
		if err != nil {
			return 0, err
		}
		e.dense = stage
	}
	return e.dense.Evidence(ctx, m, noise, grad)
}

// stateLimitWarnings says so if learning ended against the state-space solver's limit on states.
func (c *chooser) stateLimitWarnings(m *kernel.Model, shape noiseShape) []Warning {
	theta := m.Theta()
	for i, p := range m.Params() {
		if isShape(p) {
			theta[i] = max(theta[i]-0.1, p.Lower)
		}
	}
	if _, err := c.cost(StateSpace, m.With(theta), shape, learning); !errors.Is(err, solver.ErrSingular) {
		return nil
	}
	return []Warning{{Code: "at-bound", Text: "a periodic kernel's length is the shortest that the statespace solver takes, " +
		"and a shorter one may fit better; try --solver dense or vecchia"}}
}
