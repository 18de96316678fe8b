package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/export/plot"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

type sampleFlags struct {
	query   queryFlags
	results resultFlags
	options gp.SampleOptions
}

func newSampleCommand(a *app) *cobra.Command {
	var flags sampleFlags
	cmd := &cobra.Command{
		Use:   "sample MODEL --draws N",
		Short: "Draw whole functions that agree with the data",
		Long: `Draw whole functions that agree with the data, jointly at all rows of the query.
With neither --out nor --plot, they go to standard output as CSV.`,
		Example: `  gpfit sample co2.gpfit --grid date=end..end+2y/7d --draws 20 --plot futures.png
  gpfit sample soil.gpfit --at sites.csv --draws 1000 --seed 7 --out draws.parquet`,
	}
	parsedFlag(cmd.Flags(), &flags.options.Draws, "draws", "the number `N` of draws", parseDraws)
	require(cmd, "draws")
	cmd.Flags().BoolVar(&flags.options.Noise, "noise", false, "add measurement noise to each draw")
	derivativeFlag(cmd.Flags(), &flags.options.Derivative)
	flags.results.register(cmd, "the draws")
	flags.query.register(cmd)
	flags.query.registerIntervals(cmd)
	a.byFlag(cmd)
	return a.command(cmd, []string{"MODEL"}, func(ctx context.Context, args []string) error {
		return a.runSample(ctx, args[0], flags)
	})
}

func parseDraws(text string) (int, error) {
	n, err := parseCount(text)
	if err == nil && n > gp.MaxDraws {
		err = fmt.Errorf("one run makes at most %d draws; use several, each with its own --seed", gp.MaxDraws)
	}
	return n, err
}

func (a *app) runSample(ctx context.Context, path string, flags sampleFlags) error {
	flags.options.Intervals = flags.query.intervals
	out, err := a.nameFiles(path, &flags.query, flags.results)
	if err != nil {
		return err
	}
	p, err := a.loadProcess(ctx, path)
	if err != nil {
		return err
	}
	q, err := a.openQuery(ctx, flags.query, p)
	if err != nil {
		return err
	}
	at, err := whole(ctx, q)
	if err != nil {
		return err
	}
	if out.picture != nil {
		if _, err := plot.Draws(p.Observations(), at.table, nil, flags.options); err != nil {
			return usagef("--plot: %w", err)
		}
	}
	a.console.progress("sampling", 0)
	flags.options.Seed = a.seed
	sampled, err := p.Sample(ctx, at.table, flags.options)
	if err != nil {
		return at.locate(err)
	}
	a.warnOfFailures(p, at.table, nil)
	a.console.warn(sampled.Warnings...)
	draws := sampled.Tables
	if err := a.writeDraws(out.table, p, at, draws); err != nil {
		return err
	}
	err = a.finish(out, func() (*plot.Figure, error) { return plot.Draws(p.Observations(), at.table, draws, flags.options) })
	if err != nil {
		return err
	}
	return a.printCounts(counts{Rows: at.table.Rows(), Draws: len(draws)})
}

func (a *app) writeDraws(out *tableOutput, m model, at chunk, draws []table.Table) error {
	if err := describe(out, m, 0); err != nil {
		return err
	}
	for i, draw := range draws {
		a.console.progress("writing", share(i, len(draws)))
		number := table.Column{Name: "draw", Ints: slices.Repeat([]int64{int64(i + 1)}, at.table.Rows())}
		if err := at.writeTo(out, append(table.Table{number}, draw...)); err != nil {
			return err
		}
	}
	return nil
}
