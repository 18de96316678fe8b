package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
)

type fitFlags struct {
	modelFlags
	predictFlags
	save saveFlags
}

func newFitCommand(a *app) *cobra.Command {
	var flags fitFlags
	cmd := &cobra.Command{
		Use:   "fit DATA --x COLS --y COLS",
		Short: "Learn a model from a table, and save it, or write or draw its bands",
		Long: `Learn a model from a table, and save it, or write or draw its bands.

DATA is a Parquet, Arrow or CSV file, a folder or a glob of them, or - for an Arrow stream.
COLS is a list of column names with commas between them.`,
		Example: `  gpfit fit co2.csv --x date --y co2 --plot co2.png
  gpfit fit station.parquet --x date --y east,north --y-sd sig_e,sig_n --y-corr corr_en \
    --mean linear --season 1y --kernel matern12 --model station.gpfit --out bands.parquet
  gpfit fit soil.csv --x x,y --y zinc --log --exceed 100 --plot map.png
  gpfit fit 'readings/*.parquet' --x time --y level --by sensor --model all.gpfit --groups sensors.csv`,
	}
	flags.registerColumns(cmd)
	flags.registerModel(cmd)
	flags.save.register(cmd)
	columnsFlag(cmd.Flags(), &flags.columns.Keep, "keep-columns",
		"store `COLS` with the model for check --folds, or none (default: a small table's labels, integers and dates)")
	flags.register(cmd)
	return a.command(cmd, []string{"DATA"}, func(ctx context.Context, args []string) error {
		return a.runFit(ctx, args[0], &flags)
	})
}

func (a *app) runFit(ctx context.Context, path string, flags *fitFlags) error {
	if err := flags.parseKernel(); err != nil {
		return err
	}
	src, err := a.files.source("DATA", path)
	if err != nil {
		return err
	}
	if err := flags.query.name(a.files); err != nil {
		return err
	}
	saved, err := a.createModelFiles(flags.save)
	if err != nil {
		return err
	}
	if err := checkGroupsFlag(flags.columns, saved.groups); err != nil {
		return err
	}
	out, err := a.createResults(flags.results)
	if err != nil {
		return err
	}
	data, err := a.readObservations(ctx, src, flags)
	if err != nil {
		return err
	}
	opened, err := a.checkQuery(ctx, data, flags)
	if err != nil {
		return err
	}

	flags.options.Seed, flags.options.Resources = a.seed, a.resources()
	m, err := fit(ctx, data.Observations, flags.options)
	if err != nil {
		return data.Locate(err)
	}
	// The model is saved first, so that no fault in the query can lose it.
	summary, err := a.saveModel(m, data, saved)
	if err != nil {
		return err
	}
	if flags.results.given() {
		if err := a.predictAfterFit(ctx, m, opened, flags.predictFlags, out); err != nil {
			return err
		}
	}
	return a.printFit(summary)
}

func fit(ctx context.Context, obs gp.Observations, opts gp.Options) (process, error) {
	if len(obs.Columns.By) > 0 {
		return newFleet(gp.FitGroups(ctx, obs, opts))
	}
	p, err := gp.Fit(ctx, obs, opts)
	return posterior{p}, err
}

func (a *app) readObservations(ctx context.Context, src ingest.Source, flags *fitFlags) (*ingest.Data, error) {
	columns, opts := flags.columns, a.readOptions(flags.query.readFlags, nil)
	opts.KeepOthers = flags.save.model != "" && columns.Keep == nil
	if slices.Equal(columns.Keep, []string{"none"}) {
		columns.Keep = nil
	}
	data, err := a.read(ctx, src, columns, opts)
	if err != nil {
		return nil, err
	}
	return data, flags.resolveSteps(gridColumns(data.Observations, data.Columns.X))
}

func (a *app) read(ctx context.Context, src ingest.Source, columns gp.Columns, opts ingest.Options) (*ingest.Data, error) {
	a.console.progress("reading", 0)
	data, err := ingest.Read(ctx, src, columns, opts)
	if err == nil {
		a.console.warn(data.Warnings...)
	}
	return data, err
}

// predictAfterFit does what predict would do with the saved model. q is nil unless it is open already.
func (a *app) predictAfterFit(ctx context.Context, m model, q query, flags predictFlags, out results) (err error) {
	if q == nil {
		if q, err = a.openQuery(ctx, flags.query, m); err != nil {
			return err
		}
	}
	defer q.close()
	_, err = a.predict(ctx, m, q, flags.bands, out)
	return err
}
