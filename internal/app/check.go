package app

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/export/plot"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/expr"
)

// Check judges a saved model's bands on rows that it is not shown.
type Check struct {
	Model ModelFile
	// HeldOut.At names new rows, and Folds a column of the model's, or else blocks:K. They complete the options.
	HeldOut Query
	Folds   string
	Options gp.CheckOptions
	Results Results
}

func (c Check) do(ctx context.Context, r *Run) (Summary, error) {
	r.protect(c.Model, "")
	c.HeldOut.name(&r.files)
	r.createResults(c.Results)
	p, err := r.loadProcess(ctx, c.Model)
	if err != nil {
		return nil, err
	}
	heldOut, err := c.holdOut(ctx, r, p.Observations())
	if err != nil {
		return nil, err
	}
	r.Host.Progress("checking", 0)
	report, err := p.Check(ctx, c.Options)
	if err != nil {
		return nil, heldOut.locate(err)
	}
	r.warnOfFailures(p, heldOut.table, nil)
	r.warn(report.Bands.Warnings...)
	if heldOut.file == nil || heldOut.table.Rows() != report.Rows.Rows() {
		heldOut = chunk{table: report.Rows}
	}
	level := cmp.Or(c.Options.Level, DefaultLevel)
	if err := cmp.Or(r.table.describe(p, level), heldOut.writeTo(r.table, report.Table())); err != nil {
		return nil, err
	}
	err = r.finish(func() (*plot.Figure, error) { return plot.Check(p.Observations(), report), nil })
	return newCheckSummary(r.Host, report, p.Observations().Columns, level), err
}

// holdOut completes the options with the folds or the held-out rows, and returns the latter.
func (c *Check) holdOut(ctx context.Context, r *Run, obs gp.Observations) (heldOut chunk, err error) {
	if count, ok := strings.CutPrefix(c.Folds, "blocks:"); ok && !obs.Table.Has(c.Folds) {
		// Past the range of an int, the count is the largest, which the library refuses.
		if c.Options.Blocks, _ = strconv.Atoi(count); c.Options.Blocks < 2 {
			return heldOut, usagef("{CheckOptions.Blocks} takes a whole number of blocks from 2 up, as in blocks:10, and not %q", count)
		}
	} else if c.Folds != "" {
		zone := obs.Columns.TimeZone
		if r.zone != nil {
			zone = r.zone.String()
		}
		folds, err := expr.Set(obs.Columns.Expressions).Column(obs.Table, c.Folds, zone)
		if err != nil {
			return heldOut, message.Errorf("column-not-kept", "{Check.Folds}: the model has %w; fit again with {Columns.Keep} %s", err, message.Column(c.Folds))
		}
		c.Options.Folds = &folds
	}
	if c.HeldOut.At == "" {
		return heldOut, nil
	}
	// These rows must bring their outputs, as any query must bring its covariates.
	obs.Columns.Covariates = slices.Concat(obs.Columns.Covariates, obs.Columns.Y)
	q, err := r.openFile(ctx, c.HeldOut, obs)
	if err != nil {
		return heldOut, err
	}
	heldOut, err = q.whole(ctx)
	c.Options.HeldOut = heldOut.table
	return heldOut, err
}
