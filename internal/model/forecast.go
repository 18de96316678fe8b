package model

import (
	"context"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
	"github.com/gpfit/gpfit/notice"
)

// Forecast hears, before a part of a fit, about how many operations it will take, and what would shorten it.
type Forecast func(operations float64, advice notice.Notice)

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

// shortcut names what would save the most, in learning m with a method.
func (p *problem) shortcut(m *kernel.Model, method solver.Method) notice.Notice {
	many := len(m.Params()) > manyParameters
	switch {
	case p.data.Q > 1 && !m.Decoupled() && (many || p.rows.Own == nil):
		return message.New("", "{Options.Outputs=independent} takes each output on its own")
	case many && p.data.Q > 1:
		return message.New("", "{Options.Outputs=shared} learns one kernel for all outputs")
	case many:
		return message.New("", "it learns %d parameters, so name fewer inputs in {Columns.X}, or give them one length, as in {Options.Kernel=%q}",
			len(m.Params()), "matern52(length~1)")
	case method.Cubic && p.rows.Full == nil:
		return message.New("", "{Options.Solver=vecchia} is approximate, and quicker")
	case !method.Exact && p.spec.Tuning.Neighbors > 0:
		return message.New("", "fewer {Options.Neighbors} are quicker")
	case !method.Exact:
		return message.New("", "{Options.Neighbors=10} is coarser, and quicker")
	}
	return message.New("", "fix parameters in {Options.Kernel}, as from a fit to part of the rows")
}

// Covariances of derivatives and intervals are worked one pair at a time, which the solvers' counts all but leave out.
// A pair costs a factorisation as much as operatorPair more cells would, and makes neighbourhoods operatorNeighbours times as dear.
const operatorPair, operatorNeighbours = 12000, 30

// operatorWork is the factor by which such rows lengthen a method's work.
func (p *problem) operatorWork(method solver.Method) float64 {
	switch {
	case p.data.Sites.Plain():
	case method.Cubic:
		return 1 + operatorPair/float64(p.cells*p.data.Q*p.data.Q)
	case !method.Exact:
		return operatorNeighbours
	}
	return 1
}

// foreseeLearning returns the learner's Foresee, or nil if nobody listens.
func (p *problem) foreseeLearning(ctx context.Context, solvers *auto.Chooser, shape solver.Shape) func(*kernel.Model, float64, float64) {
	tell := ForecastOf(ctx)
	if tell == nil {
		return nil
	}
	return func(m *kernel.Model, operations, lastEvaluations float64) {
		if method, err := solvers.Choose(m, shape, auto.Learning); err == nil {
			last, _ := solvers.Cost(method, m, shape, auto.Learning) // it was just chosen
			tell((operations+lastEvaluations*last)*p.operatorWork(method), p.shortcut(m, method))
		}
	}
}

// foreseeFinal tells of the factorisation that ends a fit, which is a third of a gradient. Conditioning reports any fault.
func (p *problem) foreseeFinal(ctx context.Context, solvers *auto.Chooser, result *learn.Result, shape solver.Shape) {
	tell, m := ForecastOf(ctx), result.Kernel
	if tell == nil || p.cells < cheapCells {
		return
	}
	if method, err := solvers.Choose(m, shape, auto.Final); err == nil && !method.Exact {
		_ = solvers.Judge(ctx, m, result.Noise.(*noise.Model).For(p.rows))
	}
	if method, err := solvers.Choose(m, shape, auto.Final); err == nil {
		operations, _ := solvers.Cost(method, m, shape, auto.Final)
		tell(operations/3*p.operatorWork(method), p.shortcut(m, method))
	}
}
