package gp

import (
	"cmp"
	"context"
	"slices"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/experiment"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/table"
)

// Goal is what the next measurements are for.
type Goal string

// The goals. The first two go by expected improvement, and Explore by the fall in variance.
const (
	Minimize Goal = "min"
	Maximize Goal = "max"
	Explore  Goal = "explore"
)

// maxSuggestions bounds a batch, whose cost grows faster than its square.
const maxSuggestions = 500

// SuggestOptions say what Suggest seeks, and where.
type SuggestOptions struct {
	Goal Goal
	// Output names the one that the goal is for, if the model has several.
	Output string
	// Count is the number of rows, and zero means one.
	Count int
	// Bounds are a description as package grid reads, with no steps: "x=0..10,site=a|b,z=3". An input or covariate that they
	// leave out spans the data.
	Bounds string
	// TimeZone is that of the times in Bounds that name none. By default it is the model's.
	TimeZone string
	// Candidates, unless it is nil, has the rows to choose from, in place of Bounds.
	Candidates table.Table
	// Level is that of the bands, and zero means 0.95.
	Level float64
	Seed  uint64
}

// Suggestions are rows to measure, from the best down. Each is the best given that those before it will be measured.
type Suggestions struct {
	// Rows has their inputs, or all the columns of the candidates, among which Picked has their places.
	Rows   table.Table
	Picked []int
	Bands  *Bands
	// Scores has the logarithm of each row's expected improvement or, for Explore, the mean fall in variance over the
	// bounds or candidates. Both are on the scale of f, which under Options.Log or a likelihood is that of the link.
	Scores   []float64
	Warnings []Warning
}

func (o SuggestOptions) aim(outputs []string) (model.Aim, error) {
	sign, known := map[Goal]float64{Minimize: -1, Maximize: 1, Explore: 0}[o.Goal]
	output := slices.Index(outputs, cmp.Or(o.Output, outputs[0]))
	return model.Aim{Output: output, Sign: sign}, cmp.Or(
		message.Require(known, "{SuggestOptions.Goal} must be one of min, max and explore"),
		message.Require(o.Output != "" || len(outputs) == 1, "the model has the outputs %s; name the one that the goal is for in {SuggestOptions.Output}", message.Columns(outputs)),
		message.Require(output >= 0, "{SuggestOptions.Output} names %q, which is not an output; the outputs are %s", message.Column(o.Output), message.Listed(outputs)),
		message.Require(o.Count >= 0 && o.Count <= maxSuggestions, "{SuggestOptions.Count} must be from 1 to %d", maxSuggestions),
		message.Require(o.Bounds == "" || o.Candidates == nil, "give only one of {SuggestOptions.Bounds} and {SuggestOptions.Candidates}"),
	)
}

// Suggest returns the rows to measure next. The same model, options and seed give the same rows.
func (p *Posterior) Suggest(ctx context.Context, opts SuggestOptions) (_ *Suggestions, err error) {
	defer typeUsage(&err)
	aim, err := opts.aim(p.schema.Y)
	bands, bandsErr := BandOptions{Level: opts.Level}.settled(len(p.schema.Y))
	if err = cmp.Or(err, bandsErr, p.fitted.RequireFree("suggestions")); err != nil {
		return nil, err
	}
	plan := &experiment.Plan{Aim: aim, Count: max(opts.Count, 1), Seed: opts.Seed, Schema: p.schema, Fitted: p.fitted, Data: p.set.Table}
	choice, warnings, err := p.choice(ctx, plan, opts)
	if err != nil {
		return nil, err
	}
	s := &Suggestions{Rows: choice.Rows, Picked: choice.Picked, Scores: choice.Scores}
	if s.Bands, err = p.Predict(ctx, s.Rows, bands); err != nil {
		return nil, err
	}
	s.Warnings = withNew(withNew(warnings, warningsOf(choice.Warnings...)), s.Bands.Warnings)
	return s, nil
}

func (p *Posterior) choice(ctx context.Context, plan *experiment.Plan, opts SuggestOptions) (*experiment.Choice, []Warning, error) {
	if opts.Candidates != nil {
		choice, err := plan.Among(ctx, opts.Candidates)
		return choice, nil, err
	}
	b, warnings, err := p.box("SuggestOptions.Bounds", opts.Bounds, opts.TimeZone)
	if err != nil {
		return nil, nil, err
	}
	choice, err := plan.Within(ctx, b)
	return choice, warnings, err
}
