package model

import (
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
	"github.com/gpfit/gpfit/notice"
)

// Work counts operations: those that the cores share, and those that one does alone.
type Work struct{ Shared, Serial float64 }

// Forecast hears, before each part of a fit, about how much work is left, and what would shorten it.
type Forecast func(left Work, advice notice.Notice)

type forecastKey struct{}

// WithForecast returns a context under which fits tell f. It may be nil, for none.
func WithForecast(ctx context.Context, f Forecast) context.Context {
	return context.WithValue(ctx, forecastKey{}, f)
}

// ForecastOf returns the context's, or nil.
func ForecastOf(ctx context.Context) Forecast {
	f, _ := ctx.Value(forecastKey{}).(Forecast)
	return f
}

// What the solvers' counts leave out.
const (
	// An evaluation of fewer operations than sharedCost keeps to one core.
	sharedCost = 2e9
	// Means over intervals cost a factorisation intervalPair for each pair of rows, or evenPair where they come in a few widths.
	// They make neighbourhoods dearer by a factor of that over neighbourPair.
	intervalPair, evenPair, neighbourPair, fewWidths = 3e4, 3e3, 1e3, 32
	// Predicting a cell from the others takes an approximate solver so much where up to mapInputs matter, and where more do.
	mapPass, manyInputPass, mapInputs = 6e5, 1e7, 3
	// An input matters unless its length, in spans, is idleLengths times the shortest.
	idleLengths = 8
	// A sample shows few of a season's harmonics, and leaving out the others brings its count down by sampledSeasons.
	sampledSeasons = 0.05
	// Below leastApproximated cells, as in one of many groups, an approximation saves nothing.
	leastApproximated = 2000
	// finalPasses settle the stand-ins.
	finalPasses = 3
)

// estimate adds up the work that a method has left.
type estimate struct {
	*problem
	method solver.Method
	kernel *kernel.Model
	Work
	passes float64 // the part of that which passes take
}

// evaluate adds so many evaluations at a solver's cost.
func (e *estimate) evaluate(count, cost float64) {
	switch pair := e.pairCost(); {
	case e.method.Cubic:
		cost += pair * math.Pow(cost, 2.0/3) / float64(e.data.Q*e.data.Q)
	case !e.method.Exact:
		cost *= 1 + pair/neighbourPair
	}
	if cost < sharedCost {
		e.Serial += count * cost
	} else {
		e.Shared += count * cost
	}
}

// pairCost is that of the quadrature between two rows.
func (e *estimate) pairCost() (cost float64) {
	sites := e.data.Sites
	for d, to := range sites.To {
		widths := map[float64]bool{}
		for a := 0; a < len(to) && len(widths) <= fewWidths; a++ {
			widths[to[a]-sites.X[d][a]] = true
		}
		switch {
		case to == nil:
		case cost > 0 || len(widths) > fewWidths:
			cost += intervalPair
		default:
			cost = evenPair
		}
	}
	return cost
}

// pass adds so many predictions of every row from the others, given the cost of an evaluation.
func (e *estimate) pass(count, cost float64) {
	before := e.Shared + e.Serial
	switch {
	case count == 0:
	case e.method.Cubic:
		e.evaluate(count*cubicMemberCost, cost)
	case e.method.Exact:
		e.evaluate(count*linearMemberCost, cost)
	case e.tellingInputs() > mapInputs:
		e.Shared += count * manyInputPass * float64(e.cells)
	default:
		e.Shared += count * mapPass * float64(e.cells)
	}
	e.passes += e.Shared + e.Serial - before
}

// tellingInputs counts those that matter.
func (e *estimate) tellingInputs() (count int) {
	spans := e.kernel.Reach()
	for d, ends := range extentOf(e.data.Sites)[:len(spans)] {
		spans[d] /= ends[1] - ends[0]
	}
	for _, length := range spans {
		if length <= idleLengths*slices.Min(spans) {
			count++
		}
	}
	return count
}

// shortcut names what would save the most.
func (e *estimate) shortcut() notice.Notice {
	m, q := e.kernel, e.data.Q
	many, passing := len(m.Params()) > manyParameters, 2*e.passes > e.Shared+e.Serial
	switch {
	case q > 1 && !m.Decoupled() && (many || e.rows.Own == nil):
		return message.New("", "{Options.Outputs=independent} takes each output on its own")
	case passing && e.spec.Likelihood.Tails() != nil:
		return message.New("", "most of that is {Options.Robust}, which checks each row against the others several times")
	case passing && !e.method.Exact && e.tellingInputs() > mapInputs:
		return message.New("", "under {Options.Likelihood}, up to %d inputs in {Columns.X} are quicker", mapInputs)
	case many && q > 1 && e.spec.Coupling != kernel.Shared:
		return message.New("", "{Options.Outputs=shared} learns one kernel for all outputs")
	case many && len(e.spec.Space.Inputs) > mapInputs:
		return message.New("", "it learns %d parameters, so name fewer inputs in {Columns.X}, or give them one length, as in {Options.Kernel=%q}",
			len(m.Params()), "matern52(length~1)")
	case e.method.Cubic && e.rows.Full == nil && e.cells >= leastApproximated:
		return message.New("", "{Options.Solver=vecchia} is approximate, and quicker")
	case !e.method.Exact && e.spec.Tuning.Neighbors > 0:
		return message.New("", "it is quicker with fewer {Options.Neighbors}, or with those left to the solver")
	case len(m.Params()) == 0:
		return message.New("", "only fewer rows would shorten it")
	case len(m.Output(0).Active()) > 1:
		return message.New("", "a sum is slow to learn, so give {Options.Kernel} fewer summands, or fix their parameters")
	}
	return message.New("", "to skip learning, fix the parameters in {Options.Kernel} and {Options.NoiseVar}, as from a fit to part of the rows")
}

// foreseeLearning returns the learner's Foresee, or nil if nobody listens.
func (p *problem) foreseeLearning(ctx context.Context, solvers *auto.Chooser, shape solver.Shape) func(*kernel.Model, learn.Outlook) {
	tell := ForecastOf(ctx)
	if tell == nil {
		return nil
	}
	return func(m *kernel.Model, o learn.Outlook) {
		e := &estimate{problem: p, method: solvers.Learning(), kernel: m}
		if o.Sampled && e.method.CostVaries && slices.ContainsFunc(m.Active(), kernel.Summand.Repeats) {
			o.Cost *= sampledSeasons
		}
		e.evaluate(o.Evaluations, o.Cost)
		if e.Serial += (o.Evaluations + o.LastEvaluations) * o.Step; o.LastEvaluations > 0 {
			if last, err := solvers.Cost(e.method, m, shape, auto.Learning); err == nil {
				e.evaluate(o.LastEvaluations, last)
				e.pass(o.Passes, last)
			}
		}
		tell(e.Work, e.shortcut())
	}
}

// foreseeFinal tells of the factorisation that ends a fit, which is a third of a gradient, and of so many passes before it.
func (p *problem) foreseeFinal(ctx context.Context, solvers *auto.Chooser, method solver.Method, m *kernel.Model, noise *solver.Noise, passes float64) {
	tell := ForecastOf(ctx)
	if tell == nil {
		return
	}
	e := &estimate{problem: p, method: method, kernel: m}
	cost, _ := solvers.Cost(method, m, noise.Shape(), auto.Final) // it was just chosen
	e.evaluate(1.0/3, cost)
	e.pass(passes, cost)
	tell(e.Work, e.shortcut())
}
