package gp

import (
	"context"
	"slices"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/choose"
	"github.com/gpfit/gpfit/internal/data/choose/holdout"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/inference/ep"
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

func race(ctx context.Context, rows schema.Dataset, opts Options, t choose.Trial) (choose.Outcome, error) {
	if t.Plan.Wide {
		opts.Solver = Vecchia
	}
	p, err := fit(ctx, rows.Selected(t.Plan.Learn), opts, t.From)
	if err != nil {
		return choose.Outcome{}, err
	}
	return p.outcome(ctx, rows, opts, t.Plan)
}

// outcome predicts the rows of a plan with this model's parameters.
func (p *Posterior) outcome(ctx context.Context, rows schema.Dataset, opts Options, plan holdout.Plan) (out choose.Outcome, err error) {
	given := func(chosen []int) (*Posterior, error) {
		if opts := opts; opts.Robust {
			// Other rows need weights of their own.
			opts.Kernel = covariance.MustParse(p.fitted.Learned.Kernel)
			if rows.Roles.NoiseBy == "" && len(rows.Roles.NoiseVaries) == 0 {
				opts.NoiseVar = p.fitted.NoiseVar()
			}
			return fit(ctx, rows.Selected(chosen), opts, nil)
		}
		return refit(ctx, rows.Selected(chosen), opts, p.schema.Anchors, p.fitted.AtBest().Learned, nil)
	}
	near := p
	if !p.opts.rough || !slices.Equal(plan.Near, plan.Learn) {
		rows.Standins = p.standinsAmong(rows, plan.Learn)
		if near, err = given(plan.Near); err != nil {
			return out, err
		}
	}
	law, err := near.fitted.LeaveOneOut(ctx, predictiveOnly)
	if err != nil {
		return out, err
	}
	out.Likelihood, out.Near = near.schema.Likelihood, law.Against(near.schema.Outputs(near.set.Table))
	out.Learned, out.Evidence = p.fitted.Learned, p.fitted.Solution().LogEvidence
	if plan.Folds != nil {
		out.Far = make([]score.Held, len(out.Near))
	}
	rows.Standins = near.standinsAmong(rows, plan.Near)
	folds := make([][]score.Held, len(plan.Folds))
	err = choose.SideBySide(ctx, opts.MaxMemory, len(folds), func(k int) error {
		rest, err := given(plan.Folds[k].Given)
		if err == nil {
			folds[k], err = rest.held(ctx, rows.Selected(plan.Folds[k].Held))
		}
		return err
	})
	for _, fold := range folds {
		for o, held := range fold {
			out.Far[o].Join(held, func(to *[]float64, values []float64) { *to = append(*to, values...) })
		}
	}
	return out, err
}

// standinsAmong places the model's stand-ins among more rows, of which it has the chosen, so that sweeps can start from them.
func (p *Posterior) standinsAmong(rows schema.Dataset, chosen []int) []ep.Standin {
	q := len(p.schema.Y)
	if len(p.set.Standins) != q*len(chosen) {
		return nil
	}
	all := make([]ep.Standin, q*rows.Table.Rows())
	for k, i := range chosen {
		copy(all[i*q:][:q], p.set.Standins[k*q:])
	}
	return all
}

var predictiveOnly = BandOptions{Bands: Predictive}.wanted()

// held returns each output's predictions of some rows. Rows that cannot be predicted get NaN.
func (p *Posterior) held(ctx context.Context, rows schema.Dataset) ([]score.Held, error) {
	q, err := p.schema.SkippingUnseen().ReadHeldOut(rows)
	if err != nil {
		return nil, err
	}
	law, err := p.fitted.Predict(ctx, q.Rows, predictiveOnly)
	if err != nil {
		return nil, err
	}
	all := make([]score.Held, len(p.schema.Y))
	add := func(to *[]float64, usable []float64) {
		if usable == nil {
			return
		}
		values := arrays.NaNs(rows.Table.Rows())
		scatter(q.Kept, len(values))(&values, usable)
		*to = append(*to, values...)
	}
	for o, held := range law.Against(q.Y) {
		// A fold may be the first to have a censored row.
		if held.NLL == nil {
			held.Z, held.NLL = arrays.NaNs(len(held.Y)), arrays.NaNs(len(held.Y))
		}
		all[o].Join(held, add)
	}
	return all, nil
}
