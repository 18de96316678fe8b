package representer

import (
	"context"
	"math"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/representer/internal/convex"
	"github.com/gpfit/gpfit/representer/internal/space"
	"github.com/gpfit/gpfit/representer/internal/tune"
)

func (l *learner) search(stage string) tune.Search {
	return tune.Search{Lambda: l.summary.Lambda, Classes: l.summary.Classes != nil, Seed: l.opts.Seed,
		Memory: memory.Limit(l.opts.MaxMemory), Progress: l.opts.stage(stage)}
}

// choose settles λ and the kernel's lengths. For a network they are those of its first layer alone.
func (l *learner) choose(ctx context.Context) error {
	stretches, at := []float64{1}, func(float64) convex.Problem { return l.problem }
	if operator, ok := l.problem.L.(*space.Kernel); ok {
		stretches, at = l.family.stretches(operator.Sites), func(stretch float64) convex.Problem {
			p := l.problem
			p.L = &space.Kernel{Model: l.family.at(stretch), Sites: operator.Sites, Q: operator.Q}
			return p
		}
	}
	if l.summary.Lambda > 0 && len(stretches) == 1 {
		return nil
	}
	if l.summary.Rows < tune.Folds {
		return message.Errorf(message.BadData, "cross-validation needs %d rows, and there are %d; give {Options.Lambda} and any kernel's lengths", tune.Folds, l.summary.Rows)
	}
	if points, ok := l.problem.L.(*space.Integers); ok && len(points.Project()) == l.summary.Rows {
		return message.Errorf(message.BadData, "no value of %q is repeated, so cross-validation cannot judge a function on the integers; give {Options.Lambda}", message.Column(l.data.X[0]))
	}
	search := l.search("cross-validating")
	search.At, search.Stretches = at, stretches
	choice, err := l.chooseForDepth(ctx, search)
	if err != nil {
		return err
	}
	l.problem = at(choice.Stretch)
	l.summary.Lambda, l.summary.CrossValidated, l.summary.HeldOutLoss = choice.Lambda, true, choice.Score
	if choice.AtEnd && l.summary.Classes == nil && len(l.opts.Layers) == 0 {
		l.warn("lambda-at-bound", "lambda is the least that was tried, %.3g; the data seem to have little noise", choice.Lambda)
	}
	return nil
}

// chooseForDepth keeps a network from the small λ that one layer may need to make classes sure, or
// to bend a long kernel. Further layers do that themselves, and would spend such a λ on the noise.
// The floor therefore grows with the loss that one layer leaves.
func (l *learner) chooseForDepth(ctx context.Context, search tune.Search) (tune.Choice, error) {
	if len(l.opts.Layers) == 0 || search.Lambda > 0 {
		return tune.Choose(ctx, search)
	}
	perLoss := 0.0
	if _, squared := l.problem.Loss.(convex.Squared); squared {
		perLoss = 1 / (math.Pow(l.network().Unit, 2) * float64(len(l.data.Y)))
	} else if search.Classes {
		search.LeastLambda, perLoss = classLambda, classLambdaPerLoss
	}
	choice, err := tune.Choose(ctx, search)
	if search.LeastLambda = perLoss * choice.Score; err != nil || choice.Lambda >= search.LeastLambda {
		return choice, err
	}
	return tune.Choose(ctx, search)
}
