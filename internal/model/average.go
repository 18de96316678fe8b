package model

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
	"github.com/gpfit/gpfit/notice"
)

// MixtureCells is the number below which the members are weighted draws.
const MixtureCells = learn.MixtureCells

// inTurnCells is the most for which a member is conditioned sooner than a thread starts.
const inTurnCells = 32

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
	var stencil *kernel.Stencil
	if len(a.Members) > 1 {
		stencil = kernel.NewStencil(a.Members[0].Kernel, a.Members[0].Kernel.String())
	}
	return Uncertainty{Mixed: a.Mixed, Scaled: a.Scaled, Members: arrays.Map(a.Members, func(m learn.Member) Member {
		return Member{stencil.Text(m.Kernel), m.Noise.(*noise.Model).Levels(), math.Log(m.Weight) - m.LogLikelihood}
	})}
}

var fewMembers = message.New("few-members", "{MaxMemory} leaves room for too few values of the parameters, so the bands miss some of their uncertainty")

// affordable cuts steps from the best parameters down to those that add a small share to the cost of
// learning, which was that of so many evaluations by the method.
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
	return steps[:int(min(float64(len(steps)), share*learning/cost))]
}

// Members lists those that the model's answers are averaged over. Members that take their scale from the
// rows are set aside if an update leaves rows with no variation, or brings some with errors of their own.
func (f *Fitted) Members() []Member {
	if f.outgrewMembers() || f.Learned.Uncertainty.Scaled && (len(f.flat) > 0 || f.Learned.Noise.StatesErrors(f.rows)) {
		return nil
	}
	return f.Learned.Uncertainty.Members
}

// outgrewMembers reports whether updates have multiplied the rows. Each member would then cost as much as
// the model, and say little about so many.
func (f *Fitted) outgrewMembers() bool {
	return len(f.Learned.Uncertainty.Members) > 0 && f.cells > cheapCells && f.data.Rows() > 2*f.Learned.Rows
}

// TakenAsKnown reports whether the parameters were learned with no average over them. On few rows that vary,
// an average has members unless it lacked the room, so a model file need not say more.
func (f *Fitted) TakenAsKnown() bool {
	found := f.Learned
	return found.Uncertainty.Members == nil && found.Evaluations > 0 && found.Rows*f.data.Q < learn.MixtureCells && len(f.flat) < f.data.Q &&
		!slices.ContainsFunc(found.Warnings, func(w notice.Notice) bool { return w.Code == fewMembers.Code })
}

// RowsAtOnce is the most rows that a query should have, since a mixture keeps each member's answers.
func (f *Fitted) RowsAtOnce() int {
	if !f.Learned.Uncertainty.Mixed {
		return math.MaxInt
	}
	return max(mixtureCovariances/(f.data.Q*f.data.Q), 1)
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
	if !f.frugal {
		return f.averaged.Get(compute)
	}
	a, err := compute()
	if err == nil && len(f.columns) > 0 && f.cells > inTurnCells {
		// A summary would otherwise condition them all again for this.
		f.trendCovariance.Offer(func() (*mat.Dense, error) { return a.TrendCov(ctx) })
	}
	return a, err
}

func (f *Fitted) conditionMembers(ctx context.Context) (*inference.Average, error) {
	members := f.Members()
	if err := f.checkRoomForMembers(); err != nil {
		return nil, err
	}
	posteriors := make([]*inference.Posterior, len(members))
	each, vary := parallel.For, func(m *kernel.Model, n *solver.Noise) (*inference.Posterior, error) {
		return f.post.Vary(ctx, f.forInference(m, n), f.Learned.RelativeJitter)
	}
	var stencil *kernel.Stencil
	if f.cells <= inTurnCells && f.Method().Name == auto.Oracle().Name && len(members) > 0 {
		each, vary = parallel.InTurn, f.post.Varier(ctx, f.forInference(nil, nil), f.Learned.RelativeJitter)
		stencil = kernel.NewStencil(f.post.Model, f.Learned.Kernel)
	}
	err := each(ctx, len(members), func(_, k int) (err error) {
		m := stencil.Read(members[k].Kernel)
		if m == nil {
			m, err = bind(members[k].Kernel, f.setting())
		}
		if err != nil || len(m.Params()) > 0 || len(m.Summands()) != len(f.post.Model.Summands()) {
			return message.Errorf(message.BadData, "the model is damaged: %s is not its kernel at other parameters", members[k].Kernel)
		}
		posteriors[k], err = vary(m, f.noiseOf(k).For(f.rows))
		if !f.Learned.Uncertainty.Mixed && errors.Is(err, solver.ErrSingular) {
			// Unlike a draw, a step was never tried, and may pass a limit of the solver. It then adds nothing.
			posteriors[k], err = f.post, nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return f.averageOf(posteriors), nil
}

// checkRoomForMembers matters where the limit is lower than in learning, or the rows are more.
func (f *Fitted) checkRoomForMembers() error {
	count := len(f.Members())
	if count == 0 {
		return nil
	}
	what := "the average over " + strconv.Itoa(count) + " values of the parameters"
	if err := memory.Check(what, float64(count+1)*f.Bytes(), f.spec.MaxMemory); err != nil {
		return message.Errorf("", "%w; {Options.Parameters=best} does without it", err)
	}
	return nil
}

// extendMembers gives next, which has these further rows, the members that f has conditioned, for the cost
// of extending them. Where it cannot, next conditions its own when they are needed.
func (f *Fitted) extendMembers(ctx context.Context, next *Fitted, data *solver.Data, rows *noise.Rows, inPlace bool) {
	old, known := f.averaged.Known()
	if !known || len(next.Members()) != len(old.Members) || next.checkRoomForMembers() != nil {
		return
	}
	_, _ = next.averaged.Get(func() (*inference.Average, error) { // a failure is forgotten
		posteriors := make([]*inference.Posterior, len(old.Members))
		err := parallel.For(ctx, len(posteriors), func(_, k int) (err error) {
			switch post, moreNoise := old.Members[k].Posterior, f.noiseOf(k).For(rows); {
			case post == f.post:
				posteriors[k] = next.post
			case post.Extensible(data, moreNoise):
				posteriors[k], err = post.Extend(ctx, next.forInference(post.Model, moreNoise), inPlace)
			default:
				err = errors.ErrUnsupported
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		return next.averageOf(posteriors), nil
	})
}

// averageOf weighs the members' posteriors.
func (f *Fitted) averageOf(posteriors []*inference.Posterior) *inference.Average {
	members := f.Members()
	if u := f.Learned.Uncertainty; u.Mixed && len(members) > 0 {
		return inference.Mix(f.post, posteriors, arrays.Map(members, func(m Member) float64 { return m.LogWeight }), u.Scaled)
	}
	a := &inference.Average{Best: f.post}
	for k, post := range posteriors {
		a.Members = append(a.Members, inference.Member{Posterior: post, Weight: math.Exp(members[k].LogWeight)})
	}
	return a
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
