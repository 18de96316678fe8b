package gp

import (
	"context"

	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// Functions are draws of f given the data, which can be evaluated anywhere and at any time. They are immutable and
// safe for concurrent use.
type Functions struct {
	model *Posterior
	drawn *model.Functions
	opts  SampleOptions
}

// Functions returns the draws that Sample gives under SampleOptions.Functions. Each is fixed by the model, the seed and
// its own number, so a second call with a Derivative gives the slopes of the same functions. Making them takes one pass
// over the model's rows. A fit that is monotone, or has a registered kernel, has none.
func (p *Posterior) Functions(ctx context.Context, opts SampleOptions) (_ *Functions, err error) {
	defer typeUsage(&err)
	opts.Functions = true
	if err := opts.validate(0, 0, p.opts.MaxMemory); err != nil {
		return nil, err
	}
	drawn, err := p.fitted.Functions(ctx, opts.Draws, opts.Seed)
	if err != nil {
		return nil, err
	}
	return &Functions{p, drawn, opts}, nil
}

// At returns each function at the rows of a query. A value does not depend, beyond rounding, on the other rows.
func (f *Functions) At(ctx context.Context, at table.Table) (*Draws, error) {
	return f.model.sample(at, f.opts, func(rows model.Rows, use drawUser) ([]notice.Notice, error) {
		return f.drawn.Each(ctx, rows, use)
	})
}
