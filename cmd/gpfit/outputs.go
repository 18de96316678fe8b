package main

import (
	"io"
	"os"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/gpfit/gpfit/export"
	"github.com/gpfit/gpfit/export/plot"
)

var tableExtensions = []string{"parquet", "arrow", "csv"}

// resultFlags name a command's table and picture.
type resultFlags struct{ out, plot string }

func (r *resultFlags) register(cmd *cobra.Command, what string) {
	fileFlag(cmd, &r.out, "out", "write "+what+" to `FILE`: .parquet, .arrow, .csv, or - for an Arrow stream", tableExtensions...)
	fileFlag(cmd, &r.plot, "plot", "draw "+what+" in `FILE`: .png, .svg or .pdf", "png", "svg", "pdf")
}

func (r *resultFlags) given() bool { return r.out != "" || r.plot != "" }

// results are a command's table and picture. Either may be nil.
type results struct {
	table   *tableOutput
	picture *output
	format  plot.Format
}

func (a *app) createResults(flags resultFlags) (r results, err error) {
	if flags.plot != "" {
		if r.format, err = plot.FormatOf(flags.plot); err != nil {
			return r, usagef("--plot %w", err)
		}
	}
	if r.table, err = a.createTable("--out", flags.out); err != nil {
		return r, err
	}
	r.picture, err = a.files.create("--plot", flags.plot)
	return r, err
}

// createResultsOrPrint is createResults for a command that prints CSV when it is given no file.
func (a *app) createResultsOrPrint(flags resultFlags) (results, error) {
	if flags.given() {
		return a.createResults(flags)
	}
	out, err := a.files.create("the table", stdio)
	var w io.Writer = out
	if term.IsTerminal(int(os.Stdout.Fd())) {
		a.console.endProgress()
		w = transform.NewWriter(out, runes.Map(func(r rune) rune {
			if r != '\n' && commandsTerminal(r) {
				return unicode.ReplacementChar
			}
			return r
		}))
	}
	return results{table: &tableOutput{export.NewWriter(w, export.CSV), out}}, err
}

// finish puts the table in place, and then the picture, which draw is called for only if it is wanted.
func (a *app) finish(r results, draw func() (*plot.Figure, error)) error {
	if err := r.table.commit(); err != nil {
		return err
	}
	return r.picture.save(func(w io.Writer) error {
		a.console.progress("drawing", 0)
		figure, err := draw()
		if err != nil {
			return err
		}
		return figure.Write(w, r.format)
	})
}

type tableOutput struct {
	*export.Writer
	output *output
}

// createTable returns nil for an empty path.
func (a *app) createTable(role, path string) (t *tableOutput, err error) {
	format := export.ArrowStream
	if path == "" {
		return nil, nil
	} else if path != stdio {
		if format, err = export.FormatOf(path); err != nil {
			return nil, usagef("%s %w", role, err)
		}
	}
	out, err := a.files.create(role, path)
	if err != nil {
		return nil, err
	}
	return &tableOutput{export.NewWriter(out, format), out}, nil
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
