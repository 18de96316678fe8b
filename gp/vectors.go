package gp

import (
	"cmp"
	"context"
	"time"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

// Time returns the coordinate of an instant on a time input, for At and for operators:
// the number of time units since 1970-01-01 UTC.
func (p *Posterior) Time(t time.Time) float64 {
	return timetext.UnitsBetween(time.Unix(0, 0), t, p.opts.TimeUnit)
}

// At returns f(x) given the data, with a component for each output and the latent covariance.
// Vectors from separate calls keep their correlation, so At(b) less At(a) has the right variance.
// For a model of logarithms it is log f. Labels and covariates need a table: see [Posterior.Joint].
// Labels that are all numbers may be given as those numbers.
func (p *Posterior) At(x ...float64) (randvec.Vector, error) {
	return p.Apply(context.Background(), covariance.Value(x...))
}

// Apply returns the operators applied to f given the data, stacked, as At does for a value.
func (p *Posterior) Apply(ctx context.Context, ops ...covariance.Operator) (randvec.Vector, error) {
	return p.applied(ctx, p.fitted.Value, ops)
}

// Estimate returns the paper's estimate of each operator applied to f: the weighted sum k(x)ᵀz of
// the observations, as a random vector. Its mean is that of Apply, but its covariance is the
// propagated one, and it shares the sources of observations that were given as vectors.
func (p *Posterior) Estimate(ctx context.Context, ops ...covariance.Operator) (randvec.Vector, error) {
	return p.applied(ctx, p.fitted.Estimate, ops)
}

var errIncompleteVector = message.Errorf(message.BadData, "a random vector needs at least one query row, and every input of each")

func (p *Posterior) applied(ctx context.Context, ask func(context.Context, model.Places) (randvec.Vector, error), ops []covariance.Operator) (v randvec.Vector, err error) {
	defer typeUsage(&err)
	if len(p.schema.Covariates) > 0 {
		return v, message.Errorf(message.BadOption, "this model needs its covariates at each point, so ask it with a table")
	}
	if len(ops) == 0 {
		return v, errIncompleteVector
	}
	sites, err := p.schema.SitesOf(ops)
	if err != nil {
		return v, err
	}
	return ask(ctx, model.Places{Sites: sites})
}

// Joint returns f given the data at all the rows of a query, stacked row by row.
func (p *Posterior) Joint(ctx context.Context, at table.Table) (v randvec.Vector, err error) {
	defer typeUsage(&err)
	q, err := p.schema.ReadQuery(at, schema.Question{})
	if err != nil || q.Kept != nil || at.Rows() == 0 {
		return v, cmp.Or(err, errIncompleteVector)
	}
	return p.fitted.Value(ctx, q.Places)
}

// Z returns the coefficients z as a random vector, row by row, with zeros for missing cells. Its
// covariance is C_z. It takes memory for several n×n matrices, and is refused where that is lacking.
// It is exact whatever the solver, since what holds C_z can hold the dense factor.
func (p *Posterior) Z(ctx context.Context) (randvec.Vector, error) { return p.fitted.Z(ctx) }

// Coefficients returns z̄: the inputs of each row, then z_<y> for each output, NaN in missing cells.
// residual is the relative one of an iterative solution, and zero for an exact solver.
func (p *Posterior) Coefficients(ctx context.Context) (z table.Table, residual float64, err error) {
	byOutput, residual, err := p.fitted.Coefficients(ctx)
	if err != nil {
		return nil, 0, err
	}
	rows := p.Observations().Table
	for _, name := range p.schema.SiteNames() {
		c, _ := rows.Column(name) // a dataset has all its columns
		z = append(z, c)
	}
	for o, name := range p.schema.Y {
		z = append(z, table.Column{Name: "z_" + name, Floats: byOutput[o]})
	}
	return withDistinctNames(z), residual, nil
}

// Trend returns the trend's coefficients as a random vector, in the order of Summary.Trend.
// It keeps its correlation with the values of At, Apply and Joint, and with itself from other calls.
func (p *Posterior) Trend() randvec.Vector { return p.fitted.TrendValue(p.places) }

// places has those of the rows from one on.
func (p *Posterior) places(from int) model.Places {
	set := p.set
	if from > 0 {
		set = set.Selected(arrays.Map(arrays.Sequence[int](set.Table.Rows()-from), func(i int) int { return from + i }))
	}
	rows, _, _ := p.schema.Read(set) // they were valid before
	return rows.Places
}
