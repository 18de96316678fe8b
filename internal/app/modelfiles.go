package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/modelfile"
)

// ModelFile names a saved model. By, if it is given, must be the columns of the model's groups.
type ModelFile struct {
	Path string
	By   []string
}

// load is the one way in which a verb gets a saved model.
func (r *Run) load(ctx context.Context, file ModelFile) (m model, err error) {
	read := func() (any, error) { return modelfile.LoadAny(ctx, file.Path, r.resources()) }
	if file.Path == stdio {
		stdin := r.files.claimStdin("{ModelFile.Path}")
		read = func() (any, error) { return modelfile.ReadAny(ctx, stdin, r.resources()) }
	}
	if r.files.fault != nil {
		return nil, r.files.fault
	}
	r.Host.Progress("loading", 0)
	if m, err = asModel(read()); err != nil {
		return nil, err
	}
	by := m.Observations().Columns.By
	return m, message.Require(file.By == nil || slices.Equal(file.By, by),
		"{ModelFile.By} %s is not that of the model's fit, which was %q", strings.Join(file.By, ","), strings.Join(by, ","))
}

func (r *Run) loadProcess(ctx context.Context, file ModelFile) (process, error) {
	m, err := r.load(ctx, file)
	p, ok := m.(process)
	return p, cmp.Or(err, message.Require(ok, "%s was not made by gpfit fit, so only predict and inspect take it", file.Path))
}

// Saving names the files in which a new model is kept: itself, and a row for each of its groups.
// Either may be empty.
type Saving struct{ Model, Groups string }

// savedFiles are the outputs of Saving. Either may be nil.
type savedFiles struct {
	model  *output
	groups *tableOutput
}

func (f *files) createSaved(names Saving) savedFiles {
	return savedFiles{f.create("{Saving.Model}", names.Model), f.createTable("{Saving.Groups}", names.Groups)}
}

// save gives the warnings of a model that has just taken this data, saves it, and returns its summary.
func (r *Run) save(m model, data *ingest.Data, out savedFiles) (Summary, error) {
	summary := m.summary(r)
	r.warnOfFailures(m, data.Table, data.Locate)
	if err := out.model.save(m.write); err != nil {
		return nil, err
	}
	return summary, saveGroups(out.groups, m, summary)
}
