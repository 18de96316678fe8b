package main

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/export/plot"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/representer"
)

type learnFlags struct {
	predictFlags
	data                   representer.Data
	options                representer.Options
	intercept, standardize bool
	model                  string
}

func newLearnCommand(a *app) *cobra.Command {
	var flags learnFlags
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
	flags.registerProblem(cmd)
	fileFlag(cmd, &flags.model, "model", "save the model to `FILE`")
	flags.results.register(cmd, "the predictions")
	flags.query.register(cmd)
	return a.command(cmd, []string{"DATA"}, func(ctx context.Context, args []string) error {
		return a.runLearn(ctx, args[0], &flags)
	})
}

func (l *learnFlags) registerProblem(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &l.options
	columnsFlag(flags, &l.data.X, "x", "the input `COLS`; text becomes indicators")
	columnsFlag(flags, &l.data.Y, "y", "the output `COLS`, or one column of classes")
	require(cmd, "x", "y")
	flags.StringVar(&l.data.Derivative, "derivative-column", "", "`COL` names the input along which a row is a derivative, and is empty for a value")
	flags.StringVar((*string)(&o.Loss), "loss", "", "the loss, as a `WORD`: squared, hinge, logistic (default: logistic for text, else squared)")
	must(cmd.RegisterFlagCompletionFunc("loss", cobra.FixedCompletions([]string{"squared", "hinge", "logistic"}, cobra.ShellCompDirectiveNoFileComp)))
	choiceFlag(cmd, flags, &o.Penalty, "penalty", "the penalty", representer.L2, representer.L1, representer.L1Squared)
	parsedFlag(flags, &o.Lambda, "lambda", "the factor `L` of the penalty (default: by cross-validation)", parsePositive)
	parsedFlag(flags, &o.Kernel, "kernel", "the kernel as an `EXPR`, in the data's units (default rbf)", covariance.Parse)
	parsedFlag(flags, &o.Features, "features", "explicit `FEATURES` in place of a kernel: linear, poly:D or integers (default under l1: linear)", representer.ParseFeatures)
	listFlag(flags, &o.Layers, "layers", "the widths `W,W,…` of a network's hidden layers", parseCount)
	flags.StringVar((*string)(&o.Activation), "activation", "", "pass the outputs through a `WORD`: sigmoid or tanh")
	flags.BoolVar(&l.intercept, "intercept", true, "fit an intercept, which is not penalised")
	flags.BoolVar(&l.standardize, "standardize", true, "penalise each weight times its feature's sd, and scale chosen lengths by each input's sd")
	parsedFlag(flags, &o.Tolerance, "tolerance", "stop when the optimality conditions hold to `T` (default 1e-6, or 1e-4 for a network)", parsePositive)
	parsedFlag(flags, &o.MaxIterations, "max-iterations", "give up after `N` outer steps (default 500)", parseCount)
	parsedFlag(flags, &o.TimeUnit, "time-unit", "the `UNIT` of date and timestamp inputs (default day)", parseTimeUnit)
}

func (a *app) runLearn(ctx context.Context, path string, flags *learnFlags) error {
	o := flags.options
	o.NoIntercept, o.NoStandardize = !flags.intercept, !flags.standardize
	o.Path = flags.results.plot != "" && o.Penalty != representer.L2
	o.Seed, o.Resources = a.seed, representer.Resources(a.resources())
	if err := o.Validate(); err != nil {
		return usageError{err}
	}
	src, err := a.files.source("DATA", path)
	if err != nil {
		return err
	}
	if err := flags.query.name(a.files); err != nil {
		return err
	}
	saved, err := a.files.create("--model", flags.model)
	if err != nil {
		return err
	}
	out, err := a.createResults(flags.results)
	if err != nil {
		return err
	}
	m, err := a.learn(ctx, src, flags, o)
	if err != nil {
		return err
	}
	summary, warnings := m.summary()
	a.console.warn(warnings...)
	if err := saved.save(func(w io.Writer) error { return modelfile.WriteLearner(w, m.Model) }); err != nil {
		return err
	}
	if err := a.showLearned(ctx, m, flags.predictFlags, out, o.Path); err != nil {
		return err
	}
	return a.printFit(summary)
}

func (a *app) learn(ctx context.Context, src ingest.Source, flags *learnFlags, o representer.Options) (learner, error) {
	// A process's outputs must be numbers, and these may be labels, so they are read as covariates are.
	columns := gp.Columns{X: flags.data.X, Covariates: flags.data.Y, Derivative: flags.data.Derivative}
	file, err := a.read(ctx, src, columns, a.readOptions(flags.query.readFlags, nil))
	if err != nil {
		return learner{}, err
	}
	data := representer.Data{Table: file.Table, X: file.Columns.X, Y: file.Columns.Covariates, Derivative: columns.Derivative}
	if err := a.checkLearnedQuery(ctx, flags.query, data, o.TimeUnit); err != nil {
		return learner{}, err
	}
	m, err := representer.Learn(ctx, data, o)
	return learner{m}, file.Locate(asUsage(err))
}

// checkLearnedQuery finds a bad grid, or a query file without the inputs, before the learning starts.
func (a *app) checkLearnedQuery(ctx context.Context, flags queryFlags, data representer.Data, timeUnit time.Duration) error {
	if flags.grid != "" {
		_, err := makeRows(flags.grid, asObservations(data), timeUnit)
		return err
	}
	if flags.at == "" || flags.at == stdio {
		return nil
	}
	q, err := a.openFile(ctx, flags, asObservations(data))
	if err == nil {
		q.close()
	}
	return err
}

// asUsage marks a fault in the options as one in the command line.
func asUsage(err error) error {
	if _, wrong := errors.AsType[*representer.OptionError](err); wrong {
		return usageError{err}
	}
	return err
}

// showLearned draws the path of the weights if that is wanted, and predicts for the other results.
func (a *app) showLearned(ctx context.Context, m learner, flags predictFlags, out results, path bool) error {
	if path {
		picture := results{picture: out.picture, format: out.format}
		if err := a.finish(picture, func() (*plot.Figure, error) { return plot.WeightPath(m.Model) }); err != nil {
			return err
		}
		out.picture = nil
	}
	if out.table != nil || out.picture != nil {
		return a.predictAfterFit(ctx, m, nil, flags, out)
	}
	if flags.query.at != "" || flags.query.grid != "" {
		a.console.warn(gp.Warning{Code: "unused-query", Text: "nothing was predicted, since --out is not given"})
	}
	return nil
}
