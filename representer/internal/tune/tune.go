// Package tune chooses λ, and a common factor of a kernel's lengths, by cross-validation.
package tune

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/representer/internal/convex"
)

// Search is a family of problems to choose from.
type Search struct {
	// At returns the problem with its lengths multiplied by stretch.
	At func(stretch float64) convex.Problem
	// Stretches descend by factors of two. A single one is kept.
	Stretches []float64
	// Lambda is kept if it is positive.
	Lambda float64
	// LeastLambda bounds the λ that are tried.
	LeastLambda float64
	// Classes says that the targets are classes, which the folds share evenly.
	Classes  bool
	Seed     uint64
	Memory   int64
	Progress func(fraction float64)
}

// Choice is a setting and its score.
type Choice struct {
	Stretch, Lambda float64
	// Score is the mean loss of a held-out row.
	Score float64
	// AtEnd says that λ is the least that was tried, and that the score was still falling.
	AtEnd bool
}

// Choose returns the setting with the best score. Lengths are scanned on a sample of the rows, and
// then adjusted on all.
func Choose(ctx context.Context, s Search) (Choice, error) {
	first := s.At(s.Stretches[0])
	order := s.shuffle(len(first.Y))
	all := s.split(first, order)
	if len(s.Stretches) == 1 {
		return s.try(ctx, all, s.Stretches[0], math.Inf(1), s.Progress)
	}
	sample := s.split(first, order[:min(len(order), sampleRows(first.Loss))])
	best := Choice{Score: math.Inf(1)}
	for i, stretch := range s.Stretches {
		s.Progress(0.7 * float64(i) / float64(len(s.Stretches)))
		choice, err := s.scan(ctx, sample, stretch)
		if err != nil {
			return Choice{}, err
		}
		if choice.Score < best.Score {
			best = choice
		} else if choice.Score > best.Score+math.Abs(best.Score) && stretch < best.Stretch/3 {
			break // far past the best
		}
	}
	if math.IsInf(best.Score, 1) {
		return Choice{}, convex.ErrSingular
	}
	return s.adjust(ctx, all, best)
}

func (s Search) shuffle(rows int) []int { return rand.New(rand.NewPCG(s.Seed, 0x666f6c64)).Perm(rows) }

// sampleRows is the most rows on which every length is tried.
func sampleRows(loss convex.Loss) int {
	if _, cheap := loss.(convex.Squared); cheap {
		return 800
	}
	return 400
}

// adjust moves the length by factors of √2 while that helps. More rows favour shorter lengths.
func (s Search) adjust(ctx context.Context, all []fold, start Choice) (Choice, error) {
	const most = 8
	quiet := func(float64) {}
	best, err := s.try(ctx, all, start.Stretch, 100*start.Lambda, quiet)
	if err != nil {
		return Choice{}, err
	}
	for _, factor := range []float64{1 / math.Sqrt2, math.Sqrt2} {
		for step := range most {
			s.Progress(0.8 + 0.2*float64(step)/most)
			next, err := s.try(ctx, all, best.Stretch*factor, 30*best.Lambda, quiet)
			if err != nil && !errors.Is(err, convex.ErrSingular) {
				return Choice{}, err
			}
			if err != nil || next.Score >= 0.998*best.Score {
				break
			}
			best = next
		}
		if best.Stretch != start.Stretch {
			break
		}
	}
	return best, nil
}

// scan scores a length with coarse steps in λ. One that cannot be solved scores infinity.
func (s Search) scan(ctx context.Context, folds []fold, stretch float64) (Choice, error) {
	p := s.At(stretch)
	lambdas, err := s.lambdas(ctx, p, 1)
	if err != nil {
		return Choice{}, err
	}
	choice, err := s.descend(ctx, p, folds, lambdas, effort{glance, 1}, func(float64) {})
	if errors.Is(err, convex.ErrSingular) {
		return Choice{Score: math.Inf(1)}, nil
	}
	choice.Stretch = stretch
	return choice, err
}

// try returns the best λ for a length, from top down.
func (s Search) try(ctx context.Context, folds []fold, stretch, top float64, progress func(float64)) (Choice, error) {
	p := s.At(stretch)
	perDecade := PerDecade(p)
	lambdas, err := s.lambdas(ctx, p, perDecade)
	if err != nil {
		return Choice{}, err
	}
	if first := slices.IndexFunc(lambdas, func(lambda float64) bool { return lambda <= top }); first > 0 {
		lambdas = lambdas[first:]
	}
	choice, err := s.descend(ctx, p, folds, lambdas, effort{look, max(2, perDecade/2)}, progress)
	choice.Stretch = stretch
	return choice, err
}

func (s Search) lambdas(ctx context.Context, p convex.Problem, perDecade int) ([]float64, error) {
	if s.Lambda > 0 {
		return []float64{s.Lambda}, nil
	}
	lambdas, err := Lambdas(ctx, p, perDecade)
	if end := slices.IndexFunc(lambdas, func(lambda float64) bool { return lambda < s.LeastLambda }); end >= 0 {
		lambdas = append(lambdas[:end], s.LeastLambda)
	}
	return lambdas, err
}
