package app

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/app/tiled"
	"github.com/gpfit/gpfit/internal/base/message"
)

// FitTiles is the driver of a fit in tiles. It asks a cluster for each step with a line of JSON on standard output, and
// has the answer on standard input. All that is large goes through the files of a folder.
type FitTiles struct {
	// Fit has the columns, the model and how to read the rows.
	Fit      Fit
	Folder   string
	TileRows int
}

// The files of the folder. The cluster starts it with a few rows, which show the columns.
const rowsFile, jobFile, sumsFile, commonFile = "rows.arrows", "job", "sums", "common"

func (t FitTiles) do(ctx context.Context, r *Run) (_ Summary, err error) {
	f := &t.Fit
	if f.Kernel != "" {
		if f.Options.Kernel, err = covariance.Parse(f.Kernel); err != nil {
			return nil, usagef("{Options.Kernel}: %w", err)
		}
	}
	reading := f.Query.Reading
	request := tiled.Request{
		Reading: tiled.Reading{Columns: f.Columns, Missing: reading.Missing, DateOrder: reading.DateOrder, Decimal: reading.Decimal},
		Options: f.Options, TileRows: t.TileRows,
	}
	if err := request.Check(); err != nil {
		return nil, err
	}
	c := &conversation{ctx: ctx, run: r, folder: t.Folder, reading: reading, questions: r.Host.Stdout(false), answers: bufio.NewReader(r.Host.Stdin())}
	opts := f.Options
	opts.Steps = each(f.Steps, func(s Step) gp.Step { return gp.Step{Input: s.Input} })
	first, err := c.Gathered(f.Columns, opts)
	if err == nil {
		err = f.resolveSteps(r, columnsOf(first, first.Columns.X))
	}
	if err != nil {
		return nil, err
	}
	// This finds the faults of the options before any rows are moved. Those of the rows are for the sample to show.
	first.Table = first.Table.Slice(0, 0)
	if err := gp.CheckQuery(first, f.checkedOptions(first.Columns), first.Table, gp.BandOptions{}); message.IsUsage(err) {
		return nil, err
	}
	if err := c.ask(question{Ask: "count", Columns: first.Columns.Names()}, &request.Rows); err != nil {
		return nil, err
	}
	if request.Options = f.Options; f.Auto {
		request.Choosing = &f.Choosing
	}
	request.Options.Seed, request.Options.Resources, c.warns = r.Seed, r.resources(), true
	result, err := tiled.Fit(ctx, c, request)
	if err != nil {
		return nil, err
	}
	r.choice = result.Choice
	r.warn(asWarnings(result.Warnings)...)
	summary := tilesSummary{newFitSummary(result.Summary, result.Sample), result.Tiles, result.Held, result.Passes}
	return summary, cmp.Or(c.put(commonFile, result.Common), c.ask(question{Ask: "end"}, nil))
}

type tilesSummary struct {
	*fitSummary
	Tiles    int `json:"tiles"`
	HeldRows int `json:"held_rows"`
	Passes   int `json:"passes"`
}

// conversation is a tiled.Cluster at the other end of the standard streams.
type conversation struct {
	ctx       context.Context
	run       *Run
	folder    string
	reading   ingest.Options
	questions io.Writer
	answers   *bufio.Reader
	// warns is set once the rows are the sample, and no longer just any.
	warns bool
}

type question struct {
	Ask     string   `json:"ask"`
	Columns []string `json:"columns,omitempty"`
	Share   float64  `json:"share,omitempty"`
	Limit   int      `json:"limit,omitempty"`
	Tiles   int      `json:"tiles,omitempty"`
}

func (c *conversation) ask(q question, answer any) error {
	c.run.Host.Progress(q.Ask, 0)
	if err := json.NewEncoder(c.questions).Encode(q); err != nil {
		return err
	}
	line, err := c.answers.ReadBytes('\n')
	if err != nil {
		return message.Errorf("stopped", "the cluster gave no answer to %q", q.Ask)
	}
	return json.Unmarshal(line, &answer)
}

func (c *conversation) put(name string, content []byte) error {
	return os.WriteFile(filepath.Join(c.folder, name), content, 0o600)
}

func (c *conversation) submit(job []byte, q question, answer any) error {
	if err := c.put(jobFile, job); err != nil {
		return err
	}
	return c.ask(q, answer)
}

func (c *conversation) Sample(share float64) error {
	return c.ask(question{Ask: "sample", Share: share}, nil)
}

func (c *conversation) Survey(job []byte, limit int) error {
	c.warns = false
	return c.submit(job, question{Ask: string(tiled.Survey), Limit: limit}, nil)
}

func (c *conversation) Gathered(columns gp.Columns, opts gp.Options) (gp.Observations, error) {
	file, err := os.Open(filepath.Join(c.folder, rowsFile))
	if err != nil {
		return gp.Observations{}, err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	reading := c.run.readOptions(c.reading, nil)
	reading.Model = opts
	data, err := ingest.Read(c.ctx, ingest.Stream("a sample of the table", file), columns, reading)
	if err != nil {
		return gp.Observations{}, err
	}
	if c.warns {
		c.run.warn(data.Warnings...)
	}
	return data.Observations, nil
}

func (c *conversation) Route(job []byte, tiles int) (counts tiled.Done, err error) {
	err = c.submit(job, question{Ask: string(tiled.Route), Tiles: tiles}, &counts)
	return counts, err
}

func (c *conversation) Sum(pass tiled.Pass, job []byte) (io.ReadCloser, error) {
	if err := c.submit(job, question{Ask: string(pass)}, nil); err != nil {
		return nil, err
	}
	return os.Open(filepath.Join(c.folder, sumsFile))
}
