package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/table"
)

// readFlags settle what a CSV file leaves open.
type readFlags struct{ ingest.Options }

func (r *readFlags) register(cmd *cobra.Command) {
	for name, flag := range map[string]struct {
		value *string
		usage string
	}{
		"date-order": {&r.DateOrder, "read dates such as 03/04/2020 in the `ORDER` dmy, mdy or ymd"},
		"decimal":    {&r.Decimal, "read numbers such as 1,234 with the decimal `MARK` point or comma"},
	} {
		cmd.Flags().Func(name, flag.usage, func(text string) error {
			*flag.value = text
			if err := r.Validate(); err != nil {
				return errors.New(errorText(err))
			}
			return nil
		})
	}
}

// readOptions are for a file that goes with a model's rows, whose labels stay labels. rows may be nil.
func (a *app) readOptions(r readFlags, rows table.Table) ingest.Options {
	for _, c := range rows {
		if c.Labels != nil {
			r.Labels = append(r.Labels, c.Name)
		}
	}
	r.MaxMemory = a.maxMemory
	return r.Options
}

// queryFlags say where to predict.
type queryFlags struct {
	readFlags
	at, grid string
	// intervals stand in for those of the model.
	intervals []gp.Interval
	// source is that of at, once name has been called.
	source ingest.Source
}

func (q *queryFlags) register(cmd *cobra.Command) {
	fileFlag(cmd, &q.at, "at", "answer at the rows of `FILE`, whose columns are matched by name")
	cmd.Flags().StringVar(&q.grid, "grid", "", "answer on a grid `SPEC` such as x=0..10/0.5,y=3 or date=end..end+1y/1mo (default: over the data)")
	cmd.MarkFlagsMutuallyExclusive("at", "grid")
	q.readFlags.register(cmd)
}

// registerIntervals is for commands in which --interval does not describe the training rows.
func (q *queryFlags) registerIntervals(cmd *cobra.Command) {
	listFlag(cmd.Flags(), &q.intervals, "interval", "`X=FROM:TO` asks for the mean of f between two columns of --at", parseInterval)
}

// name makes the query file one of the run's inputs.
func (q *queryFlags) name(f *files) (err error) {
	if q.at == "" && q.intervals != nil {
		return usagef("--interval names columns of a query file, so it needs --at")
	}
	if q.at != "" {
		q.source, err = f.source("--at", q.at)
	}
	return err
}

// query yields the rows at which to predict.
type query interface {
	// next returns up to limit rows, or all that are left if limit is zero, and io.EOF after the last.
	next(ctx context.Context, limit int) (chunk, error)
	// rows is the number of all rows, or zero if that is not known.
	rows() int
	close()
}

// chunk is some rows of a query. file is nil unless they were read from one.
type chunk struct {
	table table.Table
	file  *ingest.Chunk
}

func (c chunk) locate(err error) error {
	if c.file == nil || err == nil {
		return err
	}
	return c.file.Locate(err)
}

// writeTo writes the chunk's own columns, and the results beside them.
func (c chunk) writeTo(out *tableOutput, results table.Table) error {
	switch {
	case out == nil:
		return nil
	case c.file == nil:
		return out.Write(c.table, results)
	}
	return out.WriteRecord(c.file.Record, results)
}

// openQuery returns the file, the grid or the default rows for a model.
func (a *app) openQuery(ctx context.Context, q queryFlags, m model) (query, error) {
	if q.at != "" {
		return a.openFile(ctx, q, m.Observations())
	}
	if p, ok := m.(process); q.grid == "" && (ok && hasNumberedCategories(p) || onIntegers(m)) {
		return &madeQuery{madeRows: trainingRows(m.Observations()), maxMemory: a.maxMemory}, nil
	}
	if f, grouped := m.(fleet); grouped {
		rows, err := a.fleetRows(f, q.grid)
		return &madeQuery{madeRows: rows, maxMemory: a.maxMemory}, err
	}
	rows, err := makeRows(q.grid, m.Observations(), m.timeUnit())
	return &madeQuery{madeRows: rows, maxMemory: a.maxMemory}, err
}

func (a *app) openFile(ctx context.Context, q queryFlags, obs gp.Observations) (query, error) {
	if q.intervals != nil {
		obs.Columns.Intervals = q.intervals
	}
	file, err := ingest.OpenQuery(ctx, q.source, obs.Columns, a.readOptions(q.readFlags, obs.Table))
	return &fileQuery{Query: file, console: a.console}, err
}

// whole reads all of a query, and closes it.
func whole(ctx context.Context, q query) (chunk, error) {
	defer q.close()
	return q.next(ctx, 0)
}

type fileQuery struct {
	*ingest.Query
	console *console
}

func (q *fileQuery) next(ctx context.Context, limit int) (chunk, error) {
	c, err := q.Next(ctx, limit)
	if err != nil {
		return chunk{}, err
	}
	q.console.warn(q.Warnings()...)
	return chunk{c.Table, c}, nil
}

func (*fileQuery) rows() int { return 0 }

func (q *fileQuery) close() { _ = q.Close() } // It was only read.

// madeQuery is a grid, or a table in memory.
type madeQuery struct {
	madeRows
	done      int
	maxMemory int64
}

func (q *madeQuery) next(_ context.Context, limit int) (chunk, error) {
	if q.done == q.count {
		return chunk{}, io.EOF
	}
	if limit == 0 {
		limit = q.count
		if err := q.checkWhole(q.maxMemory); err != nil {
			return chunk{}, err
		}
	}
	lo := q.done
	q.done = min(lo+limit, q.count)
	return chunk{table: q.slice(lo, q.done)}, nil
}

func (q *madeQuery) rows() int { return q.count }

func (*madeQuery) close() {}

// eachChunk calls visit with the rest of the query.
func eachChunk(ctx context.Context, q query, limit int, visit func(chunk) error) error {
	for {
		c, err := q.next(ctx, limit)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(c)
		}
		if err != nil {
			return err
		}
	}
}
