package app

import (
	"context"

	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

// Inspect describes a saved model, and writes the tables that are named: z̄, C_z, and a row for each group.
type Inspect struct {
	Model                            ModelFile
	Coefficients, Covariance, Groups string
}

func (i Inspect) do(ctx context.Context, r *Run) (Summary, error) {
	r.protect(i.Model, "")
	means := r.createTable("{Inspect.Coefficients}", i.Coefficients)
	joint := r.createTable("{Inspect.Covariance}", i.Covariance)
	r.groups = r.createTable("{Inspect.Groups}", i.Groups)
	m, err := r.load(ctx, i.Model)
	if err != nil {
		return nil, err
	}
	if r.requireGroups(m.Observations().Columns); r.fault != nil {
		return nil, r.fault
	}
	summary := m.summary(r)
	// C_z comes first, as it may be refused for its size.
	if err := joint.save(m, func() (table.Table, error) { return r.coefficientCovariance(ctx, m) }); err != nil {
		return nil, err
	}
	if err := means.save(m, func() (table.Table, error) { return r.coefficients(ctx, m) }); err != nil {
		return nil, err
	}
	return summary, r.saveGroups(m, summary)
}

func (r *Run) coefficients(ctx context.Context, m model) (table.Table, error) {
	source, ok := m.(interface {
		Coefficients(ctx context.Context) (z table.Table, residual float64, err error)
	})
	if !ok {
		return nil, usagef("{Inspect.Coefficients}: this kind of model, or a model per group, cannot give it")
	}
	r.Host.Progress("solving for the coefficients", 0)
	z, residual, err := source.Coefficients(ctx)
	if err == nil && residual > 0 {
		r.warn(warningf("iterative-coefficients", "the coefficients were found by iteration, to a relative residual of %.2g", residual))
	}
	return z, err
}

func (r *Run) coefficientCovariance(ctx context.Context, m model) (table.Table, error) {
	source, ok := m.(interface {
		Z(ctx context.Context) (randvec.Vector, error)
	})
	if !ok {
		return nil, usagef("{Inspect.Covariance}: this kind of model, or a model per group, cannot give it")
	}
	r.Host.Progress("forming the coefficients' covariance", 0)
	z, err := source.Z(ctx)
	if err != nil {
		return nil, err
	}
	return squareTable(z.Cov(), "z_", m.Observations().Columns.Y), nil
}
