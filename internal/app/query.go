package app

import (
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/table"
)

// Query says where to answer: at the rows of a file, on a grid, or by default over the data.
type Query struct {
	At, Grid string
	// Intervals stand in for those of the model.
	Intervals []gp.Interval
	// InputSD makes inputs uncertain, for Predict.
	InputSD []gp.InputSD
	// Reading also serves the data of Fit and Learn.
	Reading ingest.Options

	// source is that of At, once name has been called.
	source ingest.Source
	// study is the question, once ask has been called.
	study schema.Study
	// drawnByRow says that more rows would only add detail to a picture.
	drawnByRow bool
}

// name makes the query file one of the run's inputs.
func (q *Query) name(f *files) {
	f.refuse(message.Require(q.At != "" || q.Intervals == nil, "{Query.Intervals} names columns of a query file, so it needs {Query.At}"))
	for _, v := range q.InputSD {
		f.refuse(message.Require(q.At != "" || schema.InputSD(v).IsConstant(),
			"{BandOptions.InputSD} names the column %q, so it needs {Query.At}; on a grid, give the sd as a number", message.Column(v.SD)))
	}
	if q.At != "" {
		q.source = f.source("{Query.At}", q.At)
	}
}

func (q Query) given() bool { return q.At != "" || q.Grid != "" }

// query yields the rows of a Query.
type query struct {
	// next returns up to limit rows, or all that are left if limit is zero, and io.EOF after the last.
	next func(ctx context.Context, limit int) (chunk, error)
	// rows is the number of all rows, or zero if that is not known.
	rows  int
	close func()
}

// chunk is some rows of a query. file is nil unless they were read from one.
type chunk struct {
	table table.Table
	file  *ingest.Chunk
	// warn, unless it is nil, gives the warnings of the reading so far. The chunk may have been read ahead, on another goroutine.
	warn func()
}

func (c chunk) warned() chunk {
	if c.warn != nil {
		c.warn()
	}
	return c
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
func (r *Run) openQuery(ctx context.Context, q Query, m model) (_ *query, err error) {
	var rows generatedRows
	switch g, isGrouped := m.(grouped); {
	case q.At != "":
		return r.openFile(ctx, q, m.Observations())
	case q.Grid == "" && isDiscrete(m, q.study):
		rows = discreteRows(forQuery(m.Observations(), q.study))
	case isGrouped:
		rows, err = r.groupRows(g, q.Grid, q.study)
	default:
		rows, err = r.askedRows(q.Grid, q.study, m.Observations(), m.Options())
		if err == nil && q.Grid == "" && q.drawnByRow {
			rows = r.finerForPicture(rows, m)
		}
	}
	return rows.query(r.MaxMemory), err
}

// openFile is the one way in which a verb reads a query file.
func (r *Run) openFile(ctx context.Context, q Query, obs gp.Observations) (*query, error) {
	if q.Intervals != nil {
		obs.Columns.Intervals = q.Intervals
	}
	file, err := ingest.OpenQuery(ctx, q.source, withSDs(forQuery(obs, q.study).Columns, q.InputSD), r.readOptions(q.Reading, obs.Table))
	next := func(ctx context.Context, limit int) (chunk, error) {
		c, err := file.Next(ctx, limit)
		if err != nil {
			return chunk{}, err
		}
		warnings := file.Warnings()
		return chunk{c.Table, c, func() { r.warn(warnings...) }}, nil
	}
	return &query{next: next, close: func() { _ = file.Close() }}, err // It is only read.
}

// withSDs gives roles to the columns of sds: a covariate's, which a query must have, or the noise's, which it may lack.
func withSDs(c gp.Columns, sds []gp.InputSD) gp.Columns {
	for _, v := range sds {
		if schema.InputSD(v).IsConstant() {
			c.NoiseVaries = append(slices.Clip(c.NoiseVaries), v.SD)
		} else {
			c.Covariates = append(slices.Clip(c.Covariates), v.SD)
		}
	}
	return c
}

// peek returns the next chunk, and leaves it to be returned again.
func (q *query) peek(ctx context.Context, limit int) (chunk, error) {
	first, err := q.next(ctx, limit)
	rest := q.next // which that call has restored, if the chunk was peeked at before
	q.next = func(context.Context, int) (chunk, error) {
		q.next = rest
		return first, err
	}
	return first.warned(), err
}

// each calls visit with the rest of the query, and reads each chunk while the one before is visited.
// It places visit's error in the file.
func (q *query) each(ctx context.Context, limit int, visit func(chunk) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c, err := q.next(ctx, limit)
	for err == nil {
		if c.table.Rows() < fewRows {
			if failure := visit(c.warned()); failure != nil {
				return c.locate(failure)
			}
			c, err = q.next(ctx, limit)
			continue
		}
		var ahead chunk
		var reader errgroup.Group
		reader.Go(func() (err error) {
			ahead, err = q.next(ctx, limit)
			return err
		})
		failure := visit(c.warned())
		if failure != nil {
			stop()
		}
		if err = reader.Wait(); failure != nil {
			return c.locate(failure)
		}
		c = ahead
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// whole reads all of the query, and closes it.
func (q *query) whole(ctx context.Context) (chunk, error) {
	defer q.close()
	c, err := q.next(ctx, 0)
	return c.warned(), err
}
