package gp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

// Time returns the coordinate of an instant on a time input, for At and for operators:
// the number of time units since 1970-01-01 UTC.
func (p *Posterior) Time(t time.Time) float64 {
	return unitsBetween(time.Unix(0, 0), t, p.opts.TimeUnit)
}

// At returns f(x) given the data, with a component for each output and the latent covariance.
// Vectors from separate calls keep their correlation, so At(b) less At(a) has the right variance.
// For a model of logarithms it is log f. Labels and covariates need a table: see [Posterior.Joint].
func (p *Posterior) At(x ...float64) (randvec.Vector, error) {
	return p.Apply(context.Background(), covariance.Value(x...))
}

// Apply returns the operators applied to f given the data, stacked, as At does for a value.
func (p *Posterior) Apply(ctx context.Context, ops ...covariance.Operator) (randvec.Vector, error) {
	q, err := p.operatorQuery(ops)
	if err != nil {
		return randvec.Vector{}, err
	}
	return p.value(ctx, q)
}

// Joint returns f given the data at all the rows of a query, stacked row by row.
func (p *Posterior) Joint(ctx context.Context, at table.Table) (randvec.Vector, error) {
	q, err := p.schema.readQuery(at, p.opts, nil, "", false)
	if err != nil {
		return randvec.Vector{}, err
	}
	return p.value(ctx, q)
}

// means returns the functionals of a query that must be whole, and their moments.
func (p *Posterior) means(ctx context.Context, q *query) (kriging.Query, *kriging.Moments, error) {
	if q.kept != nil || q.rows == 0 {
		return kriging.Query{}, nil, errors.New("a random vector needs at least one query row, and every input of each")
	}
	cells := float64(q.rows * p.data.Q)
	what := fmt.Sprintf("the joint covariance of %d query rows", q.rows)
	if err := memory.Check(what, 24*cells*cells, p.opts.MaxMemory); err != nil {
		return kriging.Query{}, nil, err
	}
	f, err := p.functionals(q.places)
	if err != nil {
		return f, nil, err
	}
	moments, err := p.system.Moments(ctx, f, q.rows == 1, false)
	if err == nil {
		p.toDataUnits(moments.Mean, f)
	}
	return f, moments, err
}

func (p *Posterior) value(ctx context.Context, q *query) (randvec.Vector, error) {
	f, moments, err := p.means(ctx, q)
	if err != nil {
		return randvec.Vector{}, err
	}
	var cov *mat.Dense
	if q.rows == 1 {
		cov = mat.NewDense(p.data.Q, p.data.Q, moments.Latent)
	} else if cov, err = p.system.Latent(ctx, f, f); err != nil {
		return randvec.Vector{}, err
	}
	return p.values.Value(f, moments.Mean, p.covInDataUnits(cov, nil)), nil
}

func (p *Posterior) latentCov(a, b []kriging.Query) *mat.Dense {
	return p.covInDataUnits(p.system.Latent(context.Background(), kriging.Concat(a), kriging.Concat(b)))
}

// covInDataUnits scales a covariance in place. Those that are computed on demand have no context,
// and repeat factorisations that succeeded when their vectors were made, so they cannot fail.
func (p *Posterior) covInDataUnits(cov *mat.Dense, err error) *mat.Dense {
	if err != nil {
		panic(err)
	}
	cov.Scale(p.unit*p.unit, cov)
	return cov
}
