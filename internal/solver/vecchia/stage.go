package vecchia

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

func (e *engine) Stage(ctx context.Context, level int, m *kernel.Model) (solver.Stage, error) {
	if err := e.check(nil); err != nil {
		return solver.Stage{}, err
	}
	if stage, err := e.patchStage(ctx, level, m); err != nil || stage.Objective != nil {
		return stage, err
	}
	o, sizes, err := e.scheduleIn(ctx, level, m, e.roughlyFrame)
	if last := len(sizes) - 1; err == nil && level >= last && sizes[last].inducing == 0 && e.data.Rows() > dearOrderRows {
		// So stale an order may have hidden that inducing points would serve.
		o, sizes, err = e.scheduleIn(ctx, level, m, e.lastFrame(m))
	}
	if err != nil {
		return solver.Stage{}, err
	}
	if level = e.placeAmong(sizes, level); level == len(sizes)-1 {
		if o, err = e.order(ctx, m, 0, e.lastFrame(m)); err != nil {
			return solver.Stage{}, err
		}
	}
	at, n := sizes[level], e.data.Rows()
	objective := &objective{engine: e, inducing: o.rows[:at.inducing], scale: 1}
	if at.inducing > 0 && at.sample < n {
		// Weighted rows would let the inducing values fit the sample's noise, so take a prefix.
		o, objective.scale = newOrdering(o.frame, o.rows[:at.sample], o.points.Prefix(at.sample)), float64(n)/float64(at.sample)
	}
	if at.inducing == 0 && level == len(sizes)-1 {
		if o, at, err = objective.carry(ctx, o, m); err != nil {
			return solver.Stage{}, err
		}
	}
	var others views
	if rule := defaultRule; level > 0 || len(sizes) == 1 { // before that, m is only a start
		rule.Carried = int(objective.carried)
		others = o.viewsFor(m, rule)
	}
	last := level == len(sizes)-1
	onRows := func() (solver.Stage, error) { return objective.stage(ctx, o, m, at, others, last) }
	if last && at.inducing == 0 && objective.carried == 0 && len(others.all) == 0 {
		if stage, err := e.pooledStage(ctx, o, m, onRows); err != nil || stage.Objective != nil {
			return stage, err
		}
	}
	return onRows()
}

// scheduleIn returns an order, as by order, and the schedule that suits it.
func (e *engine) scheduleIn(ctx context.Context, level int, m *kernel.Model, reusable func(a, b *frame) bool) (*ordering, []stageSize, error) {
	o, err := e.order(ctx, m, 0, reusable)
	if err != nil {
		return nil, nil, err
	}
	sizes, err := e.schedule(ctx, o, m, level)
	return o, sizes, err
}

// stage plans the objective's neighbourhoods.
func (o *objective) stage(ctx context.Context, order *ordering, m *kernel.Model, at stageSize, others views, last bool) (_ solver.Stage, err error) {
	if o.plan, err = order.plan(ctx, at, others); err != nil {
		return solver.Stage{}, err
	}
	stage := solver.Stage{
		Objective: o, Share: o.plan.share() / o.scale,
		Cost: operations(o.data, m, at), Last: last, Informs: at.inducing == 0 && at.block > 0,
	}
	stage.Suits = func(m *kernel.Model) bool { return o.suits(ctx, order, m, o.carried) }
	o.sample = at.sample
	if n := o.data.Rows(); at.sample < n {
		stage.Rows = o.plan.rows(n)
	}
	return stage, nil
}

// suits reports whether an order still serves a model that learning has moved.
func (e *engine) suits(ctx context.Context, o *ordering, m *kernel.Model, carried subset) bool {
	f, err := e.frame(ctx, m, carried)
	return err != nil || e.isExact(o) || stretchesWithin(o.frame, f, earlyStretch)
}

// carry gives the last stage inducing points for some summands, if they need them, and returns its order and size.
func (o *objective) carry(ctx context.Context, whole *ordering, m *kernel.Model) (order *ordering, at stageSize, err error) {
	var found load
	if noise := o.typicalNoise.Load(); noise != nil {
		found = o.chooseLoad(whole, m, noise, min(mostCarrying(o.data), learningInducingCells/o.data.Q))
	}
	if found.summands == 0 {
		at = o.lastSize(whole)
		if o.inducing, err = o.seasonalRows(ctx, whole, m); o.inducing != nil {
			o.seasonal, at = true, o.carriedSize(whole, len(o.inducing))
		}
		return whole, at, err
	}
	if order, err = o.order(ctx, m, found.summands, similarFrame); err != nil {
		return nil, at, err
	}
	o.carried, o.inducing = found.summands, found.rows
	return order, o.carriedSize(order, len(found.rows)), nil
}

type objective struct {
	*engine
	plan     plan
	inducing []int32
	carried  subset
	seasonal bool    // the inducing points are for the seasons alone
	sample   int     // about the rows in the plan
	scale    float64 // from the plan's evidence to that of all rows
	workers  []*batch
	mixed    pass      // of the latest Gram
	beta     []float64 // from the latest call
}

func (o *objective) Evidence(ctx context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	if err := o.check(noise); err != nil {
		return 0, err
	}
	o.typicalNoise.Store(meanNoise(noise, o.plan[0].rows))
	o.evenNoise.Store(noise.Uniform())
	s := &system{data: o.data, prior: wholePrior(m), noise: noise, plan: o.plan}
	var err error
	carried := carriedBy(m, o.carried)
	if o.seasonal {
		carried = seasonsOf(m)
	}
	if s.global, err = newInducing(ctx, o.data, carried, o.inducing); err != nil {
		return 0, err
	}
	var found *summary
	guess, guessed := o.beta, grad != nil && s.global == nil && (len(o.data.H) == 0 || o.beta != nil && o.isLarge())
	if guessed {
		found, err = o.differentiate(ctx, s, nil, grad)
	} else {
		found, err = s.summarise(ctx, o.data.Columns(), &o.workers)
	}
	if err != nil {
		return 0, err
	}
	var evidence float64
	o.beta, evidence = solver.Profile(found.gram, found.logDet, 0)
	if grad != nil && (!guessed || trendDistance(found.gram, guess, o.beta) > trendTolerance) {
		_, err = o.differentiate(ctx, s, found, grad)
	}
	if err == nil && grad != nil && grad.Information != nil {
		err = o.inform(ctx, m, noise, grad.Information)
	}
	return o.scale * (evidence - found.cells*math.Log(2*math.Pi)/2), err
}

func (o *objective) isLarge() bool {
	neighbourhoods := 0
	for _, c := range o.plan {
		neighbourhoods += c.count()
	}
	return neighbourhoods >= guessTrendFrom
}

// trendDistance is the length of a − b in standard errors.
func trendDistance(gram *mat.SymDense, a, b []float64) float64 {
	sum := 0.0
	for i := range a {
		for j := range a {
			sum += (a[i] - b[i]) * gram.At(i+1, j+1) * (a[j] - b[j])
		}
	}
	return math.Sqrt(math.Abs(sum))
}

// differentiate overwrites grad, at the objective's β. The full-scale form needs the summary at
// these parameters; the plain form finds it on the way.
func (o *objective) differentiate(ctx context.Context, s *system, known *summary, grad *solver.Gradient) (*summary, error) {
	a := &adjoint{mix: []float64{1}, parameters: len(grad.Kernel), scale: o.scale}
	for _, b := range o.beta {
		a.mix = append(a.mix, -b)
	}
	if r := s.global.rank(); r > 0 {
		a.eta, a.covariance = make([]float64, r), known.capacitance.inverse()
		mat.NewVecDense(r, a.eta).MulVec(known.eta.T(), mat.NewVecDense(len(a.mix), a.mix))
	}
	t, err := (&pass{system: s, columns: o.data.Columns(), adjoint: a}).run(ctx, &o.workers, grad.Noise)
	if err != nil {
		return nil, err
	}
	if s.global != nil {
		s.global.addGradient(t.kernel, t.basisProduct)
	} else {
		known, err = t.summarise(ctx, len(a.mix))
	}
	simd.Scale(grad.Kernel, o.scale, t.kernel)
	return known, err
}
