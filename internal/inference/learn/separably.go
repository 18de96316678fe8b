package learn

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/inference/learn/separable"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// separable returns the objective that finds the outputs' covariance and noise for itself, if the problem has that
// form, and those are so many parameters that it takes less than the solver's stages would. Otherwise it returns nil.
func (l *learner) separable(first solver.Stage, groups int) *separable.Objective {
	q := l.Data.Q
	restricted := func(p kernel.Param) bool { return p.Role == kernel.Variance && (p.Bounded || p.Prior.Given()) }
	if len(l.vars) <= manyParameters || l.Warm || l.Tails != nil || l.Standins != nil || len(l.Kernel.Summands()) > 1 ||
		!slices.ContainsFunc(l.params, func(p kernel.Param) bool { return p.Role == kernel.Correlation }) ||
		slices.ContainsFunc(l.params, restricted) {
		return nil
	}
	staged := l.exploring(first, groups).operations()
	if !first.Last {
		staged += l.carrying(first) * first.Cost / first.Share
	}
	if l.separably().operations() > staged {
		return nil
	}
	logs := l.start[len(l.params):]
	noise := l.Noise.Blocks(logs, nil, nil)
	if !noise.Uniform() || !noise.Shape().Diagonal || len(logs) != 0 && len(logs) != q {
		return nil
	}
	least, most := make([]float64, q), make([]float64, q)
	for o := range q {
		variance := noise.Blocks[o*(q+1)]
		if variance <= 0 || len(logs) > 0 && variance != math.Exp(logs[o]) {
			return nil
		}
		if least[o], most[o] = variance, variance; len(logs) > 0 {
			v := l.vars[len(l.params)+o]
			least[o], most[o] = math.Exp(v.Lower), math.Exp(v.Upper)
		}
	}
	return separable.New(l.Data, least, most)
}

// profiled reports whether the separable objective finds element i of θ.
func (l *learner) profiled(i int) bool {
	return i >= len(l.params) || l.params[i].Role == kernel.Variance || l.params[i].Role == kernel.Correlation
}

// separably is the outlook by that objective, whose work is on one core, like the optimiser's.
func (l *learner) separably() Outlook {
	o := Outlook{Evaluations: separableEvaluations, Step: separable.Cost(l.Data)}
	for i := range l.vars {
		if !l.profiled(i) {
			o.Evaluations += separableEach
		}
	}
	return o
}

// learnSeparably descends in the parameters that the objective leaves. Its optimum is exact, so the solver only evaluates that.
func (l *learner) learnSeparably(objective *separable.Objective, groups [][][]float64) (*optimum, error) {
	o := l.separably()
	o.LastEvaluations = 1
	l.foresee(l.Kernel, o)
	rest, stage := *l, solver.Stage{Objective: objective, Share: 1, Cost: separable.Cost(l.Data), Last: true}
	rest.Rough, rest.Foresee, rest.vars = true, nil, slices.Clone(l.vars)
	for i, x := range l.clamped(slices.Clone(l.start)) {
		if l.profiled(i) {
			rest.vars[i].Lower, rest.vars[i].Upper = x, x
		}
	}
	found, err := rest.explore(stage, groups)
	if err != nil {
		return nil, err
	}
	best := found[0]
	if err := rest.polish(best, stage); err != nil {
		return nil, err
	}
	if _, err := rest.loss(stage)(best.X, nil); err != nil {
		return nil, err
	}
	l.evaluations, l.operations, l.progress, l.Refinement, l.Foresee = rest.evaluations, rest.operations, rest.progress, nil, nil
	b, noise := objective.Found()
	theta := l.kernelAt(best.X).ThetaWithB(b)
	for _, variance := range noise[:len(l.vars)-len(l.params)] {
		theta = append(theta, math.Log(variance))
	}
	whole := startingAt(l.clamped(theta))
	l.determined = objective.Forgone(l.kernelAt(whole.X).Summands()[0].B) > boundLoss*float64(l.cells)
	if stage, err = l.lastStage(0, l.kernelAt(theta)); err != nil {
		return nil, err
	}
	// No step is taken, but the jitter is raised to what the solver needs.
	err = l.descend(whole, stage, descent{})
	whole.status, whole.Curvature = best.status, nil
	return whole, err
}
