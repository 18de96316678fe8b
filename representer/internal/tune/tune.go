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
		return s.descend(ctx, all, s.Stretches[0], math.Inf(1), false, s.Progress)
	}
	rows := dearSample
	if _, cheap := first.Loss.(convex.Squared); cheap {
		rows = cheapSample
	}
	sample := s.split(first, order[:min(len(order), rows)])
	best := Choice{Score: math.Inf(1)}
	for i, stretch := range s.Stretches {
		s.Progress(0.7 * float64(i) / float64(len(s.Stretches)))
		choice, err := s.descend(ctx, sample, stretch, math.Inf(1), true, quiet)
		if errors.Is(err, convex.ErrSingular) {
			choice.Score = math.Inf(1)
		} else if err != nil {
			return Choice{}, err
		}
		if choice.Score < best.Score {
			best = choice
		} else if choice.Score > best.Score+math.Abs(best.Score) && stretch < best.Stretch/farShorter {
			break // far past the best
		}
	}
	if math.IsInf(best.Score, 1) {
		return Choice{}, convex.ErrSingular
	}
	return s.adjust(ctx, all, best)
}

func (s Search) shuffle(rows int) []int { return rand.New(rand.NewPCG(s.Seed, 0x666f6c64)).Perm(rows) }

func quiet(float64) {}

// adjust moves the length by factors of √2 while that helps. More rows favour shorter lengths.
func (s Search) adjust(ctx context.Context, all []fold, start Choice) (Choice, error) {
	best, err := s.descend(ctx, all, start.Stretch, aboveSample*start.Lambda, false, quiet)
	if err != nil {
		return Choice{}, err
	}
	for _, factor := range []float64{1 / math.Sqrt2, math.Sqrt2} {
		for step := range maxAdjustments {
			s.Progress(0.8 + 0.2*float64(step)/maxAdjustments)
			next, err := s.descend(ctx, all, best.Stretch*factor, aboveNeighbour*best.Lambda, false, quiet)
			if err != nil && !errors.Is(err, convex.ErrSingular) {
				return Choice{}, err
			}
			if err != nil || next.Score >= betterLength*best.Score {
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

// lambdas returns those to try, from top down.
func (s Search) lambdas(ctx context.Context, p convex.Problem, perDecade int, top float64) ([]float64, error) {
	if s.Lambda > 0 {
		return []float64{s.Lambda}, nil
	}
	lambdas, err := Lambdas(ctx, p, perDecade)
	if end := slices.IndexFunc(lambdas, func(lambda float64) bool { return lambda < s.LeastLambda }); end >= 0 {
		lambdas = append(lambdas[:end], s.LeastLambda)
	}
	first := slices.IndexFunc(lambdas, func(lambda float64) bool { return lambda <= top })
	return lambdas[max(first, 0):], err
}
