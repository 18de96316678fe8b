package app

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/choose"
	"github.com/gpfit/gpfit/internal/data/choose/holdout"
	"github.com/gpfit/gpfit/table"
)

// TakeLogs puts log(c) in the place of each of some inputs c.
func (f *Fit) TakeLogs(inputs []string) error {
	for _, name := range inputs {
		if !slices.Contains(f.Columns.X, name) {
			return usagef("%q is not among {Columns.X}, so it has no log scale", message.Column(name))
		}
	}
	f.Columns.X = each(f.Columns.X, choose.Model{LogInputs: inputs}.InputName)
	return nil
}

// checkedOptions are those under which the query is checked. Exposures and trials need a likelihood before one is chosen.
func (f *Fit) checkedOptions(c gp.Columns) gp.Options {
	opts := f.Options
	if f.Auto && opts.Likelihood == nil && c.Trials != "" {
		opts.Likelihood = []string{"binomial"}
	} else if f.Auto && opts.Likelihood == nil && c.Exposure != "" {
		opts.Likelihood = []string{"poisson"}
	}
	return opts
}

// choose fills in what the request leaves open. opened is the query on standard input, if it has been opened.
func (f *Fit) choose(ctx context.Context, r *Run, obs *gp.Observations, opened *query) (err error) {
	f.Choosing.Bands = f.Bands
	rng := rand.New(rand.NewPCG(r.Seed, 0))
	if f.Query.At != "" {
		f.Choosing.At, err = f.sampleFile(ctx, r, *obs, opened, rng)
	} else if f.Query.Grid != "" {
		f.Choosing.At, err = f.sampleGrid(r, *obs, rng)
	}
	if err != nil {
		return err
	}
	if r.choice, err = gp.Choose(ctx, *obs, f.Options, f.Choosing); err == nil {
		*obs, f.Options = r.choice.Observations, r.choice.Options
	}
	return err
}

// sampleFile draws rows from all of a query file, or from the first rows of standard input.
func (f *Fit) sampleFile(ctx context.Context, r *Run, obs gp.Observations, q *query, rng *rand.Rand) (sample table.Table, err error) {
	seen := 0
	// Each chunk takes its share of the places in the sample.
	draw := func(c chunk) (err error) {
		n := c.table.Rows()
		seen += n
		count := min(seen, querySampleRows)
		added := c.table.Select(holdout.Drawn(n, count*n/max(seen, 1), rng))
		if sample == nil {
			sample = added
		} else {
			sample, err = sample.Select(holdout.Drawn(sample.Rows(), count-added.Rows(), rng)).Concat(added)
		}
		return err
	}
	if q != nil {
		first, err := q.peek(ctx, maxChunkRows)
		if err == nil {
			err = draw(first)
		} else if errors.Is(err, io.EOF) {
			err = nil
		}
		return sample, err
	}
	if q, err = r.openFile(ctx, f.Query, obs); err != nil {
		return nil, err
	}
	defer q.close()
	err = q.each(ctx, maxChunkRows, draw)
	return sample, err
}

// sampleGrid takes the grid as if all rows were of one group.
func (f *Fit) sampleGrid(r *Run, obs gp.Observations, rng *rand.Rand) (table.Table, error) {
	_, spec := splitKeyTerms(f.Query.Grid, obs.Columns.By)
	if obs.Columns.By = nil; spec == "" {
		return nil, nil
	}
	rows, err := r.generateRows(spec, obs, f.Options.TimeUnit)
	if err != nil {
		return nil, err
	}
	drawn := each(holdout.Drawn(rows.count, querySampleRows, rng), func(i int) table.Table { return rows.slice(i, i+1) })
	return drawn[0].Concat(drawn[1:]...)
}

// advise warns if a simple change to a default model is far better. The largest group speaks for all.
func (r *Run) advise(ctx context.Context, m model) error {
	p, _ := m.(posterior)
	if g, ok := m.(grouped); ok {
		var err error
		if p.Posterior, err = g.largest(); err != nil {
			return err
		}
	}
	warnings, err := p.BetterModel(ctx)
	r.warn(warnings...)
	return err
}
