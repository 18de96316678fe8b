package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

const defaultLevel = 0.95

// predictFlags are those of predict, which fit also takes.
type predictFlags struct {
	query   queryFlags
	results resultFlags
	bands   gp.BandOptions
}

func (p *predictFlags) register(cmd *cobra.Command) {
	p.results.register(cmd, "the bands")
	p.query.register(cmd)
	flags, o := cmd.Flags(), &p.bands
	bandFlags(flags, &o.Bands, &o.Level)
	flags.BoolVar(&o.Simultaneous, "simultaneous", false, "make the limits hold at all query rows at once, per output")
	derivativeFlag(flags, &o.Derivative)
	listFlag(flags, &o.Exceed, "exceed", "add the chance of being above `T[,T...]`: one threshold, or one per output", parseNumber)
	flags.BoolVar(&o.Components, "components", false, "add the mean and sd of the trend and of each summand of the kernel")
}

func derivativeFlag(flags *pflag.FlagSet, input *string) {
	flags.StringVar(input, "derivative", "", "answer for the slope along the input `X` in place of f")
}

func bandFlags(flags *pflag.FlagSet, bands *gp.Band, level *float64) {
	names := map[string]gp.Band{"latent": gp.Latent, "predictive": gp.Predictive, "propagated": gp.Propagated, "none": gp.NoBands}
	usage := "a `LIST` of latent, predictive and propagated; or none (default latent,predictive)"
	listFlag(flags, new([]gp.Band), "bands", usage, func(name string) (gp.Band, error) {
		*bands |= names[name]
		if names[name] == 0 || *bands > gp.NoBands {
			return 0, errors.New("it must be some of latent, predictive and propagated, or none alone")
		}
		return names[name], nil
	})
	*level = defaultLevel
	parsedFlag(flags, level, "level", fmt.Sprintf("the probability `P` that a band holds (default %v)", defaultLevel), func(text string) (float64, error) {
		p, err := parseNumber(text)
		if err != nil || p <= 0 || p >= 1 {
			return 0, errors.New("it must lie between 0 and 1, as 0.95 does")
		}
		return p, nil
	})
}

func newPredictCommand(a *app) *cobra.Command {
	var flags predictFlags
	cmd := &cobra.Command{
		Use:   "predict MODEL",
		Short: "Compute bands from a saved model",
		Long: `Compute bands from a saved model, at the rows of a file or on a grid.
With neither --out nor --plot, they go to standard output as CSV.`,
		Example: `  gpfit predict co2.gpfit --grid date=end..end+2y/1mo
  gpfit predict co2.gpfit --derivative date --plot growth.png
  gpfit predict soil.gpfit --at sites.parquet --exceed 100 --out risk.parquet`,
	}
	flags.register(cmd)
	flags.query.registerIntervals(cmd)
	a.byFlag(cmd)
	return a.command(cmd, []string{"MODEL"}, func(ctx context.Context, args []string) error {
		return a.runPredict(ctx, args[0], flags)
	})
}

func (a *app) runPredict(ctx context.Context, path string, flags predictFlags) error {
	flags.bands.Intervals = flags.query.intervals
	out, err := a.nameFiles(path, &flags.query, flags.results)
	if err != nil {
		return err
	}
	m, err := a.loadModel(ctx, path)
	if err != nil {
		return err
	}
	if _, ok := m.(process); !ok && flags.bands.Intervals != nil {
		return usagef("--interval needs a model that gpfit fit has made")
	}
	q, err := a.openQuery(ctx, flags.query, m)
	if err != nil {
		return err
	}
	defer q.close()
	rows, err := a.predict(ctx, m, q, flags.bands, out)
	if err != nil {
		return err
	}
	return a.printCounts(counts{Rows: rows})
}

// nameFiles names the inputs of predict or sample, and creates the outputs.
func (a *app) nameFiles(modelPath string, q *queryFlags, out resultFlags) (results, error) {
	a.files.protect("MODEL", modelPath)
	if err := q.name(a.files); err != nil {
		return results{}, err
	}
	return a.createResultsOrPrint(out)
}

// predict answers the whole query, writing each chunk while the next is computed, and counts its rows.
func (a *app) predict(ctx context.Context, m model, q query, opts gp.BandOptions, out results) (rows int, err error) {
	opts.Seed = a.seed
	p, err := m.predictor(opts, out.picture != nil)
	if err != nil {
		return 0, err
	}
	if err := describe(out.table, m, p.level()); err != nil {
		return 0, err
	}
	type answer struct {
		chunk
		results table.Table
	}
	answers := make(chan answer)
	writer, ctx := errgroup.WithContext(ctx)
	writer.Go(func() error {
		for next := range answers {
			if err := next.writeTo(out.table, next.results); err != nil {
				return err
			}
		}
		return nil
	})
	a.console.progress("predicting", 0)
	warned := map[string]bool{}
	err = eachChunk(ctx, q, p.chunkRows(), func(c chunk) error {
		results, warnings, err := p.predict(ctx, c.table)
		if err != nil {
			return c.locate(err)
		}
		a.warnOfFailures(m, c.table, nil)
		a.warnOfNewKinds(warnings, warned)
		rows += c.table.Rows()
		a.console.progress("predicting", share(rows, q.rows()))
		select {
		case answers <- answer{c, results}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	close(answers)
	if failed := writer.Wait(); failed != nil {
		err = failed // which is why the prediction stopped, if it did
	}
	if err != nil {
		return rows, err
	}
	return rows, a.finish(out, p.figure)
}

// warnOfNewKinds passes on a chunk's warnings, less those of a kind that an earlier chunk gave.
func (a *app) warnOfNewKinds(warnings []gp.Warning, warned map[string]bool) {
	for _, w := range warnings {
		if !warned[w.Code] {
			a.console.warn(w)
		}
	}
	for _, w := range warnings {
		warned[w.Code] = true
	}
}

// share is the fraction done. Where the total is not known it creeps towards one.
func share(done, total int) float64 {
	if total == 0 {
		total = done + 1<<20
	}
	return float64(done) / float64(total)
}
