package gp

import (
	"context"

	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/notice"
)

// A group and each of its cells take so much besides what its model foretells.
const groupOperations, cellOperations = 1.5e6, 1e4

// standingFor returns the context of a group that foretells the work of this many like it, or of none.
func (g *Groups) standingFor(ctx context.Context, groups float64, rows int) context.Context {
	all := model.ForecastOf(ctx)
	if all == nil || groups == 0 {
		return model.WithForecast(ctx, nil)
	}
	return model.WithForecast(ctx, func(left model.Work, advice notice.Notice) {
		each := left.Serial + left.Shared + groupOperations + cellOperations*float64(rows*len(g.columns.Y))
		all(model.Work{Shared: groups * each}, advice)
	})
}
