package tune

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/representer/internal/convex"
	"github.com/gpfit/gpfit/representer/internal/space"
)

type fold struct{ train, test []int }

// split deals the shuffled rows into folds.
func (s Search) split(p convex.Problem, order []int) []fold {
	if s.Classes {
		order = slices.Clone(order)
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Y[a][0], p.Y[b][0]) })
	}
	enough := enoughHeldOut
	if p.Plan().Name == convex.Newton {
		enough = barelyEnoughHeldOut
	}
	var folds []fold
	for k, heldOut := 0, 0; k < min(Folds, len(order)) && heldOut < enough; k++ {
		var f fold
		for place, row := range order {
			if place%Folds == k {
				f.test = append(f.test, row)
			} else {
				f.train = append(f.train, row)
			}
		}
		slices.Sort(f.train)
		slices.Sort(f.test)
		folds, heldOut = append(folds, f), heldOut+len(f.test)
	}
	return folds
}

// trial is a solver on the training rows of a fold, and the rows that judge it.
type trial struct {
	solver convex.Solver
	test   convex.Problem
	// share is the part of all rows that it trains on. λ is scaled by it, as the sum of losses is.
	share float64
	// F has the last predictions of the held-out rows.
	F []float64
}

type trials []trial

func (s Search) start(p convex.Problem, folds []fold) (trials, error) {
	copies := 0.0
	if l, ok := p.L.(*space.Basis); ok {
		for _, phi := range l.Phi {
			copies += 8 * float64(len(phi)*len(folds))
		}
	}
	out := make(trials, len(folds))
	for k, f := range folds {
		if err := memory.Check("cross-validation", copies, s.Memory); err != nil {
			return nil, err
		}
		plan := p.Select(f.train).Plan()
		if err := memory.Check("cross-validation", copies+plan.Bytes*float64(len(folds)), s.Memory); err != nil {
			return nil, err
		}
		out[k] = trial{solver: plan.Start((s.Memory - int64(copies)) / int64(len(folds))),
			test: p.Select(f.test), share: float64(len(f.train)) / float64(len(f.train)+len(f.test))}
	}
	return out, nil
}

// score returns the mean loss of the held-out rows.
func (t trials) score(ctx context.Context, lambda, tolerance float64) (float64, error) {
	err := parallel.For(ctx, len(t), func(_, k int) error {
		solution, err := t[k].solver.Solve(ctx, lambda*t[k].share, convex.Stop{Tolerance: tolerance, Iterations: maxIterations, Rough: true})
		if err == nil {
			t[k].F, err = t[k].test.Predict(ctx, solution.F, solution.Intercept)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	sum, rows := 0.0, 0
	for _, fold := range t {
		sum, rows = sum+fold.test.SumLoss(fold.F, nil), rows+len(fold.test.Y)
	}
	return sum / float64(rows), nil
}

// descend returns the best λ for a length. It goes down from top, each fit starting from the last,
// until the scores are clearly rising.
func (s Search) descend(ctx context.Context, folds []fold, stretch, top float64, coarse bool, progress func(float64)) (Choice, error) {
	p, perDecade, tolerance := s.At(stretch), 1, coarseTolerance
	patience := 1 // λ in a row that may be worse than the best
	if !coarse {
		perDecade, tolerance = PerDecade(p), fineTolerance
		patience = max(2, perDecade/2)
	}
	lambdas, err := s.lambdas(ctx, p, perDecade, top)
	if err != nil {
		return Choice{}, err
	}
	t, err := s.start(p, folds)
	if err != nil {
		return Choice{}, err
	}
	best := Choice{Stretch: stretch, Lambda: lambdas[0], Score: math.Inf(1)}
	for i, worse := 0, 0; i < len(lambdas) && worse < patience; i++ {
		progress(float64(i) / float64(len(lambdas)))
		score, err := t.score(ctx, lambdas[i], tolerance)
		if i > 0 && errors.Is(err, convex.ErrSingular) {
			break
		}
		if err != nil {
			return Choice{}, err
		}
		if score < best.Score-leastGain*math.Abs(score) {
			best = Choice{Stretch: stretch, Lambda: lambdas[i], Score: score, AtEnd: i > 0 && i == len(lambdas)-1 && score < stillFalling*best.Score}
		}
		if worse++; score <= best.Score+clearLoss*math.Abs(best.Score) {
			worse = 0
		}
	}
	return best, nil
}

// HeldOut returns rows of the problem, with predictions from fits at s.Lambda that did not see them.
func HeldOut(ctx context.Context, s Search, p convex.Problem) (Y [][]float64, F [][]float64, err error) {
	t, err := s.start(p, s.split(p, s.shuffle(len(p.Y))))
	if err != nil {
		return nil, nil, err
	}
	if _, err := t.score(ctx, s.Lambda, coarseTolerance); err != nil {
		return nil, nil, err
	}
	for _, fold := range t {
		for i, y := range fold.test.Y {
			Y, F = append(Y, y), append(F, space.Gather(fold.F, len(fold.test.Y), []int{i}))
		}
	}
	return Y, F, nil
}
