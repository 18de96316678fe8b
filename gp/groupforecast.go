package gp

import (
	"context"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/notice"
)

// groupOperations is what a group takes besides learning, and averagingFactor what averaging multiplies a small one by.
const groupOperations, averagingFactor = 1.2e7, 2.5

// standingFor returns the context of a group that foretells the work of this many like it, or of none.
func (g *Groups) standingFor(ctx context.Context, groups float64, rows int) context.Context {
	all := model.ForecastOf(ctx)
	if all == nil || groups == 0 {
		return model.WithForecast(ctx, nil)
	}
	return model.WithForecast(ctx, func(left model.Work, advice notice.Notice) {
		operations := left.Serial + left.Shared + groupOperations
		if g.opts.Parameters != Best && rows*len(g.columns.Y) < model.MixtureCells {
			operations, advice = averagingFactor*operations, message.New("", "{Options.Parameters=best} takes half as long, but gives bands that are too narrow on few rows")
		}
		all(model.Work{Shared: groups * operations}, advice)
	})
}
