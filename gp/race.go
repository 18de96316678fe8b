package gp

import (
	"context"
	"slices"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/data/choose"
	"github.com/gpfit/gpfit/internal/data/choose/holdout"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/model/score"
)

// This file tries a model for Choose and BetterModel.

// forRace returns the rows and options with which a model is compared with others.
func (o Options) forRace(rows schema.Dataset, m choose.Model) (schema.Dataset, Options, error) {
	if o.Kernel == covariance.Auto() {
		o.Kernel = covariance.Kernel{} // a search for each model would take minutes
	}
	if o.Solver != StateSpace {
		o.Solver, o.Neighbors, o.Inducing = Auto, 0, 0
	}
	o.rough, o.Parameters, o.Progress, o.StandardErrors = true, Best, nil, false
	rows.Roles = withModel(rows.Roles, m)
	return settle(rows, o.withModel(m))
}

func race(ctx context.Context, rows schema.Dataset, opts Options, plan holdout.Plan) (choose.Outcome, error) {
	p, err := fit(ctx, rows.Selected(plan.Learn), opts, nil)
	if err != nil {
		return choose.Outcome{}, err
	}
	return p.outcome(ctx, rows, opts, plan)
}

// outcome predicts the rows of a plan with this model's parameters.
func (p *Posterior) outcome(ctx context.Context, rows schema.Dataset, opts Options, plan holdout.Plan) (out choose.Outcome, err error) {
	given := func(chosen []int) (*Posterior, error) {
		if opts.Robust {
			// Other rows need weights of their own.
			opts.Kernel = covariance.MustParse(p.fitted.Learned.Kernel)
			return fit(ctx, rows.Selected(chosen), opts, nil)
		}
		return refit(ctx, rows.Selected(chosen), opts, p.schema.Anchors, p.fitted.AtBest().Learned, nil)
	}
	near, bands := p, BandOptions{Bands: Predictive, Level: 0.5}
	if !p.opts.rough || !slices.Equal(plan.Near, plan.Learn) {
		if near, err = given(plan.Near); err != nil {
			return out, err
		}
	}
	law, err := near.fitted.LeaveOneOut(ctx, bands.wanted())
	if err != nil {
		return out, err
	}
	out.Likelihood, out.Near = near.schema.Likelihood, law.Against(near.schema.Outputs(near.set.Table))
	out.Parameters = len(slices.DeleteFunc(slices.Clone(p.fitted.Learned.Parameters), func(v model.Parameter) bool { return v.Fixed }))
	for _, fold := range plan.Folds {
		rest, err := given(fold.Given)
		if err != nil {
			return out, err
		}
		t, err := rest.tryRows(ctx, rest.schema.SkippingUnseen(), rows.Selected(fold.Held), false, bands)
		if err != nil {
			return out, err
		}
		if out.Far == nil {
			out.Far = make([]score.Held, len(t.outputs))
		}
		for o, held := range t.outputs {
			all := &out.Far[o]
			all.Y, all.F, all.SD = append(all.Y, held.Y...), append(all.F, held.F...), append(all.SD, held.SD...)
		}
	}
	return out, nil
}
