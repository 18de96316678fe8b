package app

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

// Predict answers a query from a saved model. With no result named, it prints CSV.
type Predict struct {
	Model ModelFile
	Prediction
}

// Prediction says where to predict, what, and to which files. Fit and Learn take it too.
type Prediction struct {
	Query   Query
	Bands   gp.BandOptions
	Results Results
}

func (p Predict) do(ctx context.Context, r *Run) (Summary, error) {
	r.files.protect(p.Model, "")
	p.Query.name(&r.files)
	out := r.files.createResultsOrPrint(p.Results)
	m, err := r.load(ctx, p.Model)
	if err != nil {
		return nil, err
	}
	if _, ok := m.(process); !ok && p.Query.Intervals != nil {
		return nil, usagef("{Query.Intervals} needs a model that gpfit fit has made")
	}
	rows, err := r.predict(ctx, m, nil, p.Prediction, out)
	return counts{Rows: rows}, err
}

// predict answers the whole query, writing each chunk while the next is computed, and counts its rows.
// q is nil unless it is open already.
func (r *Run) predict(ctx context.Context, m model, q *query, asked Prediction, out resultFiles) (rows int, err error) {
	if q == nil {
		if q, err = r.openQuery(ctx, asked.Query, m); err != nil {
			return 0, err
		}
	}
	defer q.close()
	asked.Bands.Seed, asked.Bands.Intervals = r.Seed, asked.Query.Intervals
	p, err := m.predictor(asked.Bands, out.picture != nil)
	if err = cmp.Or(err, out.table.describe(m, p.level)); err != nil {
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
	r.Host.Progress("predicting", 0)
	warned := map[string]bool{}
	err = q.each(ctx, p.chunkRows, func(c chunk) error {
		results, warnings, err := p.predict(ctx, c.table)
		if err != nil {
			return c.locate(err)
		}
		r.warnOfFailures(m, c.table, nil)
		// A kind of warning that an earlier chunk gave is not repeated.
		r.warn(slices.DeleteFunc(slices.Clone(warnings), func(w gp.Warning) bool { return warned[w.Code] })...)
		for _, w := range warnings {
			warned[w.Code] = true
		}
		rows += c.table.Rows()
		r.Host.Progress("predicting", share(rows, q.rows))
		select {
		case answers <- answer{c, results}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	close(answers)
	// If the writer failed, that is why the prediction stopped.
	if err = cmp.Or(writer.Wait(), err); err != nil {
		return rows, err
	}
	return rows, r.finish(out, p.figure)
}

// share is the fraction done. Where the total is not known it creeps towards one.
func share(done, total int) float64 {
	if total == 0 {
		total = done + maxChunkRows
	}
	return float64(done) / float64(total)
}
