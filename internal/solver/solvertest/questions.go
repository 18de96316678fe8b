package solvertest

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// evidence goes through the stages, and returns the answers of the last.
func (p *problem) evidence(t *testing.T, s solver.Solver) answers {
	for level := range 20 {
		stage, err := s.Stage(t.Context(), level, p.model)
		must(t, err)
		if !(stage.Share > 0 && stage.Share <= 1 && stage.Cost > 0) {
			t.Errorf("stage %d has share %g and cost %g", level, stage.Share, stage.Cost)
		}
		// Stale entries must be overwritten.
		grad := &solver.Gradient{Kernel: arrays.NaNs(len(p.model.Theta())), Noise: arrays.NaNs(len(p.noise.Blocks))}
		withGradient, err := stage.Evidence(t.Context(), p.model, p.noise, grad)
		must(t, err)
		alone, err := stage.Evidence(t.Context(), p.model, p.noise, nil)
		must(t, err)
		if slices.ContainsFunc(grad.Kernel, math.IsNaN) || (stage.Rows == nil && slices.ContainsFunc(grad.Noise, math.IsNaN)) {
			t.Errorf("stage %d leaves NaN in the gradient", level)
		}
		if stage.Last {
			return answers{"evidence": {alone, withGradient}, "kernel gradient": grad.Kernel, "noise gradient": grad.Noise}
		}
	}
	t.Fatal("no stage is the last")
	return nil
}

func lastStage(t *testing.T, s solver.Solver, m *kernel.Model) solver.Stage {
	for level := 0; ; level++ {
		stage, err := s.Stage(t.Context(), level, m)
		must(t, err)
		if stage.Last {
			return stage
		}
	}
}

func (p *problem) condition(t *testing.T, s solver.Solver) solver.Conditional {
	c, err := s.Condition(t.Context(), p.model, p.ridge)
	must(t, err)
	return c
}

// answers asks everything of a Conditional.
func (p *problem) answers(t *testing.T, c solver.Conditional) answers {
	a := p.solves(t, c)
	maps.Copy(a, p.predictions(t, c))
	for i, at := range p.queries {
		joint, err := c.Joint(t.Context(), at, at)
		must(t, err)
		a.putMatrix(fmt.Sprintf("query %d: Joint", i), joint)
		joint, err = c.Joint(t.Context(), p.queries[0].Slice(0, 2), at)
		must(t, err)
		a.putMatrix(fmt.Sprintf("query %d: Joint with others", i), joint)
		weights, err := c.Weights(t.Context(), at.Slice(at.Len()-2, at.Len()))
		must(t, err)
		a.putColumns(fmt.Sprintf("query %d: Weights", i), weights)
	}
	diagonal, err := c.LeaveOneOut(t.Context(), p.data.Columns(), p.metrics)
	must(t, err)
	a["LeaveOneOut: A"] = diagonal.A
	a.putColumns("LeaveOneOut: Solved", diagonal.Solved)
	a.putColumns("LeaveOneOut: Forms", diagonal.Forms)
	return a
}

func (p *problem) solves(t *testing.T, c solver.Conditional) answers {
	gram, logDet, err := c.Gram(t.Context())
	must(t, err)
	a := answers{"log determinant": {logDet}}
	a.putMatrix("Gram", gram)
	solved, err := c.Solve(t.Context(), append([][]float64{p.data.Y}, p.columns...))
	must(t, err)
	a.putColumns("Solve", solved)
	return a
}

func (p *problem) predictions(t *testing.T, c solver.Conditional) answers {
	a := answers{}
	ask := func(name string, predictor solver.Predictor, q solver.Query) {
		m, err := predictor.Predict(t.Context(), q)
		must(t, err)
		a.putColumns(name+": Means", m.Means)
		if q.Variance {
			a[name+": V"] = m.V
			a.putColumns(name+": Forms", m.Forms)
		}
	}
	ofData, err := c.Predictor(t.Context(), nil, p.metrics)
	must(t, err)
	ofColumns, err := c.Predictor(t.Context(), p.columns, nil)
	must(t, err)
	ask("forecast", ofData, solver.Query{Sites: p.queries[0].Slice(1, 2), Summand: solver.All, Variance: true})
	for i, at := range p.queries {
		name := fmt.Sprint("query ", i)
		ask(name, ofData, solver.Query{Sites: at, Summand: solver.All, Variance: true})
		ask(name+" for means alone", ofData, solver.Query{Sites: at, Summand: solver.All})
		ask(name+" of other columns", ofColumns, solver.Query{Sites: at, Summand: solver.All, Variance: true})
		last := len(p.model.Summands()) - 1
		ask(name+" of a summand", ofData, solver.Query{Sites: at, Summand: max(last-i, 0), Variance: true})
	}
	return a
}

// checkExtend reaches the whole problem in three steps, and then returns to where it began.
func (s Suite) checkExtend(t *testing.T, p *problem, want answers) {
	n := p.data.Rows()
	if n < 16 {
		return // the first rows might not identify the trend
	}
	first := p.head(n - 7)
	start := first.condition(t, s.Method.New(first.data, s.Options))
	before := first.answers(t, start)
	c := start
	for _, next := range []*problem{p.head(n - 6), p.head(n - 1), p} {
		var err error
		if c, err = c.(solver.Extender).Extend(t.Context(), next.data, next.ridge); errors.Is(err, solver.ErrOutgrown) && !s.Method.Exact {
			return // an approximation is chosen anew for so few rows
		}
		must(t, err)
	}
	t.Run("extended", func(t *testing.T) { s.agree(t, p.answers(t, c), want) })
	t.Run("before extending", func(t *testing.T) { s.agree(t, first.answers(t, start), before) })
}
