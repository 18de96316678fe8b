package app

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/gpfit/gpfit/export"
	"github.com/gpfit/gpfit/export/plot"
	"github.com/gpfit/gpfit/table"
)

// Results name a verb's table and picture. Either may be empty.
type Results struct{ Out, Plot string }

func (r Results) given() bool { return r != Results{} }

// resultFiles are the outputs of Results. Either may be nil.
type resultFiles struct {
	table   *tableOutput
	picture *output
	format  plot.Format
}

func (f *files) createResults(names Results) (out resultFiles) {
	if names.Plot != "" {
		var err error
		if out.format, err = plot.FormatOf(names.Plot); err != nil {
			f.refuse(usagef("{Results.Plot} %w", err))
		}
	}
	out.table, out.picture = f.createTable("{Results.Out}", names.Out), f.create("{Results.Plot}", names.Plot)
	return out
}

// createResultsOrPrint is createResults for a verb that prints CSV when it is given no file.
func (f *files) createResultsOrPrint(names Results) resultFiles {
	if names.given() {
		return f.createResults(names)
	}
	return resultFiles{table: newTableOutput(f.claimStdout("the table", true), export.CSV)}
}

// finish puts the table in place, and then the picture, which draw is called for only if it is wanted.
func (r *Run) finish(out resultFiles, draw func() (*plot.Figure, error)) error {
	if err := out.table.commit(); err != nil {
		return err
	}
	return out.picture.save(func(w io.Writer) error {
		r.Host.Progress("drawing", 0)
		figure, err := draw()
		if err != nil {
			return err
		}
		return figure.Write(w, out.format)
	})
}

// tableOutput is nil where no table is wanted, and its own methods then do nothing.
type tableOutput struct {
	*export.Writer
	output *output
}

func newTableOutput(out *output, format export.Format) *tableOutput {
	if out == nil {
		return nil
	}
	return &tableOutput{export.NewWriter(out, format), out}
}

func (f *files) createTable(as role, path string) *tableOutput {
	format, err := export.FormatOf(path)
	if path == stdio {
		format = export.ArrowStream
	} else if path != "" && err != nil {
		f.refuse(usagef("%v %w", as.name(), err))
	}
	return newTableOutput(f.create(as, path), format)
}

// describe records the level and the model in the table's metadata.
func (t *tableOutput) describe(m model, level float64) error {
	if t == nil {
		return nil
	}
	text, err := json.Marshal(m.description())
	t.Describe(level, string(text))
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
