// Package export writes tables of results to Parquet, Arrow and CSV.
package export

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gpfit/gpfit/table"
)

// Format is a kind of table file.
type Format string

// The formats, named by their extensions.
const (
	Parquet     Format = ".parquet"
	Arrow       Format = ".arrow"
	ArrowStream Format = ".arrows"
	CSV         Format = ".csv"
)

// FormatOf returns the format that a path's extension asks for.
func FormatOf(path string) (Format, error) { panic("unimplemented") }

// Writer writes a table chunk by chunk.
type Writer struct{}

// Create checks that path can be written, and returns a Writer that replaces it on Commit.
func Create(path string) (*Writer, error) { panic("unimplemented") }

// NewWriter returns a Writer to w, which it never closes.
func NewWriter(w io.Writer, format Format) *Writer { panic("unimplemented") }

// Describe sets the metadata, before the first chunk. A level of zero is left out.
func (w *Writer) Describe(level float64, model string) { panic("unimplemented") }

// Write adds rows: the inputs, which may be nil, and then the results.
func (w *Writer) Write(inputs, results table.Table) error { panic("unimplemented") }

// WriteRecord is Write for inputs in their own Arrow types.
func (w *Writer) WriteRecord(inputs arrow.RecordBatch, results table.Table) error {
	panic("unimplemented")
}

// Commit finishes the table.
func (w *Writer) Commit() error { panic("unimplemented") }

// Abort drops an unfinished file. It does nothing after Commit, so it can be deferred.
func (w *Writer) Abort() { panic("unimplemented") }

// WriteFile writes a whole table.
func WriteFile(path string, t table.Table) error { panic("unimplemented") }
