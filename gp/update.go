package gp

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/table"
)

// OnDuplicate says what becomes of a new row whose inputs the model already has.
// The empty value means RefuseDuplicate.
type OnDuplicate string

// The ways to treat a duplicate.
const (
	RefuseDuplicate  OnDuplicate = "error"
	ReplaceDuplicate OnDuplicate = "replace" // the new row takes the old one's place
	SkipDuplicate    OnDuplicate = "skip"    // the old row stays, alone
	KeepDuplicate    OnDuplicate = "keep"    // both stay, as repeated measurements
)

// UpdateOptions say how Update takes new rows.
type UpdateOptions struct {
	// Relearn learns the parameters again, starting from the present ones.
	Relearn bool
	// Keep, if not zero, drops rows further than this from the first input's end.
	Keep        Span
	OnDuplicate OnDuplicate
	SkipBadRows bool
	Resources
}

// Update returns the model with more rows; the receiver stays valid. obs.Columns is ignored, since
// the model's own names apply. With the parameters kept, one more row costs O(n²) in the dense
// solver, and O(1) at the end of a series in the state-space solver.
func (p *Posterior) Update(ctx context.Context, obs Observations, opts UpdateOptions) (_ *Posterior, err error) {
	defer typeUsage(&err)
	if err := cmp.Or(opts.validate(), message.Require((obs.Operators == nil) == (p.set.Operators == nil),
		"give the new rows with operators if, and only if, the model's rows had them")); err != nil {
		return nil, err
	}
	settings, set := opts.over(p.opts), obs.dataset()
	set.Roles = p.set.Roles
	if set, err = set.WithKeptColumns().Tabulated(settings.MaxMemory); err != nil {
		return nil, err
	}
	reading := p.schema.Options
	reading.SkipBadRows = settings.SkipBadRows
	added, err := schema.Screen(set, reading)
	if err != nil {
		return nil, err
	}
	updated, err := p.update(ctx, added.Set, opts, settings)
	if err != nil {
		return nil, schema.InSourceRows(err, added.Screening.Kept)
	}
	updated.screening, updated.screening.Kept = added.Screening, nil
	return updated, nil
}

func (o UpdateOptions) validate() error {
	return oneOf("UpdateOptions.OnDuplicate", cmp.Or(o.OnDuplicate, RefuseDuplicate), RefuseDuplicate, ReplaceDuplicate, KeepDuplicate, SkipDuplicate)
}

// over returns a model's options as they stand during the update.
func (o UpdateOptions) over(settings Options) Options {
	settings.Resources, settings.SkipBadRows = o.Resources, settings.SkipBadRows || o.SkipBadRows
	return settings
}

func (p *Posterior) update(ctx context.Context, added schema.Dataset, opts UpdateOptions, settings Options) (*Posterior, error) {
	old, added, err := p.withoutDuplicates(added, opts.OnDuplicate)
	if err != nil {
		return nil, err
	}
	found := p.fitted.Learned
	if !opts.Relearn {
		if found, added.Weight, err = p.admit(ctx, added); err != nil {
			return nil, err
		}
		if opts.Keep == (Span{}) && old.Table.Rows() == p.set.Table.Rows() && found == p.fitted.Learned {
			if extended, err := p.extend(ctx, added, settings); extended != nil || err != nil {
				return extended, err
			}
		}
	}
	all, err := old.Concat(added, settings.MaxMemory)
	if err != nil {
		return nil, err
	}
	if opts.Relearn {
		all.Weight = nil
	}
	if opts.Keep != (Span{}) {
		recent, err := p.schema.Within("UpdateOptions.Keep", schema.Span(opts.Keep), all.Table)
		if err != nil {
			return nil, err
		}
		all = all.Selected(arrays.Where(all.Table.Rows(), recent))
	}
	if opts.Relearn {
		return fit(ctx, all, settings, found)
	}
	return refit(ctx, all, settings, p.schema.Anchors, found, nil)
}

// withoutDuplicates returns the old and the new rows that stay.
func (p *Posterior) withoutDuplicates(added schema.Dataset, policy OnDuplicate) (old, kept schema.Dataset, err error) {
	if policy == KeepDuplicate {
		return p.set, added, nil
	}
	rows, _, err := p.schema.SkippingUnseen().Read(added)
	if err != nil {
		return p.set, added, err
	}
	inOld, inNew, err := p.fitted.Duplicates(rows.Places)
	first := slices.Index(inNew, true)
	switch {
	case first < 0:
		return p.set, added, err
	case policy == ReplaceDuplicate:
		return p.set.Selected(arrays.Where(len(inOld), func(i int) bool { return !inOld[i] })), added, nil
	case policy == SkipDuplicate:
		return p.set, added.Selected(arrays.Where(len(inNew), func(i int) bool { return !inNew[i] })), nil
	}
	return p.set, added, schema.CellErrorf("duplicate-row", p.schema.SiteNames()[0], first,
		"the model already has a row with these inputs; {UpdateOptions.OnDuplicate=replace} takes the new row, skip the old one, and keep both")
}

// admit returns what was learned, with a σ² for each new row, and the rows' weights if the model has any.
// It refuses a label or a direction whose σ² was never learned.
func (p *Posterior) admit(ctx context.Context, added schema.Dataset) (found *model.Learned, weights []float64, err error) {
	const relearn = "%w; {UpdateOptions.Relearn} learns its noise"
	if cell, ok := errors.AsType[*table.CellError](p.schema.RequireNoiseLabels(added.Table)); ok {
		return nil, nil, schema.CellErrorf("", cell.Column, cell.Row, relearn, cell.Err)
	}
	s := p.schema.SkippingUnseen()
	rows, _, err := s.Read(added)
	if err != nil {
		return nil, nil, err
	}
	if found, err = p.fitted.Admit(rows); err != nil {
		return nil, nil, message.Errorf("", relearn, err)
	}
	if p.set.Weight == nil {
		return found, nil, nil
	}
	q, _ := s.ReadHeldOut(added) // it has just been read
	judged, err := p.fitted.Weigh(ctx, q.Rows)
	// A row with a new label has no prediction to judge it by, and keeps its whole weight.
	weights = slices.Repeat([]float64{1}, added.Table.Rows())
	scatter(q.Kept, len(weights))(&weights, judged)
	return found, weights, err
}

// extend returns the model with rows appended, or nil if it must be conditioned anew.
func (p *Posterior) extend(ctx context.Context, added schema.Dataset, settings Options) (*Posterior, error) {
	rows, _, err := p.schema.Read(added)
	if schema.IsUnseenLabel(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s := *p.schema
	s.SkipBadRows, settings.Progress = settings.SkipBadRows, nil
	next, inPlace := &Posterior{opts: settings, schema: &s}, p.spare.Swap(false)
	if next.fitted, err = p.fitted.Extend(ctx, rows, settings.MaxMemory, inPlace); next.fitted == nil {
		return nil, err
	}
	if next.set, err = p.set.Appended(added, inPlace); err != nil {
		return nil, err
	}
	next.spare.Store(true)
	return next, nil
}
