package main

import (
	"context"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
)

// checkRows is the size of the chunks in which a query is checked before a fit.
const checkRows = 1 << 20

// checkQuery finds the faults of a query before the fit starts. Standard input can be read only
// once, so only its first rows are checked, and it is returned for the prediction to go on with.
func (a *app) checkQuery(ctx context.Context, data *ingest.Data, flags *fitFlags) (query, error) {
	switch {
	case !flags.results.given():
		if flags.query.at != "" || flags.query.grid != "" {
			a.console.warn(gp.Warning{Code: "unused-query", Text: "no bands were computed, since neither --out nor --plot is given"})
		}
		return nil, nil
	case flags.query.at == "":
		return nil, a.checkGrid(data.Observations, flags)
	}
	a.console.progress("checking the query", 0)
	q, err := a.openFile(ctx, flags.query, data.Observations)
	if err != nil {
		return nil, err
	}
	check := func(c chunk) error {
		return c.locate(gp.CheckQuery(data.Observations, flags.options, c.table, flags.bands))
	}
	if flags.query.at != stdio {
		defer q.close()
		return nil, eachChunk(ctx, q, checkRows, check)
	}
	limit := checkRows
	if flags.bands.Simultaneous {
		limit = 0
	}
	first, err := q.next(ctx, limit)
	if err != nil {
		return nil, err
	}
	return &resumedQuery{q, &first}, check(first)
}

// checkGrid checks a grid, or the default rows, as if all rows were of one group.
func (a *app) checkGrid(obs gp.Observations, flags *fitFlags) error {
	keys, spec := splitKeyTerms(flags.query.grid, obs.Columns.By)
	if keys != "" {
		if _, _, err := namedGroups(gridColumns(obs, obs.Columns.By), keys); err != nil {
			return err
		}
	}
	obs.Columns.By = nil
	rows, err := makeRows(spec, obs, flags.options.TimeUnit)
	if err == nil && flags.bands.Simultaneous {
		err = rows.checkWhole(a.maxMemory)
	}
	if err != nil {
		return err
	}
	if spec == "" {
		rows.count = 0 // The default rows come from the data, which the fit itself checks, and may skip.
	}
	return gp.CheckQuery(obs, flags.options, rows.slice(0, min(rows.count, checkRows)), flags.bands)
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
