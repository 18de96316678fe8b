package main

import (
	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/app"
)

func newFitCommand(p *program) *cobra.Command {
	var f app.Fit
	cmd := &cobra.Command{
		Use:   "fit DATA --x COLS --y COLS",
		Short: "Learn a model from a table, and save it, or write or draw its bands",
		Long: `Learn a model from a table, and save it, or write or draw its bands.

DATA is a Parquet, Arrow or CSV file, a folder or a glob of them, or - for an Arrow stream.
COLS is a list of column names with commas between them.`,
		Example: `  gpfit fit co2.csv --x date --y co2 --plot co2.png
  gpfit fit station.parquet --x date --y east,north --y-sd sig_e,sig_n --y-corr corr_en \
    --mean linear --season 1y --kernel matern12 --model station.gpfit --out bands.parquet
  gpfit fit soil.csv --x x,y --y zinc --log --exceed 100 --plot map.png
  gpfit fit 'readings/*.parquet' --x time --y level --by sensor --model all.gpfit --groups sensors.csv`,
	}
	columnFlags(cmd, &f)
	modelFlags(cmd, &f)
	autoFlag(cmd, &f)
	savingFlags(cmd, &f.Saving)
	columnsFlag(cmd.Flags(), &f.Columns.Keep, "keep-columns",
		"store `COLS` with the model for check --folds, or none (default: a small table's labels, integers and dates)")
	predictionFlags(cmd, &f.Prediction)
	return p.command(cmd, &f, &f.Data)
}

func newPredictCommand(p *program) *cobra.Command {
	var r app.Predict
	cmd := &cobra.Command{
		Use:   "predict MODEL",
		Short: "Compute bands from a saved model",
		Long: `Compute bands from a saved model, at the rows of a file or on a grid.
With neither --out nor --plot, they go to standard output as CSV.`,
		Example: `  gpfit predict co2.gpfit --grid date=end..end+2y/1mo
  gpfit predict co2.gpfit --derivative date --plot growth.png
  gpfit predict soil.gpfit --at sites.parquet --exceed 100 --out risk.parquet`,
	}
	predictionFlags(cmd, &r.Prediction)
	fileFlag(cmd, &r.Covariance, "covariance", "in place of bands, write the joint covariance of f at the rows to `FILE`, as a square table", tableExtensions...)
	intervalFlag(cmd, &r.Query)
	inputSDFlag(cmd.Flags(), &r.Query.InputSD)
	savedModelFlags(cmd, &r.Model)
	return p.command(cmd, &r, &r.Model.Path)
}

func newSampleCommand(p *program) *cobra.Command {
	var s app.Sample
	cmd := &cobra.Command{
		Use:   "sample MODEL --draws N",
		Short: "Draw whole functions that agree with the data",
		Long: `Draw whole functions that agree with the data, jointly at all rows of the query.
With neither --out nor --plot, they go to standard output as CSV.`,
		Example: `  gpfit sample co2.gpfit --grid date=end..end+2y/7d --draws 20 --plot futures.png
  gpfit sample soil.gpfit --at sites.csv --draws 1000 --seed 7 --out draws.parquet`,
	}
	parsedFlag(cmd.Flags(), &s.Options.Draws, "draws", "the number `N` of draws", parseDraws)
	require(cmd, "draws")
	cmd.Flags().BoolVar(&s.Options.Noise, "noise", false, "add measurement noise to each draw")
	cmd.Flags().BoolVar(&s.Options.Functions, "functions", false, "make each draw a function that the seed fixes, with the same value at the same place in any query")
	derivativeFlag(cmd.Flags(), &s.Options.Derivative)
	questionFlags(cmd.Flags(), &s.Options.Question)
	resultFlags(cmd, &s.Results, "the draws")
	queryFlags(cmd, &s.Query)
	intervalFlag(cmd, &s.Query)
	savedModelFlags(cmd, &s.Model)
	return p.command(cmd, &s, &s.Model.Path)
}

func newCheckCommand(p *program) *cobra.Command {
	var c app.Check
	cmd := &cobra.Command{
		Use:   "check MODEL",
		Short: "Judge a model's bands on rows that it is not shown",
		Long: `Judge a model's bands on rows that it is not shown. By default each row is left out in turn.
An output is usable only if the evidence supports its bands: overall, along each input and covariate,
and by label and group. Otherwise a warning says what is wrong, or why the check cannot tell.`,
		Example: `  gpfit check co2.gpfit --plot check.png
  gpfit check co2.gpfit --holdout last:2y
  gpfit check co2.gpfit --holdout rolling:1y:20 --refit
  gpfit check soil.gpfit --folds block
  gpfit check soil.gpfit --folds blocks:10
  gpfit check soil.gpfit --at test.csv --json`,
	}
	fileFlag(cmd, &c.HeldOut.At, "at", "predict the new rows of `FILE`, which has their outputs too")
	cmd.Flags().Func("holdout", "`last:D` forecasts the last stretch of the first input, as in last:2y; rolling:D:N makes N such forecasts in a row",
		func(text string) (err error) {
			c.Options.Last, c.Options.Forecasts, err = parseHoldout(text)
			return err
		})
	cmd.Flags().StringVar(&c.Folds, "folds", "", "hold out the rows of each label of `COL` in turn; blocks:K makes K folds of rows that lie together")
	cmd.Flags().BoolVar(&c.Options.Refit, "refit", false, "learn the parameters again for each fold, forecast or row")
	exclusive(cmd, "at", "holdout", "folds")
	resultFlags(cmd, &c.Results, "the held-out rows' predictions")
	bandFlags(cmd.Flags(), &c.Options.Bands, &c.Options.Level)
	readingFlags(cmd, &c.HeldOut.Reading)
	savedModelFlags(cmd, &c.Model)
	return p.command(cmd, &c, &c.Model.Path)
}

func newUpdateCommand(p *program) *cobra.Command {
	var u app.Update
	cmd := &cobra.Command{
		Use:   "update MODEL NEW_DATA --model FILE",
		Short: "Add rows to a saved model without starting over",
		Long: `Add rows to a saved model without starting over. NEW_DATA has the columns that the model was fitted
with. --model may name MODEL itself, which is then replaced in one step.`,
		Example: `  gpfit update station.gpfit today.csv --model station.gpfit --keep 5y --on-duplicate replace
  gpfit update station.gpfit 2024.parquet --model new.gpfit --relearn`,
	}
	flags, o := cmd.Flags(), &u.Options
	savingFlags(cmd, &u.Saving)
	require(cmd, "model")
	flags.BoolVar(&o.Relearn, "relearn", false, "learn the parameters again, from the present ones and from fresh starts")
	parsedFlag(flags, &o.Keep, "keep", "drop rows more than `D` before the end of the first input, as in 5y", parseSpan)
	choiceFlag(flags, &o.OnDuplicate, "on-duplicate", "what becomes of a row whose inputs the model has",
		gp.RefuseDuplicate, gp.ReplaceDuplicate, gp.KeepDuplicate, gp.SkipDuplicate)
	skipBadRowsFlag(flags, &o.SkipBadRows)
	readingFlags(cmd, &u.Reading)
	savedModelFlags(cmd, &u.Model)
	return p.command(cmd, &u, &u.Model.Path, &u.Data)
}

func newInspectCommand(p *program) *cobra.Command {
	var i app.Inspect
	cmd := &cobra.Command{
		Use:   "inspect MODEL",
		Short: "Describe a saved model, and write its coefficients",
		Example: `  gpfit inspect station.gpfit --json
  gpfit inspect planar.gpfit --coefficients z.csv --coefficient-covariance cz.csv`,
	}
	fileFlag(cmd, &i.Coefficients, "coefficients", "write the mean of the coefficients z to `FILE`", tableExtensions...)
	fileFlag(cmd, &i.Covariance, "coefficient-covariance", "write their joint covariance to `FILE`, as a square table", tableExtensions...)
	groupsFlag(cmd, &i.Groups)
	return p.command(cmd, &i, &i.Model.Path)
}

func newLearnCommand(p *program) *cobra.Command {
	var l app.Learn
	cmd := &cobra.Command{
		Use:   "learn DATA --x COLS --y COLS",
		Short: "Learn kernel ridge, a classifier, a kernel network or sparse weights",
		Long: `Learn the function that minimises the sum of the rows' losses plus lambda times a penalty.
Lambda, and any length that the kernel leaves out, are chosen by cross-validation.

--plot draws the path of the weights under an l1 penalty, and otherwise the predictions.`,
		Example: `  gpfit learn penguins.csv --x bill_length_mm,bill_depth_mm --y species --loss hinge --model svm.gpfit
  gpfit learn diabetes.csv --x AGE,BMI,BP,S5 --y Y --penalty l1 --plot path.png
  gpfit learn spirals.csv --x x,y --y class --kernel rbf --layers 3,3 --plot classes.png`,
	}
	learnerFlags(cmd, &l)
	fileFlag(cmd, &l.Model, "model", "save the model to `FILE`")
	resultFlags(cmd, &l.Results, "the predictions")
	queryFlags(cmd, &l.Query)
	return p.command(cmd, &l, &l.Data)
}
