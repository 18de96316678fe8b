package ingest

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/cell"
	"github.com/gpfit/gpfit/table"
)

// Query reads query points chunk by chunk, in memory that does not grow with their number.
// It is not safe for concurrent use.
type Query struct {
	scan   *scan
	used   []*column        // those that go into each Table
	passed []*column        // those that go into each Record
	schema *arrow.Schema    // fixed by the first chunk
	types  []arrow.DataType // of the passed columns in their files
	taken  int              // rows
	err    error
}

// Chunk is some rows of a query.
type Chunk struct {
	// Table has the columns that the model can use.
	Table table.Table
	// Record has all the columns, in their own types and with their metadata, for export.Writer.WriteRecord. Its schema is
	// the same in every chunk. It needs no Release.
	Record arrow.RecordBatch
	places places
}

// Locate is like Data.Locate, for an error about the chunk's Table.
func (c *Chunk) Locate(err error) error { return c.places.locate(err) }

// OpenQuery opens a query for a model with these columns. The inputs, covariates and group keys
// must be there; the rest of cols.QueryNames may be. A CSV file is read through once, to settle the
// kind of each column and to find its faults.
func OpenQuery(ctx context.Context, src Source, cols Columns, opts Options) (*Query, error) {
	points := slices.DeleteFunc(slices.Clone(cols.X), func(x string) bool {
		return slices.ContainsFunc(cols.Intervals, func(v gp.Interval) bool { return v.Input == x })
	})
	required := usedNames(Columns{X: points, Covariates: cols.Covariates, By: cols.By, Expressions: cols.Expressions}, Columns.Names)
	plan := func(cols Columns) []want { return wantsOf(cols, usedNames(cols, Columns.QueryNames), required) }
	s, err := newScan(ctx, src, request{wants: plan(cols), plan: plan, reserved: cols.Names(), everything: true, query: true, roles: cols, Options: opts})
	if err != nil {
		return nil, err
	}
	if err := s.survey(ctx, true); err != nil {
		s.close()
		return nil, err
	}
	s.warnOfLines()
	q := &Query{scan: s}
	for _, c := range s.columns {
		if c.use != cell.Unused {
			q.used = append(q.used, c)
		}
		switch {
		case c.typ == nil:
			q.warnDropped(c, "is left out", "its types in the files do not combine")
		case c.title != "" || !c.textual || !c.survey.Blank(): // else a separator at the end of each line
			c.verbatim = c.keepsSpelling()
			q.passed = append(q.passed, c.asPassed())
		}
	}
	return q, nil
}

func (q *Query) warnDropped(c *column, outcome string, cause any) {
	q.scan.warn("dropped-column", "%s: column %q %s: %v", q.scan.name, message.Column(c.title), outcome, cause)
}

// Next returns up to limit rows, or all that are left if limit is zero, and io.EOF after the last.
// The first call returns a chunk even if the query has no rows.
func (q *Query) Next(ctx context.Context, limit int) (chunk *Chunk, err error) {
	if q.err == nil {
		chunk, q.err = q.next(ctx, limit)
	}
	return chunk, q.err
}

func (q *Query) next(ctx context.Context, limit int) (*Chunk, error) {
	claimed, _ := q.scan.claimed()
	room := int(min(float64(limit), max(claimed-float64(q.taken), min(float64(q.taken), batchRows)), maxClaimedRows))
	whole := limit <= 0
	if whole {
		if err := q.scan.checkClaims(); err != nil {
			return nil, err
		}
		limit, room = math.MaxInt, 0
	}
	g := q.scan.newTableBuilder(q.used, room)
	var batches []*batch
	for g.rows < limit {
		b, err := g.next(ctx, min(batchRows, limit-g.rows))
		if err == io.EOF && (g.rows > 0 || q.schema == nil) {
			break
		}
		if err != nil {
			return nil, err
		}
		batches = append(batches, b)
	}
	q.taken += g.rows
	t, _, err := g.table()
	if err == nil && whole {
		err = q.scan.warnOfValues(ctx, t, q.scan.roles)
	}
	if err != nil {
		return nil, err
	}
	read := len(t)
	if t, _, err = q.scan.derived(t, q.scan.roles); err != nil {
		return nil, g.places.locate(err)
	}
	g.warnOfMadeRepeats(t[read:])
	record, err := q.record(batches, g.rows, t)
	if err != nil {
		return nil, err
	}
	for k := 0; len(batches) > 1 && k < len(batches); k++ { // the record of several is a copy
		batches[k].releaseNumbers()
	}
	return &Chunk{Table: t, Record: record, places: g.places}, nil
}

// ignore stops an unused column from being decoded.
func (c *column) ignore() {
	for p, i := range c.fieldIn {
		if c.use == cell.Unused {
			p.fields[i].column = nil
		}
	}
}

// Warnings lists what the user should know so far, such as columns that could not be read.
func (q *Query) Warnings() []gp.Warning { return slices.Clone(q.scan.warnings) }

// Close releases the open file or record. The chunks stay valid. It always returns nil.
func (q *Query) Close() error {
	q.scan.close()
	if q.err == nil {
		q.err = io.ErrClosedPipe
	}
	return nil
}
