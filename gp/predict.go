package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/table"
)

// Band is a set of the three variances.
type Band uint8

// The variances. NoBands asks for the mean alone.
const (
	Latent Band = 1 << iota
	Predictive
	Propagated
	NoBands
)

// BandOptions say what Predict computes. The zero value gives 95% latent and predictive bands.
type BandOptions struct {
	Bands Band
	Level float64
	// Simultaneous makes the limits hold at all the rows of this one call at once, per output.
	Simultaneous bool
	// Derivative names an input x, to predict ∂f/∂x in place of f.
	Derivative string
	// Intervals ask for f's mean between two columns of the query, whatever the training rows were.
	Intervals []Interval
	// Exceed has a threshold for all outputs, or for each.
	Exceed []float64
	// Components adds the mean and sd of the trend and of each summand.
	Components bool
	// Terms adds each part of the trend and each summand, centred, with its band and its share of the variance.
	Terms bool
	// InputSD makes inputs of the query uncertain. Means, sds and chances are then over the inputs too, and the limits are
	// quantiles of a law that need not be Gaussian. For correlated inputs, see [Posterior.PredictUncertain].
	InputSD []InputSD
	Seed    uint64
	Question
}

func (o BandOptions) settled(q int) (BandOptions, error) {
	o.Bands, o.Level, o.Exceed = cmp.Or(o.Bands, Latent|Predictive), cmp.Or(o.Level, 0.95), perOutput(o.Exceed, q)
	if len(o.InputSD) > 0 {
		if err := o.refuseUncertain(); err != nil {
			return o, err
		}
	}
	return o, cmp.Or(
		message.Require(o.Level > 0 && o.Level < 1, "{BandOptions.Level} is a probability between 0 and 1, such as 0.95"),
		message.Require(o.Exceed == nil || len(o.Exceed) == q, "{BandOptions.Exceed} needs one threshold, or one for each of the %d outputs", q),
		message.Require(!slices.ContainsFunc(o.Exceed, math.IsNaN), "{BandOptions.Exceed} needs numbers"),
		message.Require(!o.Terms || !o.study().Summed(), "{BandOptions.Terms} are of single rows; for the parts of a contrast or a total, use {BandOptions.Components}"),
		o.study().Validate(),
	)
}

// settledFor also knows what the likelihood allows.
func (o BandOptions) settledFor(s *schema.Schema) (BandOptions, error) {
	if o.study().Summed() && likelihood.HasFamilies(s.Likelihood) {
		if o.Bands = cmp.Or(o.Bands, Latent); o.Bands&Predictive != 0 {
			return o, message.Errorf(message.BadOption, "under {Options.Likelihood} a contrast or a total has no predictive band, since a sum of "+
				"such measurements has no simple law; its draws with {SampleOptions.Noise} give one")
		}
	}
	return o.settled(len(s.Y))
}

func (o BandOptions) wanted() inference.Wanted {
	return inference.Wanted{o.Bands&Latent != 0, o.Bands&Predictive != 0, o.Bands&Propagated != 0}
}

// needed adds the variance that exceedance chances take.
func (o BandOptions) needed() inference.Wanted {
	needed := o.wanted()
	needed[inference.Predictive] = needed[inference.Predictive] || o.Exceed != nil
	return needed
}

func (o BandOptions) question(s *schema.Schema) schema.Question {
	return schema.Question{
		Intervals: intervalsOf(o.Intervals), Derivative: o.Derivative, Noise: model.NeedsNoise(s.Likelihood, o.needed()),
		Population: o.Population, Contrast: o.Contrast.Column,
	}
}

// Predict returns bands at each row of the query, whose columns are matched by name.
// Call it chunk by chunk to stream, but give a key of Question.TotalBy all its rows at once.
// An empty query checks the columns and options.
func (p *Posterior) Predict(ctx context.Context, at table.Table, opts BandOptions) (_ *Bands, err error) {
	if len(opts.InputSD) > 0 {
		return p.predictWithSDs(ctx, at, opts)
	}
	if opts.study().Summed() {
		return predictSums(ctx, p, at, opts)
	}
	defer typeUsage(&err)
	if opts, err = opts.settled(len(p.schema.Y)); err != nil {
		return nil, err
	}
	q, err := p.schema.ReadQuery(at, opts.question(p.schema))
	if err != nil {
		return nil, err
	}
	bands, err := p.bandsInPieces(ctx, q.Rows, opts)
	if err != nil {
		return nil, err
	}
	bands.Warnings = append(warningsOf(q.Warnings...), bands.Warnings...)
	return bands.amongAll(q.Kept, at.Rows()), nil
}

// bandsInPieces answers as many rows at once as the model can afford, or all for a simultaneous band.
func (p *Posterior) bandsInPieces(ctx context.Context, at model.Rows, opts BandOptions) (*Bands, error) {
	rows, most := at.Sites.Len(), p.fitted.RowsAtOnce()
	if rows <= most || opts.Simultaneous {
		law, err := p.fitted.Predict(ctx, at, opts.needed())
		if err != nil {
			return nil, err
		}
		bands, err := p.bandsOf(ctx, law, opts)
		if err != nil || !opts.Terms {
			return bands, err
		}
		effects, err := law.Effects(ctx, opts.Level)
		for o, own := range effects {
			bands.Outputs[o].Terms = arrays.Map(own, p.termOf)
		}
		return bands, err
	}
	all := &Bands{}
	for first := 0; first < rows; first += most {
		piece := make([]int, min(most, rows-first))
		for i := range piece {
			piece[i] = first + i
		}
		bands, err := p.bandsInPieces(ctx, at.Selected(piece, len(p.schema.Y)), opts)
		if err != nil {
			return nil, err
		}
		all.fill(bands, scatter(piece, rows))
	}
	return all, nil
}

// CheckQuery returns the error that Predict would give for this query after a fit of obs, as far
// as that can be told without fitting.
func CheckQuery(obs Observations, opts Options, at table.Table, bands BandOptions) (err error) {
	defer typeUsage(&err)
	set, opts, err := settle(obs.dataset(), opts)
	if err != nil {
		return err
	}
	if _, err = bands.settled(len(set.Roles.Y)); err != nil {
		return err
	}
	s, err := schema.New(set, opts.reading())
	if err != nil {
		return nil // a fault of the observations, which Fit reports
	}
	if bands, err = bands.settledFor(s); err != nil {
		return err
	}
	plan, err := s.Plan(at, bands.study(), set.Table)
	if err != nil {
		return err
	}
	if err := checkQueryKeys(set, plan.Table); err != nil {
		return plan.InQueryRows(err)
	}
	q, err := s.ReadQuery(plan.Table, bands.question(s))
	if err != nil {
		return plan.InQueryRows(err)
	}
	return opts.spec(s).CheckSites(q.Sites)
}
