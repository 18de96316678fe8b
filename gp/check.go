package gp

import (
	"cmp"
	"context"
	"time"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/table"
)

// CheckOptions say which rows are held out. The zero value leaves out each row in turn.
// Parameters are never learned again.
type CheckOptions struct {
	// HeldOut has new rows, with their outputs.
	HeldOut table.Table
	// Last holds out the rows within this distance of the first input's end.
	Last Span
	// Folds has a label for each of the model's rows, and each label is held out in turn.
	Folds *table.Column
	Level float64
	Bands Band
}

// Span is a distance along the first input: in its own units, or a Duration if it is a time.
type Span struct {
	Length   float64
	Duration time.Duration
}

// Report says how well held-out rows were predicted.
type Report struct {
	Method string
	// Rows are the rows that were predicted, and Bands has their predictions.
	Rows    table.Table
	Bands   *Bands
	Outputs []Scores
}

// Table returns the band columns and each output's z.
func (r *Report) Table() table.Table {
	t := r.Bands.Table()
	for _, o := range r.Outputs {
		t = append(t, table.Column{Name: o.Name + "_z", Floats: o.Z})
	}
	return withDistinctNames(t)
}

func (o CheckOptions) bandOptions(q int) (BandOptions, error) {
	ways := arith.Bit(o.HeldOut != nil) + arith.Bit(o.Last != Span{}) + arith.Bit(o.Folds != nil)
	bands, err := BandOptions{Bands: cmp.Or(o.Bands, Latent) | Predictive, Level: o.Level}.settled(q)
	return bands, cmp.Or(err, message.Require(ways <= 1, "give only one of {CheckOptions.HeldOut}, {CheckOptions.Last} and {CheckOptions.Folds}"))
}

func (o CheckOptions) requireFolds(rows int) error {
	if o.Folds == nil || o.Folds.Len() == rows {
		return nil
	}
	return message.Errorf(message.BadData, "column %q has %d folds for the model's %d rows", message.Column(o.Folds.Name), o.Folds.Len(), rows)
}

// Check predicts held-out rows and scores the predictions.
func (p *Posterior) Check(ctx context.Context, opts CheckOptions) (_ *Report, err error) {
	defer typeUsage(&err)
	t, err := p.trial(ctx, opts)
	if err != nil {
		return nil, err
	}
	return t.report(p.schema)
}
