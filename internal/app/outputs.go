package app

import (
	"cmp"
	"context"
	"encoding/json"
	"io"

	"github.com/gpfit/gpfit/export"
	"github.com/gpfit/gpfit/export/plot"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/geo"
	"github.com/gpfit/gpfit/table"
)

// Results name a verb's table and picture. Either may be empty.
type Results struct {
	Out, Plot string
	// CRS is the coordinate reference system of the inputs, as EPSG:N, and Title that of the picture.
	CRS, Title string
}

func (r Results) given() bool { return r.Out != "" || r.Plot != "" }

// Saving names the files in which a new model is kept: itself, and a row for each of its groups.
// Either may be empty.
type Saving struct{ Model, Groups string }

func (f *files) createResults(names Results) {
	if _, err := plot.FormatOf(names.Plot); names.Plot != "" && err != nil {
		f.refuse(usagef("{Results.Plot} %w", err))
	}
	f.refuse(message.Require(names.Title == "" || names.Plot != "", "{Results.Title} is that of a picture, so it needs {Results.Plot}"))
	if f.title = names.Title; names.CRS != "" {
		var err error
		if f.crs, err = geo.Parse(names.CRS); err != nil {
			f.refuse(usagef("{Results.CRS}: %w", err))
		}
	}
	f.table, f.picture = f.createTable("{Results.Out}", names.Out), f.create("{Results.Plot}", names.Plot)
}

// createResultsOrPrint is createResults for a verb that prints CSV when it is given no file.
func (f *files) createResultsOrPrint(names Results) {
	if f.createResults(names); !names.given() {
		f.table = f.claimStdout("the table", true).asTable(export.CSV)
	}
}

func (f *files) createSaved(names Saving) {
	if f.memory.takes(names.Model) {
		names.Model = ""
	}
	f.model, f.groups = f.create("{Saving.Model}", names.Model), f.createTable("{Saving.Groups}", names.Groups)
}

// save gives the warnings of a model that has just taken this data, saves it, and returns its summary.
func (r *Run) save(ctx context.Context, m model, data *ingest.Data) (Summary, error) {
	summary := m.summary(r)
	r.warnOfFailures(m, data.Table, data.Locate)
	if err := r.model.lock(ctx); err != nil {
		return nil, err
	}
	if err := r.model.save(m.write); err != nil {
		return nil, err
	}
	r.keep(m)
	return summary, r.saveGroups(m, summary)
}

// finish puts the table in place, and then the picture.
func (r *Run) finish(figure func() (*plot.Figure, error)) error {
	if err := r.table.commit(); err != nil {
		return err
	}
	return r.draw(figure)
}

// draw saves the picture, which figure is called for only if it is wanted.
func (r *Run) draw(figure func() (*plot.Figure, error)) error {
	return r.picture.save(func(w io.Writer) error {
		r.Host.Progress("drawing", 0)
		drawn, err := figure()
		if err != nil {
			return err
		}
		drawn.SetTimeZone(r.zone)
		drawn.SetTitle(r.title)
		format, _ := plot.FormatOf(r.picture.path) // It was checked when it was named.
		return drawn.Write(w, format)
	})
}

// tableOutput is nil where no table is wanted, and its own methods then do nothing.
type tableOutput struct {
	*export.Writer
	output *output
	format export.Format
}

func (o *output) asTable(format export.Format) *tableOutput {
	if o == nil {
		return nil
	}
	return &tableOutput{export.NewWriter(o, format), o, format}
}

func (f *files) createTable(as role, path string) *tableOutput {
	format, err := export.FormatOf(path)
	if path == stdio {
		format = export.ArrowStream
	} else if path != "" && err != nil {
		f.refuse(usagef("%v %w", as.name(), err))
	}
	f.refuse(message.Require(format != export.GeoTIFF || as == "{Results.Out}", "%v %s: this table is no map, so it cannot be a GeoTIFF", as.name(), path))
	return f.create(as, path).asTable(format)
}

// describe records the level and the model in the table's metadata, and sets its zone and its map.
func (t *tableOutput) describe(m model, level float64) error {
	if t == nil {
		return nil
	}
	if t == t.output.files.table {
		if err := t.setMap(m); err != nil {
			return err
		}
	}
	description := m.description()
	text, marshalled := description.(json.RawMessage)
	var err error
	if !marshalled {
		text, err = json.Marshal(description)
	}
	t.Describe(level, string(text))
	t.SetTimeZone(t.output.files.zone)
	return err
}

// save writes a whole table about a model, which rows is called for only if it is wanted.
func (t *tableOutput) save(m model, rows func() (table.Table, error)) error {
	if t == nil {
		return nil
	}
	whole, err := rows()
	if err = cmp.Or(err, t.describe(m, 0)); err != nil {
		return err
	}
	if err := t.Write(nil, whole); err != nil {
		return err
	}
	return t.commit()
}

func (t *tableOutput) commit() error {
	if t == nil {
		return nil
	}
	if err := t.Commit(); err != nil {
		return err
	}
	return t.output.commit()
}

// abort frees the rows that an unfinished table holds back.
func (t *tableOutput) abort() {
	if t != nil {
		t.Abort()
	}
}
