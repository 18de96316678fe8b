package gp

import (
	"context"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// Question asks for a population's curve, a contrast or totals, in place of f at each row of a query.
// Contrasts and totals are in the units of OutputBands.Mean, whatever the link. The zero value asks for none.
type Question struct {
	// Population names labels. The summands that read them are left out, and their levels in the trend
	// are averaged. The query need not bring them.
	Population []string
	Contrast   Contrast
	// TotalBy, or else AverageBy, names the query's keys, or is the one word all. There is then a result
	// for each key, over its rows in this one call.
	TotalBy, AverageBy []string
	// Weights names the column of each row's weight in those.
	Weights string
}

// Contrast asks for the result where a column is A, less that where it is B. They are labels of the training
// rows, numbers or times, as the column holds. The query need not bring it.
type Contrast struct{ Column, A, B string }

func (q Question) study() schema.Study {
	return schema.Study{Population: q.Population, Contrast: schema.Contrast(q.Contrast), TotalBy: q.TotalBy, AverageBy: q.AverageBy, Weights: q.Weights}
}

// A panel is the models that answer a query between them: one, or one for each group.
type panel interface {
	anyModel() *Posterior
	plan(at table.Table, study schema.Study) (*schema.Plan, error)
	assign(at table.Table) (assignment, error)
	// each calls do for each part of an assignment.
	each(ctx context.Context, a assignment, do func(ctx context.Context, part int) error) error
}

func (p *Posterior) anyModel() *Posterior { return p }

func (p *Posterior) plan(at table.Table, study schema.Study) (*schema.Plan, error) {
	return p.schema.Plan(at, study, p.set.Table)
}

func (p *Posterior) assign(at table.Table) (assignment, error) {
	return assignment{parts: []schema.Part{{Rows: arrays.Sequence[int](at.Rows())}}, models: []*Posterior{p}}, nil
}

func (p *Posterior) each(ctx context.Context, _ assignment, do func(context.Context, int) error) error {
	return do(ctx, 0)
}

// division is a study's sums, as each model has a part in them.
type division struct {
	*schema.Plan
	assignment
	rows    []model.Rows
	sums    []model.Sums
	results [][]int
}

func divide(ctx context.Context, models panel, at table.Table, study schema.Study, ask schema.Question) (d division, err error) {
	if d.Plan, err = models.plan(at, study); err != nil {
		return d, err
	}
	// An empty query has no part, but its columns and the options are still checked.
	_, err = models.anyModel().schema.ReadQuery(schema.Compacted(d.Table.Slice(0, 0)), ask)
	if err == nil {
		d.assignment, err = models.assign(d.Table)
	}
	if err != nil {
		return d, d.InQueryRows(err)
	}
	answered, warnings := make([][]int, len(d.parts)), make([][]notice.Notice, len(d.parts))
	d.rows = make([]model.Rows, len(d.parts))
	err = models.each(ctx, d.assignment, func(_ context.Context, k int) error {
		p := d.models[k]
		q, err := d.Read(p.schema, d.parts[k], ask, p.set.Table)
		d.rows[k], answered[k], warnings[k] = q.Rows, q.Kept, q.Warnings
		return err
	})
	if err != nil {
		return d, d.InQueryRows(err)
	}
	d.sums, d.results = d.Sums(answered)
	d.warn(append(warnings, d.Warnings))
	if study.Keyed() { // the plan says what became of such rows
		d.warnings = slices.DeleteFunc(d.warnings, func(w Warning) bool { return w.Code == schema.SkippedQueries.Code })
	}
	return d, nil
}

func (d *division) warn(byPart [][]notice.Notice) {
	for _, warnings := range byPart {
		d.warnings = withNew(d.warnings, warningsOf(warnings...))
	}
}

// predictSums is Predict for a contrast or totals.
func predictSums(ctx context.Context, models panel, at table.Table, opts BandOptions) (_ *Bands, err error) {
	defer typeUsage(&err)
	first := models.anyModel()
	s := first.schema
	if opts, err = opts.settledFor(s); err != nil {
		return nil, err
	}
	d, err := divide(ctx, models, at, opts.study(), opts.question(s))
	if err != nil {
		return nil, err
	}
	how := model.SumOptions{
		Wanted: opts.wanted(), Level: opts.Level, Simultaneous: opts.Simultaneous, Seed: opts.Seed, Exceed: opts.Exceed, Components: opts.Components,
		// On f's scale, a contrast is the logarithm of a ratio of rates or of odds.
		OnLink:   opts.Contrast.Column != "" && likelihood.HasFamilies(s.Likelihood) && first.fitted.RequireFree("") == nil,
		Averaged: first.opts.Parameters != Best,
	}
	own, warnings := make([][]model.Tally, len(d.parts)), make([][]notice.Notice, len(d.parts))
	err = models.each(ctx, d.assignment, func(ctx context.Context, k int) (err error) {
		own[k], warnings[k], err = d.models[k].fitted.PredictSums(ctx, d.rows[k], d.sums[k], how)
		return err
	})
	if err != nil {
		return nil, err
	}
	totals := model.NewTotals(s.Likelihood, len(s.Y), d.Results, how)
	for k, tallies := range own {
		totals.Add(d.results[k], tallies)
	}
	d.warn(warnings)
	b := &Bands{Level: opts.Level, Keys: d.Keys, Warnings: d.warnings}
	for o, name := range s.Y {
		out := OutputBands{Name: name, Mean: totals.Means(o)}
		if family := likelihood.FamilyOf(s.Likelihood, o); family != nil {
			out.Likelihood = family.Name()
		}
		out.LinkMean, out.LinkSD = totals.OnLink(o)
		out.Exceed, out.PredictiveExceed = totals.Exceed(o)
		for v, spread := range totals.Spreads(o) {
			*out.spreads()[v] = (*Spread)(spread)
		}
		for _, name := range componentNames(models, o, opts.Components) {
			out.Components = append(out.Components, Component(totals.Component(o, name)))
		}
		b.Outputs = append(b.Outputs, out)
	}
	return b, ctx.Err()
}

// componentNames are those of all the models, so that every chunk of a query has the same columns.
func componentNames(models panel, o int, wanted bool) (names []string) {
	if !wanted {
		return nil
	}
	all := slices.Values([]*Posterior{models.anyModel()})
	if g, ok := models.(*Groups); ok {
		all = g.models
	}
	for p := range all {
		for _, name := range p.fitted.ComponentNames(o) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// sampleSums is Sample for a contrast or totals.
func sampleSums(ctx context.Context, models panel, at table.Table, opts SampleOptions) (_ *Draws, err error) {
	defer typeUsage(&err)
	first := models.anyModel()
	if err := opts.validate(0, 0, 0); err != nil {
		return nil, err
	}
	d, err := divide(ctx, models, at, opts.study(), opts.question())
	if err != nil {
		return nil, err
	}
	q, held := len(first.schema.Y), d.Results
	for _, results := range d.results {
		held += len(results)
	}
	if err := opts.validate(held, q, first.opts.MaxMemory); err != nil {
		return nil, err
	}
	own, warnings := make([][][]float64, len(d.parts)), make([][]notice.Notice, len(d.parts))
	err = models.each(ctx, d.assignment, func(ctx context.Context, k int) (err error) {
		own[k] = make([][]float64, opts.Draws)
		warnings[k], err = d.models[k].fitted.SampleSums(ctx, d.rows[k], d.sums[k], opts.Noise, first.opts.Parameters != Best,
			opts.Draws, seedOf(d.parts[k].Key, opts.Seed), func(index int, draw []float64) { own[k][index] = slices.Clone(draw) })
		return err
	})
	if err != nil {
		return nil, err
	}
	draws, begun := emptyDraws(opts.Draws, d.Results, first.schema.Y), make([]bool, d.Results)
	for k, results := range d.results {
		for i, result := range results {
			for index, draw := range own[k] {
				for o, c := range draws.Tables[index] {
					if !begun[result] {
						c.Floats[result] = 0
					}
					c.Floats[result] += draw[i*q+o]
				}
			}
			begun[result] = true
		}
	}
	d.warn(warnings)
	draws.Keys, draws.Warnings = d.Keys, d.warnings
	return draws, nil
}
