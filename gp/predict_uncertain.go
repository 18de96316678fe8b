package gp

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

// InputSD makes a column of a query Gaussian about its value. Input is an input, a covariate, or a column that one is made
// from. SD names the query's column of sds, which for times are in Options.TimeUnit. If there is no such column, it may
// be one number or duration for all rows.
type InputSD struct{ Input, SD string }

// PredictUncertain is Predict at inputs that are jointly Gaussian, and independent of f. x has the inputs that rest lacks, in
// the order of Columns.X and with times as [Posterior.Time] gives them; for several rows, stack them. rest has the query's other
// columns, such as labels and covariates, and may be nil. Each row is answered on its own, as under BandOptions.InputSD.
func (p *Posterior) PredictUncertain(ctx context.Context, x randvec.Vector, rest table.Table, opts BandOptions) (_ *Bands, err error) {
	defer typeUsage(&err)
	names := slices.DeleteFunc(slices.Clone(p.schema.X), func(name string) bool { return p.schema.Expressions.Available(name, rest.Has) })
	k, mean, at := len(names), x.Mean(), slices.Clone(rest)
	switch {
	case opts.InputSD != nil:
		return nil, message.Errorf(message.BadOption, "a random vector has its own sds, so it takes no {BandOptions.InputSD}")
	case k == 0:
		return nil, message.Errorf(message.BadData, "the table has every input, which leaves none for the random vector")
	case x.Len()%k != 0 || len(rest) > 0 && x.Len() != k*rest.Rows():
		return nil, message.Errorf(message.BadData, "the random vector has %d components, but must have %s for each row", x.Len(), message.Listed(names))
	}
	for d, name := range names {
		c, err := p.schema.ColumnAt(name, arrays.Map(arrays.Sequence[int](x.Len()/k), func(row int) float64 { return mean[row*k+d] }))
		if err != nil {
			return nil, err
		}
		at = append(at, c)
	}
	return p.predictUncertain(ctx, at, opts, schema.InputErrors{Columns: names, Cov: func(row int) ([]float64, error) {
		cov := mat.DenseCopyOf(x.Slice(row*k, (row+1)*k).Cov()).RawMatrix().Data
		if i := slices.IndexFunc(cov, func(v float64) bool { return !arith.Finite(v) }); i >= 0 {
			return nil, schema.CellErrorf(message.BadCell, names[i/k], row, "its covariance is not finite")
		}
		return cov, nil
	}})
}

// predictWithSDs is Predict under BandOptions.InputSD.
func (p *Posterior) predictWithSDs(ctx context.Context, at table.Table, opts BandOptions) (_ *Bands, err error) {
	defer typeUsage(&err)
	errs, err := p.schema.ReadInputSDs(at, p.set.Table, arrays.Map(opts.InputSD, func(v InputSD) schema.InputSD { return schema.InputSD(v) }))
	if err != nil {
		return nil, err
	}
	return p.predictUncertain(ctx, at, opts, errs)
}

// refuseUncertain names what is not answered at uncertain inputs.
func (o BandOptions) refuseUncertain() error {
	refuse := func(asked bool, what string) error {
		return message.Require(!asked, "uncertain inputs ({BandOptions.InputSD}) give the law of each row as a whole and on its own, so they do not go with %s", message.New("", what))
	}
	return cmp.Or(
		refuse(o.Simultaneous, "{BandOptions.Simultaneous}"), refuse(o.Components, "{BandOptions.Components}"), refuse(o.Terms, "{BandOptions.Terms}"),
		refuse(o.Bands&Propagated != 0, "{BandOptions.Bands=propagated}"), refuse(o.Intervals != nil, "{BandOptions.Intervals}"),
		refuse(o.study().Summed(), "a contrast or a total"),
	)
}

func (p *Posterior) predictUncertain(ctx context.Context, at table.Table, opts BandOptions, errs schema.InputErrors) (*Bands, error) {
	opts, err := opts.settled(len(p.schema.Y))
	if err = cmp.Or(opts.refuseUncertain(), err); err != nil {
		return nil, err
	}
	q, uncertain, err := p.schema.ReadUncertain(at, errs, opts.question(p.schema))
	if err != nil {
		return nil, err
	}
	outputs, warnings, err := p.fitted.PredictUncertain(ctx, uncertain, model.UncertainOptions{Wanted: opts.wanted(), Level: opts.Level, Exceed: opts.Exceed})
	if err != nil {
		return nil, err
	}
	b := &Bands{Level: opts.Level, Warnings: warningsOf(append(q.Warnings, warnings...)...)}
	for o, own := range outputs {
		out := OutputBands{
			Name: p.schema.Y[o], Mean: own.Mean, Median: own.Median, LinkMean: own.LinkMean, LinkSD: own.LinkSD,
			Latent: (*Spread)(own.Spreads[0]), Predictive: (*Spread)(own.Spreads[1]), Exceed: own.Exceed[0], PredictiveExceed: own.Exceed[1],
		}
		if family := p.fitted.Family(o); family != nil {
			out.Likelihood = family.Name()
		}
		b.Outputs = append(b.Outputs, out)
	}
	return b.amongAll(q.Kept, at.Rows()), nil
}
