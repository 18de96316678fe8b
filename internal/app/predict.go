package app

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gpfit/gpfit/gp"
)

// Predict answers a query from a saved model. With no result named, it prints CSV.
type Predict struct {
	Model ModelFile
	Prediction
	// Covariance names a square table of f's joint covariance at the query, which is written in place of bands.
	Covariance string
}

// Prediction says where to predict, what, and to which files. Fit and Learn take it too.
type Prediction struct {
	Query   Query
	Bands   gp.BandOptions
	Results Results
}

func (p Predict) do(ctx context.Context, r *Run) (Summary, error) {
	if p.Covariance != "" {
		return p.covariance(ctx, r)
	}
	r.protect(p.Model, "")
	p.Query.name(&r.files)
	r.createResultsOrPrint(p.Results)
	p.Query.ask(&r.files, p.Bands.Question)
	m, err := r.load(ctx, p.Model)
	if err != nil {
		return nil, err
	}
	if _, ok := m.(process); !ok && p.Query.Intervals != nil {
		return nil, usagef("{Query.Intervals} needs a model that gpfit fit has made")
	}
	if _, ok := m.(process); !ok && p.Query.InputSD != nil {
		return nil, usagef("{BandOptions.InputSD} needs a model that gpfit fit has made")
	}
	if _, ok := m.(process); !ok && (p.Query.study.Summed() || p.Bands.Population != nil || p.Bands.Terms) {
		return nil, usagef("a model from gpfit learn takes none of {Question.Population}, {Question.Contrast}, {Question.TotalBy}, {Question.AverageBy} and {BandOptions.Terms}")
	}
	if err := r.checkRaster(ctx, p.Query, narrowed(m.Observations(), p.Query.study), m.Options()); err != nil {
		return nil, err
	}
	rows, err := r.predict(ctx, m, nil, p.Prediction)
	return counts{Rows: rows}, err
}

// predict answers the whole query, and counts the results' rows. While one chunk is computed, the one before is
// written and the next is read. q is nil unless it is open already.
func (r *Run) predict(ctx context.Context, m model, q *query, asked Prediction) (rows int, err error) {
	if q == nil {
		asked.Query.drawnByRow = !asked.Query.study.Summed() && !asked.Bands.Terms && !asked.Bands.Simultaneous && asked.Query.InputSD == nil
		if q, err = r.openQuery(ctx, asked.Query, m); err != nil {
			return 0, err
		}
	}
	defer q.close()
	asked.Bands.Seed, asked.Bands.Intervals, asked.Bands.InputSD = r.Seed, asked.Query.Intervals, asked.Query.InputSD
	p, err := m.predictor(asked.Bands, r.picture != nil)
	if err = cmp.Or(err, r.table.describe(m, p.level)); err != nil {
		return 0, err
	}
	r.Host.Progress("predicting", 0)
	if asked.Query.study.Keyed() {
		return r.predictTotals(ctx, m, p, q)
	}
	writer, writing := errgroup.WithContext(ctx)
	writer.SetLimit(1)
	warned := map[string]bool{}
	err = q.each(writing, p.chunkRows, func(c chunk) error {
		results, warnings, err := p.predict(writing, c.table)
		if err != nil {
			return err
		}
		r.warnOfFailures(m, c.table, nil)
		// A kind of warning that an earlier chunk gave is not repeated.
		r.warn(slices.DeleteFunc(slices.Clone(warnings), func(w gp.Warning) bool { return warned[w.Code] })...)
		for _, w := range warnings {
			warned[w.Code] = true
		}
		rows += c.table.Rows()
		// Where the total is not known, the fraction creeps towards one.
		r.Host.Progress("predicting", float64(rows)/float64(cmp.Or(q.rows, rows+maxChunkRows)))
		if rows < fewRows {
			return c.writeTo(r.table, results)
		}
		// Once a write has failed, no later chunk may follow it.
		writer.Go(func() error {
			if err := writing.Err(); err != nil {
				return err
			}
			return c.writeTo(r.table, results)
		})
		return writing.Err()
	})
	// If the writer failed, that is why the prediction stopped.
	if err = cmp.Or(writer.Wait(), err); err != nil {
		return rows, err
	}
	return rows, r.finish(p.figure)
}

// predictTotals answers a query whose results are by key.
func (r *Run) predictTotals(ctx context.Context, m model, p predictor, q *query) (rows int, err error) {
	all, err := q.gathered(ctx, r.MaxMemory)
	if err != nil {
		return 0, err
	}
	results, warnings, err := p.predict(ctx, all.table)
	if err != nil {
		return 0, err
	}
	r.warnOfFailures(m, all.table, nil)
	r.warn(warnings...)
	if err := (chunk{table: *p.keys}).writeTo(r.table, results); err != nil {
		return 0, err
	}
	return results.Rows(), r.finish(p.figure)
}
