package app

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/app/tiled"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/table"
)

// TileWork is one task of a fit in tiles. Its Input is rows on standard input, a tile's records, or with no Job, sums to
// add. The parts that it makes go to Output, one after another.
type TileWork struct {
	Job, Input, Output string
	Tile               int
}

type workSummary struct{ tiled.Done }

func (workSummary) text(*page) {}

func (w TileWork) do(ctx context.Context, r *Run) (Summary, error) {
	done, err := w.work(ctx, r)
	if err != nil || done.Parts == nil {
		return workSummary{done}, err
	}
	out, err := os.Create(w.Output)
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(done.Parts) && err == nil; i++ {
		_, err = out.Write(done.Parts[i].Content)
	}
	return workSummary{done}, cmp.Or(err, out.Close())
}

func (w TileWork) work(ctx context.Context, r *Run) (done tiled.Done, err error) {
	var input []byte
	if w.Input != stdio {
		if input, err = os.ReadFile(w.Input); err != nil {
			return done, err
		}
	}
	if w.Job == "" {
		return tiled.Add(input)
	}
	content, err := os.ReadFile(w.Job)
	if err != nil {
		return done, err
	}
	job, err := tiled.ReadJob(content)
	if err != nil {
		return done, err
	}
	if w.Input != stdio {
		return job.OnTile(ctx, w.Tile, input, r.resources())
	}
	how := job.Reading
	r.zone = timetext.Chosen(how.Columns.TimeZone)
	reading := r.readOptions(ingest.Options{Missing: how.Missing, DateOrder: how.DateOrder, Decimal: how.Decimal}, how.Like)
	// The driver has given the warnings of the sample, which these rows would only repeat.
	data, err := ingest.Read(ctx, ingest.Stream("a part of the table", r.Host.Stdin()), how.Columns, reading)
	if err != nil {
		return done, err
	}
	return job.OnRows(ctx, data.Observations, r.resources())
}

// PredictTile answers the rows of a query that lie in one stored Tile. With Locate it gives the tile of each row instead,
// and with neither, the columns of the answer to a query that has no rows.
type PredictTile struct {
	Common, Tile string
	Locate       bool
	Prediction
}

func (p PredictTile) do(ctx context.Context, r *Run) (Summary, error) {
	bands := p.Bands
	bands.Intervals = p.Query.Intervals
	r.refuse(tiled.CheckBands(bands))
	if p.Query.At != stdio || p.Results != (Results{Out: stdio}) {
		r.refuse(usagef("a model in tiles answers a table with a table, and takes none of {Query.Grid}, {Results.Out}, {Results.Plot} and {Results.CRS}"))
	}
	p.Query.name(&r.files)
	r.createResults(p.Results)
	if r.fault != nil {
		return nil, r.fault
	}
	m, err := p.load(ctx, r)
	if err != nil {
		return nil, err
	}
	r.zone = cmp.Or(r.zone, timetext.Chosen(m.Observations().Columns.TimeZone))
	rows, err := r.predict(ctx, m, nil, p.Prediction)
	return counts{Rows: rows}, err
}

func (p PredictTile) load(ctx context.Context, r *Run) (m tileModel, err error) {
	content, err := os.ReadFile(p.Common)
	if err != nil {
		return m, err
	}
	stored, err := tiled.Open(ctx, content, r.resources())
	if err != nil {
		return m, err
	}
	if m.Posterior = stored.Sample(); p.Locate {
		m.locate = stored.Locate
	}
	if p.Tile != "" {
		if content, err = os.ReadFile(p.Tile); err == nil {
			m.Posterior, err = stored.Tile(ctx, content)
		}
	}
	return m, err
}

// tileModel serves predict alone.
type tileModel struct {
	*gp.Posterior
	locate func(table.Table) ([]int64, error)
}

func (tileModel) summary(*Run) Summary  { return counts{} }
func (tileModel) description() any      { return struct{}{} }
func (tileModel) write(io.Writer) error { return usagef("a tile is no model file") }

func (m tileModel) predictor(opts gp.BandOptions, _ bool) (predictor, error) {
	p := bandPredictor(m.Predict, m.Observations(), maxChunkRows, opts, false)
	if m.locate != nil {
		p.predict = func(_ context.Context, at table.Table) (table.Table, []gp.Warning, error) {
			tiles, err := m.locate(at)
			return table.Table{{Name: "_gpfit_tile", Ints: tiles}}, nil, err
		}
	}
	return p, nil
}
