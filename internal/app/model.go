package app

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/gpfit/gpfit/export/plot"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

// model is what the verbs need of a model of any kind.
type model interface {
	// Observations has the columns that a query is matched by, and the rows that grids span.
	Observations() gp.Observations
	// Options has at least the time unit.
	Options() gp.Options
	// predictor starts one query. plotted says whether its figure will be asked for.
	predictor(opts gp.BandOptions, plotted bool) (predictor, error)
	// summary also gives the run the warnings of the model's fit.
	summary(r *Run) Summary
	// description goes with each table that is made from the model, as JSON.
	description() any
	write(w io.Writer) error
}

// process is a model made of Gaussian processes, which sample, check and update need.
type process interface {
	model
	Sample(ctx context.Context, at table.Table, opts gp.SampleOptions) (*gp.Draws, error)
	Check(ctx context.Context, opts gp.CheckOptions) (*gp.Report, error)
	update(ctx context.Context, obs gp.Observations, opts gp.UpdateOptions) (model, error)
	withParameters(how gp.Parameters) model
}

// asModel takes the results of any call that makes or loads a model.
func asModel(made any, err error) (model, error) {
	if err != nil {
		return nil, err
	}
	switch made := made.(type) {
	case *gp.Groups:
		rows, err := made.Rows()
		return grouped{made, rows}, err
	case *representer.Model:
		return learner{made}, nil
	}
	return newPosterior(made.(*gp.Posterior)), nil
}

// unwrapped undoes asModel.
func unwrapped(m model) any {
	switch m := m.(type) {
	case grouped:
		return m.Groups
	case learner:
		return m.Model
	}
	return m.(posterior).Posterior
}

// posterior is a single Gaussian process.
type posterior struct {
	*gp.Posterior
	// These are made once, since a held model answers many queries, and a summary takes a pass over the rows.
	summarised func() gp.Summary
	described  func() any
	options    func() gp.Options
	atBest     func() model
}

func newPosterior(post *gp.Posterior) posterior {
	p := posterior{Posterior: post, summarised: sync.OnceValue(post.Summary), options: sync.OnceValue(post.Options)}
	p.atBest = sync.OnceValue(func() model { return newPosterior(post.WithParameters(gp.Best)) })
	p.described = sync.OnceValue(func() any {
		summary := newFitSummary(p.summarised(), post)
		if text, err := json.Marshal(summary); err == nil {
			return json.RawMessage(text)
		}
		return summary // which fails again where that is reported
	})
	return p
}

func (p posterior) Options() gp.Options { return p.options() }

func (p posterior) write(w io.Writer) error { return modelfile.Write(w, p.Posterior) }

func (p posterior) update(ctx context.Context, obs gp.Observations, opts gp.UpdateOptions) (model, error) {
	return asModel(p.Update(ctx, obs, opts))
}

func (p posterior) withParameters(how gp.Parameters) model {
	if how == gp.Best {
		return p.atBest()
	}
	return newPosterior(p.WithParameters(how))
}

func (p posterior) description() any { return p.described() }

func (p posterior) summary(r *Run) Summary {
	s := p.summarised()
	r.warn(s.Warnings...)
	return newFitSummary(s, p.Posterior)
}

func (p posterior) predictor(opts gp.BandOptions, plotted bool) (predictor, error) {
	rows := maxChunkRows
	if s := p.summarised(); s.Solver == gp.Dense {
		rows = denseChunkRows
	} else if s.Solver == gp.StateSpace {
		rows = min(max(s.Rows/seriesChunks, minSeriesChunkRows), maxChunkRows)
	}
	return bandPredictor(p.Predict, asDrawn(p), rows, opts, plotted), nil
}

// predictor answers a query chunk by chunk.
type predictor struct {
	// chunkRows is the best size of a chunk, or zero for the whole query.
	chunkRows int
	// level is that of the bands, or zero if there are none.
	level   float64
	predict func(ctx context.Context, at table.Table) (table.Table, []gp.Warning, error)
	// keys has those of the last results, which for totals and averages stand in the place of the query's rows.
	keys   *table.Table
	figure func() (*plot.Figure, error)
}

type bandsFunc func(context.Context, table.Table, gp.BandOptions) (*gp.Bands, error)

// bandPredictor takes chunks of up to this many rows, and fewer where each has many covariances.
func bandPredictor(compute bandsFunc, obs gp.Observations, rows int, opts gp.BandOptions, plotted bool) predictor {
	q := len(obs.Columns.Y)
	p := predictor{chunkRows: max(min(rows, chunkCovariances/(q*q)), minChunkRows), level: cmp.Or(opts.Level, DefaultLevel), keys: new(table.Table)}
	study := studyOf(opts.Question)
	if opts.Simultaneous {
		p.chunkRows = 0
	}
	draw := func(table.Table, *gp.Bands) {}
	if plotted {
		picture := plot.NewBands(narrowed(obs, study), opts)
		draw, p.figure = picture.Add, picture.Figure
	}
	p.predict = func(ctx context.Context, at table.Table) (table.Table, []gp.Warning, error) {
		bands, err := compute(ctx, at, opts)
		if err != nil {
			return nil, nil, err
		}
		if *p.keys = bands.Keys; study.Keyed() {
			at = bands.Keys
		}
		draw(at, bands)
		return bands.Table(), bands.Warnings, nil
	}
	return p
}
