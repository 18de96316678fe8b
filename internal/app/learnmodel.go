package app

import (
	"context"
	"io"
	"slices"

	"github.com/gpfit/gpfit/export/plot"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

// learner is a model that learn made.
type learner struct{ *representer.Model }

func (l learner) Observations() gp.Observations { return asObservations(l.Data()) }

func asObservations(d representer.Data) gp.Observations {
	return gp.Observations{Table: d.Table, Columns: gp.Columns{X: d.X, Y: d.Y, Derivative: d.Derivative, Expressions: d.Expressions, TimeZone: d.TimeZone}}
}

func (l learner) Options() gp.Options { return gp.Options{TimeUnit: l.Summary().TimeUnit} }

func (l learner) write(w io.Writer) error { return modelfile.WriteLearner(w, l.Model) }

func (l learner) description() any { return newLearnSummary(l.Model) }

func (l learner) summary(r *Run) Summary {
	r.warn(each(l.Summary().Warnings, func(w representer.Warning) gp.Warning { return gp.Warning(w) })...)
	return newLearnSummary(l.Model)
}

// Coefficients returns z for a kernel, and the weights for explicit features.
func (l learner) Coefficients(context.Context) (table.Table, float64, error) {
	if z := l.Model.Coefficients(); z != nil {
		return z, 0, nil
	}
	weights := l.Weights()
	if weights == nil {
		return nil, 0, usagef("{Inspect.Coefficients}: a network's are in its model file, layer by layer")
	}
	return table.Table{
		table.Text("output", each(weights, func(w representer.Weight) string { return w.Output })),
		table.Text("term", each(weights, func(w representer.Weight) string { return w.Term })),
		table.Numbers("weight", each(weights, func(w representer.Weight) float64 { return w.Value })),
	}, 0, nil
}

func (l learner) predictor(opts gp.BandOptions, plotted bool) (predictor, error) {
	if opts.Bands&^gp.NoBands != 0 || opts.Simultaneous || opts.Exceed != nil || opts.Components || !slices.Contains([]float64{0, DefaultLevel}, opts.Level) {
		return predictor{}, usagef("a model from gpfit learn has no bands, so it takes none of {BandOptions.Bands}, {BandOptions.Level}, " +
			"{BandOptions.Simultaneous}, {BandOptions.Exceed} and {BandOptions.Components}")
	}
	p := predictor{chunkRows: max(minLearnerChunkRows, learnerChunkCells/len(l.Data().X))}
	draw := func(_, _ table.Table) {}
	if plotted {
		draw, p.figure = l.picture(opts)
	}
	p.predict = func(ctx context.Context, at table.Table) (table.Table, []gp.Warning, error) {
		predicted, err := l.Predict(ctx, at, representer.PredictOptions{Derivative: opts.Derivative})
		if err == nil {
			draw(at, predicted)
		}
		if format.ZonesUnknown(l.Model) {
			return predicted, nil, err
		}
		// A learner keeps no sources, so its expressions tell what zones they had.
		known := slices.Concat(l.Data().Table, expr.Set(l.Data().Expressions).Clocks(at))
		return predicted, asWarnings(timetext.Mixed(known, at)), err
	}
	return p, nil
}

// picture collects predictions, as classes or as means.
func (l learner) picture(opts gp.BandOptions) (add func(at, predicted table.Table), figure func() (*plot.Figure, error)) {
	if l.Summary().Classes != nil {
		classes := plot.NewClasses(l.Model)
		return classes.Add, classes.Figure
	}
	means := plot.NewBands(l.Observations(), opts)
	return func(at, predicted table.Table) {
		var bands gp.Bands
		for o, name := range l.Data().Y {
			bands.Outputs = append(bands.Outputs, gp.OutputBands{Name: name, Mean: predicted[o].Floats})
		}
		means.Add(at, &bands)
	}, means.Figure
}
