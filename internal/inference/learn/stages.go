package learn

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/inference/learn/starts"
	"github.com/gpfit/gpfit/internal/solver"
)

// learn returns the best optimum on the last stage.
func (l *learner) learn() (*optimum, error) {
	stage, err := l.solver.Stage(l.ctx, 0, l.Kernel)
	if err != nil {
		return nil, err
	}
	var found []*optimum
	groups := l.startGroups()
	if objective := l.separable(stage, len(groups)); objective != nil {
		return l.learnSeparably(objective, groups)
	}
	if l.foreseeFirst(stage, len(groups)); l.Warm && stage.Last {
		found = []*optimum{startingAt(l.start)}
		found[0].stage = stage
	} else {
		found, err = l.explore(stage, groups)
	}
	level := 1
	for ; err == nil && !stage.Last; level++ {
		if stage, err = l.solver.Stage(l.ctx, level, l.kernelAt(found[0].X)); err == nil {
			l.foreseeStage(stage, found[0])
			found, err = l.advance(found, stage)
		}
	}
	if err != nil {
		return nil, err
	}
	l.progress.begin("learning", 1, typicalDescent)
	if l.separates(stage) && level == 1 && !l.Warm {
		// Each output's optima have already been polished against each other.
		found[0].rivals, l.jitter = found[1:], 0
		return found[0], l.polish(found[0], stage)
	}
	best, err := l.finish(found)
	if err != nil {
		return nil, err
	}
	return best, l.restage(best, level-1)
}

// learnRoughly descends once on the last stage, from the best of the kernel's starts.
func (l *learner) learnRoughly(kernelStarts [][]float64) (o *optimum, err error) {
	stage, err := l.lastStage(0, l.Kernel)
	if err != nil {
		return nil, err
	}
	var points [][]float64
	for _, theta := range kernelStarts {
		points = append(points, slices.Concat(theta, l.Noise.Theta()))
	}
	if o, err = l.lowest(points, stage); err != nil {
		return nil, err
	} else if !finite(o.Value) {
		o = startingAt(l.start)
	}
	return o, l.descend(o, stage, descent{newton.Settings{Tolerance: rankingTolerance, Evaluations: rankingEvaluations + len(l.vars)}, true, nil})
}

// lowest returns the point of least loss, once each is brought within the bounds.
func (l *learner) lowest(points [][]float64, stage solver.Stage) (best *optimum, err error) {
	loss := l.loss(stage)
	for _, theta := range points {
		theta = l.clamped(slices.Clone(theta))
		value, err := loss(theta, nil)
		if err != nil {
			return nil, err
		}
		if best == nil {
			best = new(optimum)
		} else if !(value < best.Value) {
			continue
		}
		best.X, best.origin, best.Value = theta, theta, value
	}
	return best, nil
}

func (l *learner) clamped(theta []float64) []float64 {
	for i, v := range l.vars {
		theta[i] = min(max(theta[i], v.Lower), v.Upper)
	}
	return theta
}

// startGroups returns starts in groups, of which the best are each worth a descent.
func (l *learner) startGroups() (groups [][][]float64) {
	if l.Warm {
		return [][][]float64{{l.start}}
	}
	for _, theta := range l.knownStarts() {
		groups = append(groups, [][]float64{theta})
	}
	for _, group := range l.scales.Groups(l.Seed) {
		groups = append(groups, arrays.Map(group, func(s starts.Start) []float64 { return slices.Concat(s.Theta, l.Noise.ThetaFor(s.NoiseShare)) }))
	}
	return groups
}

// screen returns the best of each group of starts, best first.
func (l *learner) screen(stage solver.Stage, groups [][][]float64) (winners []*optimum, err error) {
	if l.Warm {
		return []*optimum{startingAt(l.start)}, nil
	}
	for _, points := range groups {
		winner, err := l.lowest(points, stage)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(winners, func(o *optimum) bool { return slices.Equal(o.X, winner.X) }) {
			winners = append(winners, winner)
		}
	}
	if l.Rough {
		// An earlier fit's values, which come first, are kept whatever their loss.
		slices.SortStableFunc(winners[arith.Bit(l.Earlier != nil):], byLoss)
		winners = winners[:min(len(winners), roughStarts)]
	}
	slices.SortStableFunc(winners, byLoss)
	return winners, nil
}

func byLoss(a, b *optimum) int { return cmp.Compare(a.Value, b.Value) }

// explore descends from several starts on the first stage, and returns the optima, best first.
func (l *learner) explore(stage solver.Stage, groups [][][]float64) ([]*optimum, error) {
	l.progress.begin("trying starts", 0.15, 100*l.scales.Complexity()*max(len(stage.Parts), 1))
	if l.separates(stage) && !l.Warm {
		return l.exploreApart(stage, groups)
	}
	return l.exploreWhole(stage, groups)
}

func (l *learner) exploreWhole(stage solver.Stage, groups [][][]float64) ([]*optimum, error) {
	screened, err := l.screen(stage, groups)
	if err != nil {
		return nil, err
	}
	found, err := l.enter(nil, stage, screened...)
	if err != nil {
		return nil, err
	}
	return l.exchange(found)
}

// enter descends roughly from each start, and ranks it among the optima found, unless it was given up.
func (l *learner) enter(found []*optimum, stage solver.Stage, from ...*optimum) ([]*optimum, error) {
	rough := newton.Settings{Tolerance: max(roughTolerance/stage.Share, l.tolerance(stage)), Evaluations: roughEvaluations + roughEach*len(l.vars)}
	if len(from) == 1 && from[0].Curvature != nil && stage.Cost >= hurriedCost {
		// The optimum of part of the rows trails that of all by about p/2·(1/share − 1), so more care is wasted.
		rough.Tolerance = max(rough.Tolerance, sampleTolerance*float64(len(l.vars))*(1/stage.Share-1))
		rough.Leap = l.informs(stage)
	}
	for _, o := range from {
		err := l.descend(o, stage, descent{rough, true, found})
		if len(found) > 0 && (errors.Is(err, errJitter) || err == nil && o.status == newton.Stopped) {
			continue
		} else if err != nil {
			return nil, err
		}
		found = l.rank(append(found, o))
	}
	return found, nil
}

// tolerance is the gain in log evidence that is not worth an evaluation of the last stage.
func (l *learner) tolerance(stage solver.Stage) float64 {
	tolerance := min(dearTolerance*float64(l.cells), closeEvidence)
	switch {
	case l.Rough:
		return rankingTolerance
	case stage.Cost < cheapCost:
		return cheapTolerance * float64(max(l.cells, leastCells))
	case stage.Cost < dearCost:
		tolerance = middleTolerance * float64(l.cells)
	case l.Thrifty:
		tolerance = max(tolerance, min(stage.Cost/costPerEvidence, mostForgone))
	}
	if l.Thrifty {
		tolerance = max(tolerance, toleranceEach*float64(l.coupled(stage)-manyParameters))
	}
	return tolerance
}

// rank sorts optima, and drops those that trail far behind or repeat a better one.
func (l *learner) rank(found []*optimum) []*optimum {
	slices.SortStableFunc(found, byLoss)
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
	complexity := float64(l.scales.Complexity())
	rivals := rivalBudget * complexity * complexity / (stage.Cost*float64(typicalDescent+len(l.vars)) + 1)
	return found[:1+int(min(rivals, float64(len(found)-1)))]
}

// advance carries optima to the next stage.
func (l *learner) advance(found []*optimum, stage solver.Stage) ([]*optimum, error) {
	found = l.affordable(found, stage)
	if stage.Last {
		l.progress.begin("learning", 0.9, typicalDescent*len(found))
	} else {
		l.progress.begin("learning roughly", 0.15, typicalDescent*len(found))
	}
	for _, o := range found {
		o.carried = true
		if err := l.measureCurvature(o, stage); err != nil {
			return nil, err
		}
	}
	if stage.Last && len(found) == 1 {
		found[0].stage = stage
		return found, nil
	}
	return l.enter(nil, stage, found...)
}

// measureCurvature replaces the curvature that a descent has pieced together by the Hessian of its
// stage, where that takes less than a few evaluations of the next.
func (l *learner) measureCurvature(o *optimum, next solver.Stage) error {
	if l.informs(next) || o.information != nil || float64(l.coupled(o.stage))*o.stage.Cost > hessianSaves*next.Cost {
		return nil
	}
	h, err := l.hessianAt(o.stage, &o.Point)
	if h != nil {
		o.Curvature, o.Expected = newton.Positive(h, l.variables(o.X), curvatureFloor/math.Sqrt(o.stage.Share)), nil
	}
	return err
}

// finish polishes the best optimum without the proximal penalty, and those that might overtake it.
func (l *learner) finish(found []*optimum) (*optimum, error) {
	stage := found[0].stage
	// Jitter that some start or sample needed is not to stay unless the optimum needs it.
	l.jitter = 0
	contenders := 1
	for contenders < min(len(found), maxPolished) && found[contenders].Value < found[0].Value+polishGain+polishGainEach*float64(len(l.params)) {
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
		if o.Value < found[winner].Value-tiedEvidence {
			winner = i
		}
	}
	best := found[winner]
	best.rivals = slices.Delete(found, winner, winner+1)
	return best, nil
}

// refine carries the best optimum through the stages that Problem.Refinement gives for it.
func (l *learner) refine(best *optimum) error {
	if l.Refinement == nil || l.Rough || len(best.Grad) == 0 {
		return nil
	}
	m := l.kernelAt(best.X)
	stages, err := l.Refinement(m, l.Noise.Blocks(best.X[len(l.params):], l.prior.jitter(m, l.jitter), nil), best.stage.Cost)
	if errors.Is(err, solver.ErrSingular) {
		return nil
	}
	if len(stages) > 0 {
		l.foresee(m, l.outlook(stages[len(stages)-1], refiningEvaluations))
	}
	// Rivals keep their distance, which only the earlier stage has measured.
	before := best.Value
	for i := 0; err == nil && i < len(stages); i++ {
		l.progress.begin("learning exactly", 0.5, typicalDescent/2)
		if stages[i].Last {
			err = l.polish(best, stages[i])
		} else {
			_, err = l.enter(nil, stages[i], best)
		}
	}
	for _, rival := range best.rivals {
		rival.Value += best.Value - before
	}
	return err
}

// leaps reports whether a polish takes its last step on trust.
func (l *learner) leaps(stage solver.Stage) bool { return l.Thrifty && stage.Cost >= dearCost }

func (l *learner) polish(o *optimum, stage solver.Stage) error {
	if l.Rough {
		return l.descend(o, stage, descent{Settings: newton.Settings{Tolerance: rankingTolerance, Evaluations: rankingEvaluations}})
	}
	return l.descend(o, stage, descent{Settings: newton.Settings{
		Tolerance: l.tolerance(stage), Evaluations: polishEvaluations + polishEach*len(l.vars), TryBounds: true,
		Wary: true, Leap: l.leaps(stage)}})
}
