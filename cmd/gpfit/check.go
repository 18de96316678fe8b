package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/export/plot"
	"github.com/gpfit/gpfit/gp"
)

type checkFlags struct {
	heldOut queryFlags
	folds   string
	results resultFlags
	options gp.CheckOptions
}

func newCheckCommand(a *app) *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check MODEL",
		Short: "Judge a model's bands on rows that it is not shown",
		Long: `Judge a model's bands on rows that it is not shown. By default each row is left out in turn.
The parameters are not learned again.`,
		Example: `  gpfit check co2.gpfit --plot check.png
  gpfit check co2.gpfit --holdout last:2y
  gpfit check soil.gpfit --folds block
  gpfit check soil.gpfit --at test.csv --json`,
	}
	fileFlag(cmd, &flags.heldOut.at, "at", "predict the new rows of `FILE`, which has their outputs too")
	parsedFlag(cmd.Flags(), &flags.options.Last, "holdout", "`last:D` forecasts the last stretch of the first input, as in last:2y", parseHoldout)
	cmd.Flags().StringVar(&flags.folds, "folds", "", "hold out the rows of each label of `COL` in turn")
	cmd.MarkFlagsMutuallyExclusive("at", "holdout", "folds")
	flags.results.register(cmd, "the held-out rows' predictions")
	bandFlags(cmd.Flags(), &flags.options.Bands, &flags.options.Level)
	flags.heldOut.readFlags.register(cmd)
	a.byFlag(cmd)
	return a.command(cmd, []string{"MODEL"}, func(ctx context.Context, args []string) error {
		return a.runCheck(ctx, args[0], flags)
	})
}

func parseHoldout(text string) (gp.Span, error) {
	distance, ok := strings.CutPrefix(text, "last:")
	if !ok {
		return gp.Span{}, errors.New("it must be last:D, as in last:2y or last:10")
	}
	return parseSpan(distance)
}

func (a *app) runCheck(ctx context.Context, path string, flags checkFlags) error {
	a.files.protect("MODEL", path)
	if err := flags.heldOut.name(a.files); err != nil {
		return err
	}
	out, err := a.createResults(flags.results)
	if err != nil {
		return err
	}
	p, err := a.loadProcess(ctx, path)
	if err != nil {
		return err
	}
	heldOut, err := a.holdOut(ctx, p, &flags)
	if err != nil {
		return err
	}
	a.console.progress("checking", 0)
	report, err := p.Check(ctx, flags.options)
	if err != nil {
		return heldOut.locate(err)
	}
	a.warnOfFailures(p, heldOut.table, nil)
	a.console.warn(report.Bands.Warnings...)
	if heldOut.file == nil || heldOut.table.Rows() != report.Rows.Rows() {
		heldOut = chunk{table: report.Rows}
	}
	if err := describe(out.table, p, flags.options.Level); err != nil {
		return err
	}
	if err := heldOut.writeTo(out.table, report.Table()); err != nil {
		return err
	}
	err = a.finish(out, func() (*plot.Figure, error) { return plot.Check(p.Observations(), report), nil })
	if err != nil {
		return err
	}
	return a.print(newCheckSummary(report, p.Observations().Columns, flags.options.Level))
}

// holdOut completes the options with the folds or the held-out rows, and returns the latter.
func (a *app) holdOut(ctx context.Context, p process, flags *checkFlags) (heldOut chunk, err error) {
	obs := p.Observations()
	if flags.folds != "" {
		folds, err := obs.Table.Column(flags.folds)
		if err != nil {
			return heldOut, fmt.Errorf("--folds: the model has %w; fit again with --keep-columns %s", err, flags.folds)
		}
		flags.options.Folds = &folds
	}
	if flags.heldOut.at == "" {
		return heldOut, nil
	}
	// These rows must bring their outputs, as any query must bring its covariates.
	obs.Columns.Covariates = slices.Concat(obs.Columns.Covariates, obs.Columns.Y)
	q, err := a.openFile(ctx, flags.heldOut, obs)
	if err != nil {
		return heldOut, err
	}
	heldOut, err = whole(ctx, q)
	flags.options.HeldOut = heldOut.table
	return heldOut, err
}
