package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

type inspectFlags struct{ coefficients, covariance, groups string }

// hasCoefficients is a model that can give z̄.
type hasCoefficients interface {
	Coefficients(ctx context.Context) (z table.Table, residual float64, err error)
}

// hasRandomCoefficients is a model that can give C_z.
type hasRandomCoefficients interface {
	Z(ctx context.Context) (randvec.Vector, error)
}

func newInspectCommand(a *app) *cobra.Command {
	var flags inspectFlags
	cmd := &cobra.Command{
		Use:   "inspect MODEL",
		Short: "Describe a saved model, and write its coefficients",
		Example: `  gpfit inspect station.gpfit --json
  gpfit inspect planar.gpfit --coefficients z.csv --coefficient-covariance cz.csv`,
	}
	fileFlag(cmd, &flags.coefficients, "coefficients", "write the mean of the coefficients z to `FILE`", tableExtensions...)
	fileFlag(cmd, &flags.covariance, "coefficient-covariance", "write their joint covariance to `FILE`, as a square table", tableExtensions...)
	groupsFlag(cmd, &flags.groups)
	return a.command(cmd, []string{"MODEL"}, func(ctx context.Context, args []string) error {
		return a.runInspect(ctx, args[0], flags)
	})
}

func (a *app) runInspect(ctx context.Context, path string, flags inspectFlags) error {
	a.files.protect("MODEL", path)
	means, err := a.createTable("--coefficients", flags.coefficients)
	if err != nil {
		return err
	}
	covariance, err := a.createTable("--coefficient-covariance", flags.covariance)
	if err != nil {
		return err
	}
	groups, err := a.createTable("--groups", flags.groups)
	if err != nil {
		return err
	}
	m, err := a.loadModel(ctx, path)
	if err != nil {
		return err
	}
	if err := checkGroupsFlag(m.Observations().Columns, groups); err != nil {
		return err
	}
	summary, warnings := m.summary()
	a.console.warn(warnings...)
	// C_z comes first, as it may be refused for its size.
	if err := a.writeCoefficientCovariance(ctx, m, covariance); err != nil {
		return err
	}
	if err := a.writeCoefficients(ctx, m, means); err != nil {
		return err
	}
	if err := writeGroups(groups, m); err != nil {
		return err
	}
	return a.print(summary)
}

func (a *app) writeCoefficients(ctx context.Context, m model, out *tableOutput) error {
	if out == nil {
		return nil
	}
	source, ok := m.(hasCoefficients)
	if !ok {
		return usagef("--coefficients: this kind of model, or a model per group, cannot give it")
	}
	a.console.progress("solving for the coefficients", 0)
	z, residual, err := source.Coefficients(ctx)
	if err != nil {
		return err
	}
	if residual > 0 {
		a.console.warn(gp.Warning{
			Code: "iterative-coefficients",
			Text: fmt.Sprintf("the coefficients were found by iteration, to a relative residual of %.2g", residual),
		})
	}
	return writeWhole(out, m, z)
}

func (a *app) writeCoefficientCovariance(ctx context.Context, m model, out *tableOutput) error {
	if out == nil {
		return nil
	}
	source, ok := m.(hasRandomCoefficients)
	if !ok {
		return usagef("--coefficient-covariance: this kind of model, or a model per group, cannot give it")
	}
	a.console.progress("forming the coefficients' covariance", 0)
	z, err := source.Z(ctx)
	if err != nil {
		return err
	}
	cov, outputs := z.Cov(), m.Observations().Columns.Y
	square := make(table.Table, cov.SymmetricDim())
	for j := range square {
		name := fmt.Sprintf("z_%s_%d", outputs[j%len(outputs)], j/len(outputs)+1)
		square[j] = table.Column{Name: name, Floats: mat.Col(nil, j, cov)}
	}
	return writeWhole(out, m, square)
}

func writeWhole(out *tableOutput, m model, t table.Table) error {
	if err := describe(out, m, 0); err != nil {
		return err
	}
	if err := out.Write(nil, t); err != nil {
		return err
	}
	return out.commit()
}
