package main

import (
	"context"
	"slices"
	"time"

	"github.com/gpfit/gpfit/export/plot"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

// learner is a model that learn made.
type learner struct{ *representer.Model }

func (l learner) Observations() gp.Observations { return asObservations(l.Data()) }

func asObservations(d representer.Data) gp.Observations {
	return gp.Observations{Table: d.Table, Columns: gp.Columns{X: d.X, Y: d.Y, Derivative: d.Derivative}}
}

// onIntegers reports whether the model has no values between whole numbers, and so no default grid.
func onIntegers(m model) bool {
	l, ok := m.(learner)
	return ok && l.Summary().Features == representer.Integers().String()
}

func (l learner) timeUnit() time.Duration { return l.Summary().TimeUnit }

func (l learner) summary() (result, []gp.Warning) {
	return newLearnSummary(l.Model), each(l.Summary().Warnings, func(w representer.Warning) gp.Warning { return gp.Warning(w) })
}

// Coefficients returns z for a kernel, and the weights for explicit features.
func (l learner) Coefficients(context.Context) (table.Table, float64, error) {
	if z := l.Model.Coefficients(); z != nil {
		return z, 0, nil
	}
	weights := l.Weights()
	if weights == nil {
		return nil, 0, usagef("--coefficients: a network's are in its model file, layer by layer")
	}
	return table.Table{
		table.Text("output", each(weights, func(w representer.Weight) string { return w.Output })),
		table.Text("term", each(weights, func(w representer.Weight) string { return w.Term })),
		table.Numbers("weight", each(weights, func(w representer.Weight) float64 { return w.Value })),
	}, 0, nil
}

func (l learner) predictor(opts gp.BandOptions, plotted bool) (predictor, error) {
	if opts.Bands&^gp.NoBands != 0 || opts.Simultaneous || opts.Exceed != nil || opts.Components || !slices.Contains([]float64{0, defaultLevel}, opts.Level) {
		return nil, usagef("a model from gpfit learn has no bands, so it takes none of --bands, --level, --simultaneous, --exceed and --components")
	}
	p := &learnedPredictor{model: l.Model, derivative: opts.Derivative}
	switch {
	case plotted && l.Summary().Classes != nil:
		p.classes = plot.NewClasses(l.Model)
	case plotted:
		p.means = plot.NewBands(l.Observations(), opts)
	}
	return p, nil
}

type learnedPredictor struct {
	model      *representer.Model
	derivative string
	// At most one of these collects a picture.
	classes *plot.Classes
	means   *plot.Bands
}

func (p *learnedPredictor) chunkRows() int { return max(1<<6, (1<<17)/len(p.model.Data().X)) }

func (*learnedPredictor) level() float64 { return 0 }

func (p *learnedPredictor) predict(ctx context.Context, at table.Table) (table.Table, []gp.Warning, error) {
	predicted, err := p.model.Predict(ctx, at, representer.PredictOptions{Derivative: p.derivative})
	switch {
	case err != nil:
		return nil, nil, asUsage(err)
	case p.classes != nil:
		p.classes.Add(at, predicted)
	case p.means != nil:
		var bands gp.Bands
		for o, name := range p.model.Data().Y {
			bands.Outputs = append(bands.Outputs, gp.OutputBands{Name: name, Mean: predicted[o].Floats})
		}
		p.means.Add(at, &bands)
	}
	return predicted, nil, nil
}

func (p *learnedPredictor) figure() (*plot.Figure, error) {
	if p.classes != nil {
		return p.classes.Figure()
	}
	return p.means.Figure()
}
