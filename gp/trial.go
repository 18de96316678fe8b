package gp

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/model/score"
	"github.com/gpfit/gpfit/table"
)

// trial is predictions of rows whose outputs are known.
type trial struct {
	method string
	rows   table.Table
	// held has the rows' places among the model's, if they are only some of those.
	held    []int
	bands   Bands
	outputs []score.Held
}

// fill is as for Bands.
func (t *trial) fill(from *trial, put func(dst *[]float64, src []float64)) {
	if t.bands.fill(&from.bands, put); t.outputs == nil {
		t.outputs = make([]score.Held, len(from.outputs))
	}
	for o, src := range from.outputs {
		put(&t.outputs[o].Y, src.Y)
		put(&t.outputs[o].F, src.F)
		put(&t.outputs[o].SD, src.SD)
		if src.Deviate != nil {
			put(&t.outputs[o].Deviate, src.Deviate)
		}
	}
}

func (p *Posterior) trial(ctx context.Context, opts CheckOptions) (*trial, error) {
	bands, err := opts.bandOptions(len(p.schema.Y))
	switch err = cmp.Or(err, opts.requireFolds(p.set.Table.Rows())); {
	case err != nil:
		return nil, err
	case opts.HeldOut != nil:
		return p.tryRows(ctx, p.schema, schema.Dataset{Table: opts.HeldOut}, bands)
	case opts.Last != Span{}:
		return p.tryLast(ctx, opts.Last, bands)
	case opts.Folds != nil:
		return p.tryFolds(ctx, *opts.Folds, bands)
	}
	law, err := p.fitted.LeaveOneOut(ctx, bands.wanted())
	if err != nil {
		return nil, err
	}
	return p.trialOf(ctx, "leave-one-out", p.Observations().Table, p.schema.Outputs(p.set.Table), law, bands)
}

func (p *Posterior) trialOf(ctx context.Context, method string, rows table.Table, y []float64, law *model.Law, opts BandOptions) (*trial, error) {
	bands, err := p.bandsOf(ctx, law, opts)
	if err != nil {
		return nil, err
	}
	return &trial{method: method, rows: rows, bands: *bands, outputs: law.Against(y)}, nil
}

// tryRows predicts other rows. Those that cannot be used get NaN.
func (p *Posterior) tryRows(ctx context.Context, s *schema.Schema, set schema.Dataset, opts BandOptions) (*trial, error) {
	q, err := s.ReadHeldOut(set)
	if err != nil {
		return nil, err
	}
	law, err := p.fitted.Predict(ctx, q.Rows, opts.wanted())
	if err != nil {
		return nil, err
	}
	law.Warnings = append(q.Warnings, law.Warnings...)
	usable, err := p.trialOf(ctx, "", nil, q.Y, law, opts)
	if err != nil {
		return nil, err
	}
	all := &trial{method: "held-out rows"}
	all.rows, _ = s.Expressions.Derive(set.Table, s.Used()...) // they have just been read
	all.fill(usable, scatter(q.Kept, set.Table.Rows()))
	return all, nil
}

// tryWithout predicts the given rows from the rest.
func (p *Posterior) tryWithout(ctx context.Context, held func(row int) bool, opts BandOptions) (*trial, error) {
	n := p.set.Table.Rows()
	rest, rows := arrays.Where(n, func(i int) bool { return !held(i) }), arrays.Where(n, held)
	if len(rest) == 0 {
		return nil, message.Errorf(message.BadData, "that holds out every row, and leaves none to predict from")
	}
	without, err := refit(ctx, p.set.Selected(rest), p.opts, p.schema.Anchors, p.fitted.Learned, nil)
	if err != nil {
		return nil, err
	}
	t, err := without.tryRows(ctx, without.schema.SkippingUnseen(), p.set.Selected(rows), opts)
	if err != nil {
		return nil, schema.InSourceRows(err, rows)
	}
	known := p.fitted.DroppedTerms()
	for _, w := range without.fitted.DroppedTerms() {
		if !slices.Contains(known, w) {
			t.bands.Warnings = withNew(t.bands.Warnings, warningsOf(message.New(w.Code, "with some rows held out, the check %s", w)))
		}
	}
	t.held = rows
	return t, nil
}

func (p *Posterior) tryLast(ctx context.Context, last Span, opts BandOptions) (*trial, error) {
	recent, err := p.schema.Window("CheckOptions.Last", schema.Span(last), p.set.Table)
	if err != nil {
		return nil, err
	}
	t, err := p.tryWithout(ctx, recent.Has, opts)
	if err == nil {
		t.method = "forecast of the last rows"
	}
	return t, err
}

func (p *Posterior) tryFolds(ctx context.Context, folds table.Column, opts BandOptions) (*trial, error) {
	a := schema.LabelAxis(folds)
	fold, _ := a.Coordinates(folds) // any value is a label
	all := &trial{method: fmt.Sprintf("%d folds of %s", len(a.Labels), folds.Name), rows: p.Observations().Table}
	for k, label := range a.Labels {
		t, err := p.tryWithout(ctx, func(i int) bool { return fold[i] == float64(k) }, opts)
		if err != nil {
			return nil, fmt.Errorf("fold %s: %w", label, err)
		}
		all.fill(t, scatter(t.held, len(fold)))
	}
	return all, nil
}
