package gp

import (
	"context"

	"github.com/gpfit/gpfit/internal/data/inside"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
)

func init() {
	inside.Parts = func(posterior any) (*schema.Schema, *model.Fitted) {
		p := posterior.(*Posterior)
		return p.schema, p.fitted
	}
	inside.With = func(posterior any, f *model.Fitted) any {
		p := posterior.(*Posterior)
		return &Posterior{opts: p.opts, set: p.set, screening: p.screening, schema: p.schema, fitted: f}
	}
	inside.Refit = func(ctx context.Context, posterior any, found *model.Learned, solver string) (any, error) {
		p := posterior.(*Posterior)
		opts := p.opts
		opts.Solver = Solver(solver)
		return refit(ctx, p.set, opts, p.schema.Anchors, found, nil)
	}
}
