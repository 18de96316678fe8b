package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
)

// checkRows is the size of the chunks in which a query is checked before a fit.
const checkRows = 1 << 18

type fitFlags struct {
	modelFlags
	predictFlags
	model string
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
  gpfit fit soil.csv --x x,y --y zinc --log --exceed 100 --plot map.png`,
	}
	flags.registerColumns(cmd)
	flags.registerModel(cmd)
	fileFlag(cmd, &flags.model, "model", "save the model to `FILE`")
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
	saved, err := a.files.create("--model", flags.model)
	if err != nil {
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
	fitted, err := gp.Fit(ctx, data.Observations, flags.options)
	if err != nil {
		return data.Locate(err)
	}
	m := posterior{fitted}
	summary, warnings := m.summary()
	a.console.warn(warnings...)
	// The model is saved first, so that no fault in the query can lose it.
	if err := saved.save(m.write); err != nil {
		return err
	}
	if flags.results.given() {
		if err := a.predictAfterFit(ctx, m, opened, flags.predictFlags, out); err != nil {
			return err
		}
	}
	return a.printFit(summary)
}

func (a *app) readObservations(ctx context.Context, src ingest.Source, flags *fitFlags) (*ingest.Data, error) {
	columns, opts := flags.columns, a.readOptions(flags.query.readFlags, nil)
	opts.KeepOthers = flags.model != "" && columns.Keep == nil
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

// checkQuery finds the faults of a query before the fit starts. Standard input can be read only
// once, so only its first rows are checked, and it is returned for the prediction to go on with.
func (a *app) checkQuery(ctx context.Context, data *ingest.Data, flags *fitFlags) (query, error) {
	if !flags.results.given() {
		if flags.query.at != "" || flags.query.grid != "" {
			a.console.warn(gp.Warning{Code: "unused-query", Text: "no bands were computed, since neither --out nor --plot is given"})
		}
		return nil, nil
	}
	q, err := a.openQuery(ctx, flags.query, data.Observations, flags.options.TimeUnit)
	if err != nil {
		return nil, err
	}
	check := func(c chunk) error {
		return c.locate(gp.CheckQuery(data.Observations, flags.options, c.table, flags.bands))
	}
	if flags.query.at != "" && flags.query.at != stdio {
		a.console.progress("checking the query", 0)
		defer q.close()
		return nil, eachChunk(ctx, q, checkRows, check)
	}
	limit := checkRows
	if flags.bands.Simultaneous {
		limit = 0
	}
	first, err := q.next(ctx, limit)
	switch {
	case err != nil:
		return nil, err
	case flags.query.at == stdio:
		return &resumedQuery{q, &first}, check(first)
	case flags.query.grid == "":
		// The default rows come from the data, which the fit itself checks, and may skip.
		first.table = first.table.Slice(0, 0)
	}
	return nil, check(first)
}

// resumedQuery is a query whose first chunk has been read already.
type resumedQuery struct {
	query
	first *chunk
}

func (q *resumedQuery) next(ctx context.Context, limit int) (chunk, error) {
	if first := q.first; first != nil {
		q.first = nil
		return *first, nil
	}
	return q.query.next(ctx, limit)
}

// predictAfterFit does what predict would do with the saved model. q is nil unless it is open already.
func (a *app) predictAfterFit(ctx context.Context, m model, q query, flags predictFlags, out results) (err error) {
	if q == nil {
		if q, err = a.openQuery(ctx, flags.query, m.Observations(), m.timeUnit()); err != nil {
			return err
		}
	}
	defer q.close()
	_, err = a.predict(ctx, m, q, flags.bands, out)
	return err
}
