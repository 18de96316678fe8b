package auto

import (
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// verdict is what measuring the approximate solver has shown.
type verdict struct {
	// kernel is the text of the one that was measured.
	kernel string
	// exact marks, by Purpose, those that the approximation is too coarse for.
	exact [2]bool
	// steps, if positive, are for a correction of the means, which is to leave this share of their error.
	steps int
	share float64
}

// cube is the operations of a cubic solver on this many cells.
func cube(cells float64) float64 { return cubicAllowance * cells * cells * cells }

// worthApproximating reports whether to try an approximation first, where a cubic solver would cost so much.
func (c *Chooser) worthApproximating(m *kernel.Model, cost float64, use Purpose) bool {
	cheap := cube(cheapCells[use])
	switch {
	case cost < trivialCost:
		return false
	case use == Final && c.Ridged: // the error is measured under N, and says nothing of predictions under Λ
		return false
	case c.manyInputs(m) && use == Final:
		cheap = cube(manyInputCells)
	case len(m.Metric()) > fewDimensions || !c.Data.Sites.Plain():
		cheap = cube(cheapCells[Final])
	case use == Final && !m.Decoupled():
		cheap /= float64(min(c.Data.Q, queryOutputs))
	}
	return cost > cheap && !c.verdict.exact[use]
}

// manyInputs reports whether the approximation will learn on patches, and give each query rows of its own, unless
// few of the inputs prove to matter.
func (c *Chooser) manyInputs(m *kernel.Model) bool {
	return len(m.Metric()) > fewDimensions && c.Data.Sites.Plain() && !slices.ContainsFunc(m.Active(), kernel.Summand.Repeats)
}

// measurable reports whether an approximation can measure its error. Neighbours cannot show that a kernel repeats.
func measurable(method solver.Method, m *kernel.Model) bool {
	return isBasis(method) || !slices.ContainsFunc(m.Active(), kernel.Summand.Repeats)
}

// Judge measures the approximate solver's error, where an exact solver could take its place. From then on,
// Choose takes the exact one if the error is worth its cost. The error may be solver.ErrSingular.
func (c *Chooser) Judge(ctx context.Context, m *kernel.Model, noise *solver.Noise) error {
	return c.judge(ctx, m, noise, Final)
}

func (c *Chooser) judge(ctx context.Context, m *kernel.Model, noise *solver.Noise, use Purpose) error {
	if c.Name != Any || c.verdict.exact[Final] || float64(len(c.Data.Y)) < cheapCells[Learning] {
		return nil
	}
	shape := noise.Shape()
	approximate, err := c.choose(m, shape, use)
	if err != nil || approximate.Exact || c.verdict.kernel == m.String() {
		return nil //nolint:nilerr // Choose reports a refusal
	}
	_, cost := c.cheapestExact(m, shape, Final)
	steps, many := c.correctingSteps(approximate, m, shape), c.manyInputs(m)
	if math.IsInf(cost, 1) && (steps == 0 || !many) {
		return nil
	}
	c.useLayout(nil)
	found, layout, err := c.measure(ctx, approximate, m, noise, cost)
	if err != nil {
		return err
	}
	size, bound := errorSize(found), c.bound(cost)
	serves, coarse := size <= bound, !(size <= learningError)
	// Unless the exact solver is to learn too, wider neighbourhoods may serve for much less.
	widens := cost > cube(widenedCells) && !many && !(coarse && use == Learning && cost <= cube(cubicCells[Learning]))
	if widens && !serves && layout != nil && size < widenedGain*bound {
		c.useLayout(widened(layout))
		wider, _, err := c.measure(ctx, approximate, m, noise, cost)
		if serves = errorSize(wider) <= bound; err != nil || !serves {
			c.useLayout(nil)
		}
		if err != nil {
			return err
		}
	}
	// In many dimensions the measure is too rough to trust up to the bound, and a correction adds little to the time.
	if found.Mean <= finalError || serves && !many || !c.hasRoomToCorrect(approximate, m, shape, layout) {
		steps = 0
	}
	serves = serves || steps > 0 && cost > cube(correctedCells) && found.SD <= mostCorrectedSD
	c.verdict.kernel, c.verdict.steps, c.verdict.share = m.String(), steps, correctedError/found.Mean
	c.verdict.exact[Final] = !serves && !math.IsInf(cost, 1)
	c.verdict.exact[Learning] = !serves && coarse
	return nil
}

func errorSize(a solver.Accuracy) float64 { return max(a.Mean, sdWeight*a.SD) }

// bound is the errorSize that is borne to save an exact solver of this cost.
func (c *Chooser) bound(cost float64) float64 {
	cheap := finalError
	if c.Inputs > mapDimensions {
		cheap = solidError
	}
	return min(cheap*math.Sqrt(max(cost/cube(dearCells), 1)), mostError)
}

// measure returns a method's error, and any layout that it chose. The error is +Inf if it cannot tell, or if its inducing
// points make it no quicker than an exact solver of this cost.
func (c *Chooser) measure(ctx context.Context, method solver.Method, m *kernel.Model, noise *solver.Noise, exact float64) (_ solver.Accuracy, layout *solver.Layout, err error) {
	unknown := solver.Accuracy{Mean: math.Inf(1), SD: math.Inf(1)}
	conditional, err := c.Solver(method, m, noise.Shape()).Condition(ctx, m, noise)
	gauge, ok := conditional.(solver.Gauge)
	if err != nil || !ok {
		return unknown, nil, err
	}
	if refiner, ok := conditional.(solver.Refiner); ok {
		layout = refiner.Layout()
		if c.manyInputs(m) && exact <= cube(cellsPerInducing*float64(len(layout.Inducing)*c.Data.Q)) {
			return unknown, nil, nil
		}
	}
	accuracy, err := gauge.Accuracy(ctx)
	return accuracy, layout, err
}

// useLayout has the solvers that are made from now on repeat a layout, or for nil choose their own.
func (c *Chooser) useLayout(layout *solver.Layout) {
	if c.Name == Any && c.Options.Layout != layout {
		c.Options.Layout, c.verdict.kernel = layout, ""
		clear(c.made)
	}
}

// widened returns the layout with twice the rows for a query.
func widened(layout *solver.Layout) *solver.Layout {
	out := *layout
	if out.Parts != nil {
		out.Parts = arrays.Map(out.Parts, widened)
		return &out
	}
	r := &out.Rule
	r.Near, r.NearManyDimensions, r.NearFullScale = 2*r.Near, 2*r.NearManyDimensions, 2*r.NearFullScale
	return &out
}

// Refinement returns the exact stages on which to go on learning from m, the optimum of a stage that cost so much.
// There are none if that stage was exact, or if they are dear and its error is small.
func (c *Chooser) Refinement(ctx context.Context, m *kernel.Model, noise *solver.Noise, shape solver.Shape, cost float64) ([]solver.Stage, error) {
	learned, err := c.choose(m, shape, Learning)
	if err == nil && c.learner.Structured && !learned.Structured {
		// Learning has come to lengths that the structured solver's grid blurs, so another must go on.
		return c.stages(ctx, learned, m, shape, 0)
	}
	if err != nil || learned.Exact || c.Name != Any || c.manyInputs(m) && !isBasis(learned) {
		return nil, nil //nolint:nilerr // the optimum stands
	}
	exact, exactCost := c.cheapestExact(m, shape, Learning)
	if exactCost > cube(polishedCells) {
		if err := c.judge(ctx, m, noise, Learning); err != nil {
			return nil, err
		}
	}
	coarse := c.verdict.exact[Learning]
	if math.IsInf(exactCost, 1) || !coarse && exactCost > cube(polishedCells) {
		return nil, nil
	}
	if !coarse { // after a coarse approximation, even part of the rows give a better start
		cost = math.Inf(1)
	}
	c.verdict.exact[Learning] = true
	return c.stages(ctx, exact, m, shape, cost)
}

// stages returns a method's last stage, after those that cost more than so much.
func (c *Chooser) stages(ctx context.Context, method solver.Method, m *kernel.Model, shape solver.Shape, cost float64) (stages []solver.Stage, err error) {
	if err := c.Admit(method, m, shape, Learning); err != nil {
		return nil, err
	}
	c.learner = method
	for level, last := 0, false; !last; level++ {
		stage, err := c.Solver(method, m, shape).Stage(ctx, level, m)
		if err != nil {
			return nil, err
		}
		if last = stage.Last; last || stage.Cost > cost {
			stages = append(stages, stage)
		}
	}
	return stages, nil
}
