package gp

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/inside"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/notice"
)

// Posterior is a fitted model. It is immutable and safe for concurrent use.
type Posterior struct {
	opts Options
	// set has only the rows in use, and screening says which of the caller's those were.
	set       schema.Dataset
	screening schema.Screening
	schema    *schema.Schema
	fitted    *model.Fitted
	// update and its warnings are those of the call that made the model, and are not saved.
	update         UpdateCounts
	updateWarnings []notice.Notice
	// spare is true while the capacity beyond this model's columns is free for one Update to use.
	spare atomic.Bool
}

// Fit learns the free parameters and conditions on the observations. The posterior may share the
// table's columns, so do not change them afterwards.
//
// A bad cell is a *table.CellError whose row counts in obs.Table. Wrong usage is an *OptionError.
// [notice.Of] gives any error as data.
func Fit(ctx context.Context, obs Observations, opts Options) (_ *Posterior, err error) {
	defer typeUsage(&err)
	if len(obs.Columns.By) > 0 {
		return nil, message.Errorf(message.BadOption, "the observations name groups; use FitGroups")
	}
	set := obs.dataset()
	if set.Loan = schema.Copied; inside.IsOnce(ctx) {
		set.Loan = schema.Clipped
	}
	p, err := fitAnew(forewarning(ctx, &opts), set, opts)
	if err == nil {
		p.spare.Store(true)
	}
	return p, err
}

func fitAnew(ctx context.Context, set schema.Dataset, opts Options) (*Posterior, error) {
	set, opts, err := settle(set, opts)
	if err != nil {
		return nil, err
	}
	return fit(ctx, set, opts, nil)
}

// settle checks what a caller gave, and fills in the defaults.
func settle(set schema.Dataset, opts Options) (schema.Dataset, Options, error) {
	set, err := tabulate(set, opts)
	if err == nil {
		opts, err = opts.settled(set.Roles)
	}
	return set, opts, err
}

// tabulate is the rows' part of settle.
func tabulate(set schema.Dataset, opts Options) (schema.Dataset, error) {
	set, err := set.Resolved()
	if err == nil {
		set, err = set.Tabulated(opts.MaxMemory)
	}
	if err == nil {
		set.Table = schema.AsLabels(set.Table, opts.labelInputs(set))
	}
	return set, err
}

// fit also starts from an earlier fit's values, if there is one.
func fit(ctx context.Context, set schema.Dataset, opts Options, earlier *model.Learned) (*Posterior, error) {
	opts.firstRule = solver.Rule{}
	training, err := schema.Screen(set, opts.reading())
	if err != nil {
		return nil, err
	}
	return newPosterior(training, opts, func(spec model.Spec) (*model.Fitted, error) { return model.Fit(ctx, spec, training.Rows, earlier) })
}

// refit conditions on rows that are all usable, with the parameters kept. saved may be nil.
func refit(ctx context.Context, set schema.Dataset, opts Options, anchors schema.Anchors, found *model.Learned, saved *inference.Solution) (*Posterior, error) {
	training, err := schema.Reread(set, opts.reading(), anchors)
	if err != nil {
		return nil, err
	}
	return newPosterior(training, opts, func(spec model.Spec) (*model.Fitted, error) {
		return model.Condition(ctx, spec, training.Rows, found, saved)
	})
}

func newPosterior(t schema.Training, opts Options, solve func(model.Spec) (*model.Fitted, error)) (_ *Posterior, err error) {
	spec := opts.spec(t.Schema)
	if spec.Terms, err = t.Schema.Terms(opts.trend(), t.Rows.Places); err != nil {
		return nil, err
	}
	p := &Posterior{opts: opts, set: t.Set, screening: t.Screening, schema: t.Schema}
	if p.fitted, err = solve(spec); err != nil {
		return nil, err
	}
	p.set.Weight, p.set.Standins, p.opts.Progress = p.fitted.Weights(), p.fitted.Standins(), nil
	p.set.Classes = t.Schema.Classes
	return p, nil
}

// Observations returns the rows that were used. Do not change their columns.
func (p *Posterior) Observations() Observations {
	return Observations{p.set.Table.Slice(0, p.set.Table.Rows()), columnsOf(p.set.Roles), slices.Clip(p.set.Operators), slices.Clip(p.set.Vectors)}
}

// Options returns the options of the fit, with defaults filled in.
func (p *Posterior) Options() Options {
	opts, _ := p.opts.settled(p.set.Roles) // a copy; they were valid before
	return opts
}
