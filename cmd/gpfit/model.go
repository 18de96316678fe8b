package main

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/gpfit/gpfit/export/plot"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

// model is what predict and inspect need of a model of any kind.
type model interface {
	// Observations has the columns that a query is matched by, and the rows that grids span.
	Observations() gp.Observations
	timeUnit() time.Duration
	// predictor starts one query. plotted says whether its figure will be asked for.
	predictor(opts gp.BandOptions, plotted bool) (predictor, error)
	// summary describes the model, and has the warnings of its fit.
	summary() (result, []gp.Warning)
}

// predictor answers a query chunk by chunk.
type predictor interface {
	// chunkRows is the best size of a chunk, or zero for the whole query.
	chunkRows() int
	// level is that of the bands, or zero if there are none.
	level() float64
	predict(ctx context.Context, at table.Table) (table.Table, []gp.Warning, error)
	figure() (*plot.Figure, error)
}

// process is a model made of Gaussian processes, which the other commands need.
type process interface {
	model
	Options() gp.Options
	Sample(ctx context.Context, at table.Table, opts gp.SampleOptions) (*gp.Draws, error)
	Check(ctx context.Context, opts gp.CheckOptions) (*gp.Report, error)
	update(ctx context.Context, obs gp.Observations, opts gp.UpdateOptions) (process, error)
	write(w io.Writer) error
}

func (a *app) loadModel(ctx context.Context, path string) (model, error) {
	loaded, err := a.loadAny(ctx, path)
	if err != nil {
		return nil, err
	}
	var m model
	switch loaded := loaded.(type) {
	case *gp.Groups:
		if m, err = newFleet(loaded, nil); err != nil {
			return nil, err
		}
	case *representer.Model:
		m = learner{loaded}
	default:
		m = posterior{loaded.(*gp.Posterior)}
	}
	return m, a.checkByFlag(m.Observations().Columns)
}

func (a *app) loadAny(ctx context.Context, path string) (any, error) {
	a.console.progress("loading", 0)
	if path != stdio {
		return modelfile.LoadAny(ctx, path, a.resources())
	}
	if err := a.files.claimStdin("MODEL"); err != nil {
		return nil, err
	}
	return modelfile.ReadAny(ctx, os.Stdin, a.resources())
}

func (a *app) loadProcess(ctx context.Context, path string) (process, error) {
	m, err := a.loadModel(ctx, path)
	if err != nil {
		return nil, err
	}
	p, ok := m.(process)
	if !ok {
		return nil, usagef("%s was not made by gpfit fit, so only predict and inspect take it", path)
	}
	return p, nil
}

// posterior is a single Gaussian process.
type posterior struct{ *gp.Posterior }

func (p posterior) timeUnit() time.Duration { return p.Options().TimeUnit }

func (p posterior) write(w io.Writer) error { return modelfile.Write(w, p.Posterior) }

func (p posterior) update(ctx context.Context, obs gp.Observations, opts gp.UpdateOptions) (process, error) {
	updated, err := p.Update(ctx, obs, opts)
	return posterior{updated}, err
}

func (p posterior) summary() (result, []gp.Warning) {
	s := p.Summary()
	return newFitSummary(s, p.Observations(), p.timeUnit()), s.Warnings
}

func (p posterior) predictor(opts gp.BandOptions, plotted bool) (predictor, error) {
	// The Vecchia solver shares work among the nearby rows of one call, and the state-space solver may
	// pass over the whole series in each.
	s := p.Summary()
	rows := map[gp.Solver]int{gp.Dense: 1 << 14, gp.StateSpace: min(max(s.Rows/8, 1<<17), 1<<20), gp.Vecchia: 1 << 20}[s.Solver]
	return newBandPredictor(p.Predict, p.Observations(), rows, opts, plotted), nil
}

type bandsFunc func(context.Context, table.Table, gp.BandOptions) (*gp.Bands, error)

type bandPredictor struct {
	bands   bandsFunc
	rows    int
	opts    gp.BandOptions
	picture *plot.Bands
}

// newBandPredictor takes chunks of up to this many rows, and fewer where each has many covariances.
func newBandPredictor(bands bandsFunc, obs gp.Observations, rows int, opts gp.BandOptions, plotted bool) *bandPredictor {
	q := len(obs.Columns.Y)
	b := &bandPredictor{bands: bands, rows: max(min(rows, (1<<22)/(q*q)), 1<<8), opts: opts}
	if opts.Simultaneous {
		b.rows = 0
	}
	if plotted {
		b.picture = plot.NewBands(obs, opts)
	}
	return b
}

func (b *bandPredictor) chunkRows() int { return b.rows }

func (b *bandPredictor) level() float64 { return b.opts.Level }

func (b *bandPredictor) predict(ctx context.Context, at table.Table) (table.Table, []gp.Warning, error) {
	bands, err := b.bands(ctx, at, b.opts)
	if err != nil {
		return nil, nil, err
	}
	if b.picture != nil {
		b.picture.Add(at, bands)
	}
	return bands.Table(), bands.Warnings, nil
}

func (b *bandPredictor) figure() (*plot.Figure, error) { return b.picture.Figure() }
