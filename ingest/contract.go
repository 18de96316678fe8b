// Package ingest reads observations and query points from Parquet, Arrow and CSV.
package ingest

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

// Columns names the columns of a table by their part in the model.
type Columns = gp.Columns

// Options limit a read, and settle what a CSV file leaves open.
type Options struct {
	// MaxMemory is in bytes. Zero means a share of the machine's.
	MaxMemory int64
	// DateOrder is "dmy" or "mdy", for dates such as 03/04/2020.
	DateOrder string
	// Decimal is "point" or "comma" ("." and "," will do), for numbers such as 1,234.
	Decimal string
}

// Validate reports a value that Options do not take.
func (o Options) Validate() error { panic("unimplemented") }

// Source is where a table comes from.
type Source struct{}

// Path is a file, a folder or a glob.
func Path(path string) Source { panic("unimplemented") }

// Stream is Arrow IPC from r, which can be read once. name is for messages.
func Stream(name string, r io.Reader) Source { panic("unimplemented") }

// Records is a table in memory.
func Records(records ...arrow.RecordBatch) Source { panic("unimplemented") }

// Includes reports whether writing to path would overwrite one of the source's files.
func (s Source) Includes(path string) bool { panic("unimplemented") }

// Data is a table that has been read, and knows where its rows came from.
type Data struct {
	gp.Observations
	Warnings []gp.Warning
}

// Place names a row of the table as its file does: "a.csv, line 12".
func (d *Data) Place(row int) string { panic("unimplemented") }

// Locate rewrites a *table.CellError to name the file and the row or line. Other errors pass.
func (d *Data) Locate(err error) error { panic("unimplemented") }

// ReadFile reads observations from a file, folder or glob.
func ReadFile(path string, cols Columns) (gp.Observations, error) { panic("unimplemented") }

// Read reads the columns that cols names, and expands list columns in the result's Columns.
func Read(ctx context.Context, src Source, cols Columns, opts Options) (*Data, error) {
	panic("unimplemented")
}

// ReadTable reads plain columns. Those of optional that the source lacks are left out.
func ReadTable(ctx context.Context, src Source, required, optional []string, opts Options) (*Data, error) {
	panic("unimplemented")
}

// Query reads query points chunk by chunk.
type Query struct{}

// Chunk is some rows of a query.
type Chunk struct {
	// Table has the columns that the model can use.
	Table table.Table
	// Record has all the columns, in their own types, for export.Writer.WriteRecord. It needs no Release.
	Record arrow.RecordBatch
}

// Locate is like Data.Locate, for an error about the chunk's Table.
func (c *Chunk) Locate(err error) error { panic("unimplemented") }

// OpenQuery opens a query for a model with these columns. The inputs, covariates and group keys
// must be there; the rest of cols.QueryNames may be.
func OpenQuery(ctx context.Context, src Source, cols Columns, opts Options) (*Query, error) {
	panic("unimplemented")
}

// Next returns up to limit rows, or all that are left if limit is zero, and io.EOF after the last.
// The first call returns a chunk even if the query has no rows.
func (q *Query) Next(ctx context.Context, limit int) (*Chunk, error) { panic("unimplemented") }

// Warnings says which columns were dropped.
func (q *Query) Warnings() []gp.Warning { panic("unimplemented") }

// Close releases the open file.
func (q *Query) Close() error { panic("unimplemented") }
