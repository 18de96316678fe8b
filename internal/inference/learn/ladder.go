package learn

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/solver"
)

// Budgets are in the operations of solver.Stage.Cost, never in seconds, so that results repeat.
const (
	// rivalBudget is what one stage may spend on each further optimum, for each summand and period.
	rivalBudget = 3e10
	// margin is how far an optimum's log evidence may trail the best, on the rows seen so far,
	// and still be carried on.
	margin = 6
	// roughTolerance ends a descent whose result is only a start for another.
	roughTolerance = 0.02
)

// learn returns the best optimum on the last stage.
func (l *learner) learn() (*optimum, error) {
	stage, err := l.solver.Stage(l.ctx, 0, l.Kernel)
	if err != nil {
		return nil, err
	}
	var found []*optimum
	if l.Warm && stage.Last {
		found = []*optimum{startingAt(l.start)}
		found[0].stage = stage
	} else {
		found, err = l.explore(stage)
	}
	for level := 1; err == nil && !stage.Last; level++ {
		if stage, err = l.solver.Stage(l.ctx, level, l.kernelAt(found[0].X)); err == nil {
			found, err = l.climb(found, stage)
		}
	}
	if err != nil {
		return nil, err
	}
	return l.finish(found)
}

// explore descends from several starts on the first stage, and returns the optima, best first.
func (l *learner) explore(stage solver.Stage) ([]*optimum, error) {
	l.progress.begin("trying starts", 0.15, 100*l.complexity())
	starts, err := l.starts(stage)
	if err != nil {
		return nil, err
	}
	var found []*optimum
	for _, theta := range starts {
		if found, err = l.enter(found, startingAt(theta), stage); err != nil {
			return nil, err
		}
	}
	if found, err = l.exchange(found); err != nil {
		return nil, err
	}
	return l.recombine(found)
}

// enter descends roughly from o, and ranks it among the optima found, unless it was given up.
func (l *learner) enter(found []*optimum, o *optimum, stage solver.Stage) ([]*optimum, error) {
	tolerance := max(roughTolerance/stage.Share, l.tolerance(stage))
	err := l.descend(o, stage, descent{newton.Settings{Tolerance: tolerance, Evaluations: 60 + 5*len(l.vars)}, true, found})
	if len(found) > 0 && (errors.Is(err, errJitter) || err == nil && o.status == newton.Stopped) {
		return found, nil
	} else if err != nil {
		return nil, err
	}
	return l.rank(append(found, o)), nil
}

// tolerance is the gain in log evidence that is not worth an evaluation of the last stage. Where
// those are cheap it is near rounding, so that equivalent data give equal results. Where they are
// dear it is a few millionths for each cell, which no prediction can show.
func (l *learner) tolerance(stage solver.Stage) float64 {
	switch {
	case stage.Cost < 3e8:
		return 1e-13 * float64(max(l.cells, 100))
	case stage.Cost < 4e9:
		return 1e-7 * float64(l.cells)
	}
	return min(2e-6*float64(l.cells), 2)
}

// rank sorts optima, and drops those that trail far behind or repeat a better one.
func (l *learner) rank(found []*optimum) []*optimum {
	slices.SortStableFunc(found, func(a, b *optimum) int { return cmp.Compare(a.Value, b.Value) })
	var kept []*optimum
	for _, o := range found {
		repeats := func(k *optimum) bool { return l.alike(o.X, k.X) }
		if len(kept) == 0 || o.Value < l.cutoff(found[0]) && !slices.ContainsFunc(kept, repeats) {
			kept = append(kept, o)
		}
	}
	return kept
}

// cutoff is the loss above which an optimum is no rival to the best. Part of the data can misjudge
// by more, the more parameters there are to fit it with.
func (l *learner) cutoff(best *optimum) float64 {
	share := best.stage.Share
	return best.Value + (margin+(1-share)*float64(2*len(l.params)))/share
}

// affordable returns as many of the optima as a stage's budget allows, and at least one.
func (l *learner) affordable(found []*optimum, stage solver.Stage) []*optimum {
	complexity := float64(l.complexity())
	rivals := rivalBudget * complexity * complexity / (stage.Cost*float64(10+len(l.vars)) + 1)
	return found[:1+int(min(rivals, float64(len(found)-1)))]
}

// climb carries optima to the next stage.
func (l *learner) climb(found []*optimum, stage solver.Stage) ([]*optimum, error) {
	found = l.affordable(found, stage)
	if stage.Last {
		l.progress.begin("learning", 0.9, 10*len(found))
	} else {
		l.progress.begin("learning roughly", 0.15, 10*len(found))
	}
	for _, o := range found {
		if err := l.measureCurvature(o, stage); err != nil {
			return nil, err
		}
	}
	if stage.Last && len(found) == 1 {
		found[0].stage = stage
		return found, nil
	}
	var next []*optimum
	for _, o := range found {
		var err error
		if next, err = l.enter(next, o, stage); err != nil {
			return nil, err
		}
	}
	return next, nil
}

// measureCurvature replaces the curvature that a descent has pieced together by the Hessian of its
// stage, where that takes less than a few evaluations of the next.
func (l *learner) measureCurvature(o *optimum, next solver.Stage) error {
	if float64(len(l.vars))*o.stage.Cost > 3*next.Cost {
		return nil
	}
	vars := l.variables(o.X)
	h, err := newton.Hessian(l.loss(o.stage), vars, &o.Point)
	if h != nil {
		o.Curvature = newton.Positive(h, vars, 0.05/math.Sqrt(o.stage.Share))
	}
	return err
}

// finish polishes the best optimum without its tether, and those that might overtake it.
func (l *learner) finish(found []*optimum) (*optimum, error) {
	stage := found[0].stage
	l.progress.begin("learning", 1, 10)
	// Jitter that some start or sample needed is not to stay unless the optimum needs it.
	l.jitter = 0
	contenders := 1
	for contenders < min(len(found), 3) && found[contenders].Value < found[0].Value+1+0.1*float64(len(l.params)) {
		contenders++
	}
	// The likely winner comes last, so that the solver's last factorisation is the one to keep.
	for _, o := range slices.Backward(found[:contenders]) {
		if err := l.polish(o, stage); err != nil {
			return nil, err
		}
	}
	// Optima that differ by rounding keep their order, so that rounding does not choose between them.
	winner := 0
	for i, o := range found[:contenders] {
		if o.Value < found[winner].Value-1e-6 {
			winner = i
		}
	}
	best := found[winner]
	best.rivals = slices.Delete(found, winner, winner+1)
	return best, nil
}

func (l *learner) polish(o *optimum, stage solver.Stage) error {
	return l.descend(o, stage, descent{Settings: newton.Settings{
		Tolerance: l.tolerance(stage), Evaluations: 150 + 15*len(l.vars), Leap: true}})
}
