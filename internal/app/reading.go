package app

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/table"
)

// Reading settles what a CSV file leaves open.
type Reading = ingest.Options

// readOptions are for a file that goes with a model's rows, whose labels stay labels. rows may be nil.
func (r *Run) readOptions(opts Reading, rows table.Table) ingest.Options {
	opts.MaxMemory, opts.Labels = r.MaxMemory, slices.Clone(opts.Labels)
	for _, c := range rows {
		if c.Labels != nil {
			opts.Labels = append(opts.Labels, c.Name)
		}
	}
	return opts
}

// read is the one way in which a verb gets the rows to learn from. old are any that its model has.
func (r *Run) read(ctx context.Context, src ingest.Source, columns gp.Columns, opts Reading, old table.Table) (*ingest.Data, error) {
	if r.files.fault != nil {
		return nil, r.files.fault
	}
	r.Host.Progress("reading", 0)
	data, err := ingest.Read(ctx, src, columns, r.readOptions(opts, old))
	if err == nil {
		r.warn(data.Warnings...)
	}
	return data, err
}

// ParseNumber reads a finite number.
func ParseNumber(text string) (float64, error) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, usagef("%q is not a finite number", text)
	}
	return v, nil
}
