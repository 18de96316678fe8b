package model

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/inference"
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
	// Kernel has every parameter fixed. Until it is saved, it is empty if Numbers has those of a kernel.Stencil.
	Kernel  string
	Numbers []float64 `json:"-"`
	Noise   noise.Levels
	// LogWeight is, in a mixture, less the log likelihood of the rows that it was drawn on.
	LogWeight float64
}

// Fits reports whether members that were read from a file go with the best noise, as fits judges that.
func (u Uncertainty) Fits(best *noise.Model, fits func(*noise.Model) bool) bool {
	return !slices.ContainsFunc(u.Members, func(m Member) bool { return !arith.Finite(m.LogWeight) || !fits(best.At(m.Noise)) })
}

// uncertaintyOf takes the best kernel and its text.
func uncertaintyOf(a learn.Average, best *kernel.Model, text string) Uncertainty {
	u := Uncertainty{Mixed: a.Mixed, Scaled: a.Scaled}
	if len(a.Members) == 0 {
		return u
	}
	var m *kernel.Model
	var numbers []float64
	stencil := kernel.NewStencil(best, text)
	if stencil != nil {
		numbers = make([]float64, 0, len(a.Members)*stencil.Size())
	}
	u.Members = arrays.Map(a.Members, func(drawn learn.Member) Member {
		member := Member{Noise: drawn.Noise.(*noise.Model).Levels(), LogWeight: math.Log(drawn.Weight) - drawn.LogLikelihood}
		if m = best.Reusing(m, drawn.Theta); stencil == nil {
			member.Kernel = m.String()
		} else {
			numbers = stencil.AppendNumbers(numbers[len(numbers):], m)
			member.Numbers = slices.Clip(numbers)
		}
		return member
	})
	return u
}

// kernelOf returns a member's text.
func (l *Learned) kernelOf(m Member) string {
	if m.Numbers == nil {
		return m.Kernel
	}
	return kernel.Respelled(l.Kernel, m.Numbers)
}

// Spelled gives each member its text, for a file.
func (l Learned) Spelled() Learned {
	l.Uncertainty.Members = slices.Clone(l.Uncertainty.Members)
	for k, m := range l.Uncertainty.Members {
		l.Uncertainty.Members[k].Kernel, l.Uncertainty.Members[k].Numbers = l.kernelOf(m), nil
	}
	return l
}

// numbersFor returns the member's, or nil if it has none or the stencil is nil.
func (m Member) numbersFor(stencil *kernel.Stencil) []float64 {
	switch {
	case stencil == nil:
		return nil
	case m.Numbers == nil:
		return stencil.Parse(m.Kernel)
	}
	return m.Numbers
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
	each, vary := parallel.For, func(_ *inference.Posterior, m *kernel.Model, n *solver.Noise) (*inference.Posterior, error) {
		return f.post.Vary(ctx, f.forInference(m, n), f.Learned.RelativeJitter)
	}
	var stencil *kernel.Stencil
	if f.variesInTurn() {
		each, vary = parallel.InTurn, f.varier(ctx)
		stencil = kernel.NewStencil(f.post.Model, f.Learned.Kernel)
	}
	err := each(ctx, len(members), func(_, k int) error {
		m, err := f.memberKernel(members[k], stencil, stencil.Model)
		if err != nil {
			return err
		}
		posteriors[k], err = vary(nil, m, f.noiseFor(k, f.rows))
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

// variesInTurn reports whether there are members, and varier is to condition them.
func (f *Fitted) variesInTurn() bool {
	return f.cells <= inTurnCells && f.Method().Name == auto.Oracle().Name && len(f.Members()) > 0
}

func (f *Fitted) varier(ctx context.Context) func(*inference.Posterior, *kernel.Model, *solver.Noise) (*inference.Posterior, error) {
	return f.post.Varier(ctx, f.forInference(nil, nil), f.Learned.RelativeJitter)
}

// memberKernel makes it from its numbers if the stencil, which may be nil, serves, and otherwise from its text.
func (f *Fitted) memberKernel(member Member, stencil *kernel.Stencil, fromNumbers func([]float64) *kernel.Model) (*kernel.Model, error) {
	if numbers := member.numbersFor(stencil); numbers != nil {
		return fromNumbers(numbers), nil
	}
	text := f.Learned.kernelOf(member)
	m, err := bind(text, f.setting())
	if err != nil || len(m.Params()) > 0 || len(m.Summands()) != len(f.post.Model.Summands()) {
		return nil, message.Errorf(message.BadData, "the model is damaged: %s is not its kernel at other parameters", text)
	}
	return m, nil
}

// checkRoomForMembers matters where the limit is lower than in learning, or the rows are more.
func (f *Fitted) checkRoomForMembers() error {
	count := len(f.Members())
	if count == 0 {
		return nil
	}
	if err := memory.Checkf(float64(count+1)*f.Bytes(), f.spec.MaxMemory, "the average over %d values of the parameters", count); err != nil {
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
			switch post, moreNoise := old.Members[k].Posterior, f.noiseFor(k, rows); {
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
		return inference.Mix(f.post, posteriors, logWeights(members), u.Scaled)
	}
	a := &inference.Average{Best: f.post}
	for k, post := range posteriors {
		a.Members = append(a.Members, inference.Member{Posterior: post, Weight: math.Exp(members[k].LogWeight)})
	}
	return a
}

func logWeights(members []Member) []float64 {
	return arrays.Map(members, func(m Member) float64 { return m.LogWeight })
}

// noiseFor returns that of some rows under a member, or for -1 under the best parameters.
func (f *Fitted) noiseFor(member int, rows *noise.Rows) *solver.Noise {
	if member < 0 {
		return f.Learned.Noise.For(rows)
	}
	return f.Learned.Noise.ForLevels(f.Learned.Uncertainty.Members[member].Noise, rows)
}
