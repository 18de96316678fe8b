package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

type updateFlags struct {
	read    readFlags
	save    saveFlags
	options gp.UpdateOptions
}

func newUpdateCommand(a *app) *cobra.Command {
	var flags updateFlags
	cmd := &cobra.Command{
		Use:   "update MODEL NEW_DATA --model FILE",
		Short: "Add rows to a saved model without starting over",
		Long: `Add rows to a saved model without starting over. NEW_DATA has the columns that the model was fitted
with. --model may name MODEL itself, which is then replaced in one step.`,
		Example: `  gpfit update station.gpfit today.csv --model station.gpfit --keep 5y --on-duplicate replace
  gpfit update station.gpfit 2024.parquet --model new.gpfit --relearn`,
	}
	set, o := cmd.Flags(), &flags.options
	flags.save.register(cmd)
	require(cmd, "model")
	set.BoolVar(&o.Relearn, "relearn", false, "learn the parameters again, starting from the present ones")
	parsedFlag(set, &o.Keep, "keep", "drop rows more than `D` before the end of the first input, as in 5y", parseSpan)
	choiceFlag(cmd, set, &o.OnDuplicate, "on-duplicate", "what becomes of a row whose inputs the model has",
		gp.RefuseDuplicate, gp.ReplaceDuplicate, gp.KeepDuplicate, gp.SkipDuplicate)
	skipBadRowsFlag(set, &o.SkipBadRows)
	flags.read.register(cmd)
	a.byFlag(cmd)
	return a.command(cmd, []string{"MODEL", "NEW_DATA"}, func(ctx context.Context, args []string) error {
		return a.runUpdate(ctx, args[0], args[1], flags)
	})
}

func (a *app) runUpdate(ctx context.Context, modelPath, dataPath string, flags updateFlags) error {
	src, err := a.files.source("NEW_DATA", dataPath)
	if err != nil {
		return err
	}
	a.files.protectExceptFrom("MODEL", modelPath, "--model")
	saved, err := a.createModelFiles(flags.save)
	if err != nil {
		return err
	}
	old, err := a.loadProcess(ctx, modelPath)
	if err != nil {
		return err
	}
	if err := checkGroupsFlag(old.Observations().Columns, saved.groups); err != nil {
		return err
	}
	opts := a.readOptions(flags.read, old.Observations().Table)
	opts.KeepIsOptional = true
	data, err := a.read(ctx, src, old.Observations().Columns, opts)
	if err != nil {
		return err
	}
	flags.options.Resources = a.resources()
	updated, err := old.update(ctx, withKept(data.Observations, old.Observations()), flags.options)
	if err != nil {
		return data.Locate(err)
	}
	summary, err := a.saveModel(updated, data, saved)
	if err != nil {
		return err
	}
	return a.printFit(summary)
}

// withKept gives new rows each column that the model only stores. It is blank where they lack it
// or have it in another type, since that is no reason to refuse them.
func withKept(rows, old gp.Observations) gp.Observations {
	t := withoutKept(rows.Table, old.Columns)
	for _, stored := range old.Table.Slice(0, min(old.Table.Rows(), 1)) {
		if t.Has(stored.Name) || !slices.Contains(old.Columns.Keep, stored.Name) {
			continue
		}
		c, err := rows.Table.Column(stored.Name)
		if err == nil {
			_, _, err = table.Unify(stored, c)
		}
		if err != nil {
			c = table.Text(stored.Name, make([]string, rows.Table.Rows()))
		}
		t = append(t, c)
	}
	return gp.Observations{Table: t, Columns: old.Columns}
}
