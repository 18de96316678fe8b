package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/table"
)

// ModelFile names a saved model. By, if it is given, must be the columns of the model's groups.
type ModelFile struct {
	Path string
	By   []string
	// Parameters, if it is given, overrides the model's own choice.
	Parameters gp.Parameters
	relearned  bool
}

// load is the one way in which a verb gets a saved model.
func (r *Run) load(ctx context.Context, file ModelFile) (m model, err error) {
	read := func() (model, error) { return asModel(modelfile.LoadAny(ctx, file.Path, r.resources())) }
	if file.Path == stdio {
		stdin := r.claimStdin("{ModelFile.Path}")
		read = func() (model, error) { return asModel(modelfile.ReadAny(ctx, stdin, r.resources())) }
	} else if r.memory.gives(file.Path) {
		read = func() (model, error) { return r.memory.Given.under(ctx, r.resources()) }
	}
	if r.fault != nil {
		return nil, r.fault
	}
	r.Host.Progress("loading", 0)
	if m, err = read(); err != nil {
		return nil, err
	}
	r.keep(m)
	if r.zonesUnknown = format.ZonesUnknown(unwrapped(m)); r.zonesUnknown && r.zone != nil {
		// A zone that is given for the query alone is still likely to be one that the fit lacked.
		r.warn(asWarnings(timetext.Shifted(columnsOf(m.Observations(), m.Observations().Columns.QueryNames())))...)
	}
	if p, ok := m.(process); ok && file.Parameters != "" {
		m = p.withParameters(file.Parameters)
		if file.Parameters == gp.Averaged && p.Options().Parameters == gp.Best && !file.relearned {
			return nil, usagef("{ModelFile.Parameters=averaged} needs a model that was learned so, and this one takes its parameters as known; " +
				"fit it again, or update it with {UpdateOptions.Relearn}")
		}
	}
	by := m.Observations().Columns.By
	r.zone = cmp.Or(r.zone, timetext.Chosen(m.Observations().Columns.TimeZone))
	return m, message.Require(file.By == nil || slices.Equal(file.By, by),
		"{ModelFile.By} %s is not that of the model's fit, which was %q", strings.Join(file.By, ","), strings.Join(by, ","))
}

func (r *Run) loadProcess(ctx context.Context, file ModelFile) (process, error) {
	m, err := r.load(ctx, file)
	p, ok := m.(process)
	return p, cmp.Or(err, message.Require(ok, "%s was not made by gpfit fit, so only predict and inspect take it", file.Path))
}

// readOptions are for a file that goes with a model's rows, whose labels stay labels. rows may be nil.
func (r *Run) readOptions(opts ingest.Options, rows table.Table) ingest.Options {
	opts.MaxMemory, opts.Labels = r.MaxMemory, slices.Clone(opts.Labels)
	opts.TimeZone, opts.Like = r.zone, rows
	for _, c := range rows {
		if c.Labels != nil {
			opts.Labels = append(opts.Labels, c.Name)
		}
	}
	return opts
}

// read is the one way in which a verb gets the rows to learn from. old are any that its model has.
func (r *Run) read(ctx context.Context, src ingest.Source, columns gp.Columns, opts ingest.Options, old table.Table) (*ingest.Data, error) {
	if r.fault != nil {
		return nil, r.fault
	}
	r.Host.Progress("reading", 0)
	data, err := ingest.Read(ctx, src, columns, r.readOptions(opts, old))
	if err == nil {
		r.warn(data.Warnings...)
		r.skippedLines += data.SkippedLines
	}
	return data, err
}

// loadSingle loads a process with no groups. results names, in the plural, what needs one.
func (r *Run) loadSingle(ctx context.Context, file ModelFile, results string) (posterior, error) {
	m, err := r.loadProcess(ctx, file)
	p, single := m.(posterior)
	if err == nil && !single {
		err = usagef("a model with {Columns.By} is one for each group, and %s need a single one; fit one group's rows, "+
			"or make the group an input that the category kernel reads", results)
	}
	return p, err
}
