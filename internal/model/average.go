package model

import (
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
)

// Uncertainty is that of the learned parameters, as learn.Average describes it. It has no members where
// the parameters are taken as known.
type Uncertainty struct {
	Members       []Member
	Mixed, Scaled bool
}

// Member is another value of the parameters.
type Member struct {
	// Kernel has every parameter fixed.
	Kernel string
	Noise  noise.Levels
	// LogWeight is, in a mixture, less the log likelihood of the rows that it was drawn on.
	LogWeight float64
}

// Fits reports whether members that were read from a file go with the best noise, as fits judges that.
func (u Uncertainty) Fits(best *noise.Model, fits func(*noise.Model) bool) bool {
	return !slices.ContainsFunc(u.Members, func(m Member) bool { return !arith.Finite(m.LogWeight) || !fits(best.At(m.Noise)) })
}

func uncertaintyOf(a learn.Average) Uncertainty {
	return Uncertainty{Mixed: a.Mixed, Scaled: a.Scaled, Members: arrays.Map(a.Members, func(m learn.Member) Member {
		return Member{m.Kernel.String(), m.Noise.(*noise.Model).Levels(), math.Log(m.Weight) - m.LogLikelihood}
	})}
}

// roomForMembers returns how many more posteriors of this method the memory has room for.
func (p *problem) roomForMembers(method solver.Method) int {
	const copies = 2 // for the work of a query
	return int(min(max(float64(memory.Limit(p.spec.MaxMemory))/(copies*p.bytesUnder(method))-1, 0), math.MaxInt32))
}

// affordable cuts steps from the best parameters down to those that fit in memory, and add a small share to
// the cost of learning, which was that of so many evaluations by the method.
func (p *problem) affordable(steps []learn.Member, method solver.Method, learning float64) []learn.Member {
	cost, share := approximateMemberCost, memberShare
	if p.cells < cheapCells {
		share = cheapMemberShare
	}
	if method.Cubic {
		cost = cubicMemberCost
	} else if method.Exact {
		cost = linearMemberCost
	}
	return steps[:min(p.roomForMembers(method), int(min(float64(len(steps)), share*learning/cost)))]
}

// Members lists those that the model's answers are averaged over. It has none once updates have
// multiplied the rows: each would cost as much as the model, and say little about so many.
func (f *Fitted) Members() []Member {
	if f.cells > cheapCells && f.data.Rows() > 2*f.Learned.Rows {
		return nil
	}
	return f.Learned.Uncertainty.Members
}

// TakenAsKnown reports whether the parameters were learned with no average over them. On few rows an average
// always has members, so a model file need not say more.
func (f *Fitted) TakenAsKnown() bool {
	return f.Learned.Uncertainty.Members == nil && f.Learned.Evaluations > 0 && f.Learned.Rows*f.data.Q < learn.MixtureCells
}

// AtBest returns the model with its parameters taken as known.
func (f *Fitted) AtBest() *Fitted {
	if f.Learned.Uncertainty.Members == nil {
		return f
	}
	found := *f.Learned
	found.Uncertainty = Uncertainty{}
	shared := *f.problem // ready writes to it
	return (&Fitted{problem: &shared, Learned: &found, post: f.post, extent: f.extent, extended: f.extended}).ready()
}

// average conditions the members when they are first needed. A frugal model does so each time.
func (f *Fitted) average(ctx context.Context) (*inference.Average, error) {
	compute := func() (*inference.Average, error) { return f.conditionMembers(ctx) }
	if f.frugal {
		return compute()
	}
	return f.averaged.Get(compute)
}

func (f *Fitted) conditionMembers(ctx context.Context) (*inference.Average, error) {
	members := f.Members()
	posteriors := make([]*inference.Posterior, len(members))
	err := parallel.For(ctx, len(members), func(_, k int) error {
		m, err := bind(members[k].Kernel, f.setting())
		if err == nil {
			posteriors[k], err = f.post.Vary(ctx, f.forInference(m, f.noiseOf(k).For(f.rows)), f.Learned.RelativeJitter)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if u := f.Learned.Uncertainty; u.Mixed && members != nil {
		return inference.Mix(f.post, posteriors, arrays.Map(members, func(m Member) float64 { return m.LogWeight }), u.Scaled), nil
	}
	a := &inference.Average{Best: f.post}
	for k, post := range posteriors {
		a.Members = append(a.Members, inference.Member{Posterior: post, Weight: math.Exp(members[k].LogWeight)})
	}
	return a, nil
}

// noiseOf returns a member's noise, or for -1 the best.
func (f *Fitted) noiseOf(member int) *noise.Model {
	if member < 0 {
		return f.Learned.Noise
	}
	return f.Learned.Noise.At(f.Learned.Uncertainty.Members[member].Noise)
}

// averagedMoments averages what ask gives of each posterior. Unless rows is nil, it is called with the best
// means, in the model's units, and returns the rows whose noise makes the predictive variance.
func (f *Fitted) averagedMoments(ctx context.Context, rows func(mean []float64) *noise.Rows,
	ask func(post *inference.Posterior, best, variances bool) (*kriging.Moments, error),
) (*Law, error) {
	a, err := f.average(ctx)
	if err != nil {
		return nil, err
	}
	law := &Law{fitted: f, average: a}
	var noiseRows *noise.Rows
	law.Marginals, err = a.Marginals(ctx, func(member int, post *inference.Posterior, variances bool) (inference.Marginals, error) {
		moments, err := ask(post, member < 0, variances)
		if err != nil {
			return inference.Marginals{}, err
		}
		m := inference.MarginalsOf(moments)
		if rows != nil && member < 0 {
			noiseRows = rows(m.Mean)
		}
		if rows != nil && variances {
			m.AddNoise(f.noiseOf(member).For(noiseRows))
		}
		return m, nil
	})
	return law, err
}
