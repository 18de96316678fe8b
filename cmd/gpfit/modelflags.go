package main

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/app"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/solver/auto"
	"github.com/gpfit/gpfit/representer"
)

func columnFlags(cmd *cobra.Command, f *app.Fit) {
	flags, c := cmd.Flags(), &f.Columns
	columnsFlag(flags, &c.X, "x", "the input `COLS`: numbers, dates, or labels for the category kernel")
	columnsFlag(flags, &c.Y, "y", "the output `COLS`")
	require(cmd, "x", "y")
	columnsFlag(flags, &c.By, "by", "fit a model to each group of rows that agree in `COLS`")
	columnsFlag(flags, &c.SD, "y-sd", "`COLS` with each row's own standard deviation, one per output")
	columnsFlag(flags, &c.Var, "y-var", "`COLS` with each row's own variance, one per output")
	columnsFlag(flags, &c.Corr, "y-corr", "`COLS` with the correlations of those errors, in the order 12, 13, 23")
	columnsFlag(flags, &c.Cov, "y-cov", "`COLS` with each row's covariance: the upper triangle row by row, or one list column")
	flags.StringVar(&c.Exposure, "exposure", "", "the mean of a count or amount is `COL` times exp(f)")
	flags.StringVar(&c.Trials, "trials", "", "a binomial output counts the successes in `COL` trials")
	flags.StringVar(&c.Censored, "censored", "", "`COL` says that the truth is below a row's output (-1, < or below) or above it (1, > or above)")
	listFlag(flags, &c.Intervals, "interval", "`X=FROM:TO` makes each row the mean of f between two columns", parseInterval)
	flags.StringVar(&c.Derivative, "derivative-column", "", derivativeColumnUsage)
	columnsFlag(flags, &f.Options.LonLat, "lonlat", "the inputs `LON,LAT` are degrees on the globe, and lengths are in km")
	parsedFlag(flags, &f.Options.TimeUnit, "time-unit", "the `UNIT` of date and timestamp inputs, such as second, hour or year (default day)", parseTimeUnit)
}

const derivativeColumnUsage = "`COL` names the input along which a row is a derivative, and is empty for a value"

func modelFlags(cmd *cobra.Command, f *app.Fit) {
	flags, o := cmd.Flags(), &f.Options
	flags.StringVar(&f.Kernel, "kernel", "", "the kernel as an `EXPR` such as 'matern32 + periodic(period=1y)', or auto to search (default matern52, or matern32 under a likelihood with up to four inputs)")
	choiceFlag(flags, &o.Mean, "mean", "the trend", gp.ConstantMean, gp.ZeroMean, gp.LinearMean, gp.QuadraticMean)
	columnsFlag(flags, &f.Columns.Covariates, "covariates", "further `COLS` of the trend; text becomes indicators")
	listFlag(flags, &f.Steps, "step", "`X=V[,V...]` puts a jump in the trend from each V on", stepParser())
	listFlag(flags, &o.Seasons, "season", "`PERIOD[:HARMONICS]` of sines and cosines of the first input in the trend", parseSeason)
	columnsFlag(flags, &o.Increasing, "increasing", "f never falls along the input `X`")
	columnsFlag(flags, &o.Decreasing, "decreasing", "f never rises along the input `X`")
	choiceFlag(flags, &o.Outputs, "outputs", "how outputs share the kernel", gp.Correlated, gp.Independent, gp.Shared)
	flags.BoolVar(&o.Log, "log", false, "model log y; errors, thresholds and bands stay in y's units")

	flags.Func("likelihood", "`NAME[,NAME...]` for all outputs or each: "+strings.Join(likelihood.Names(), ", ")+" (default gaussian)", func(text string) error {
		o.Likelihood = append(o.Likelihood, expr.Split(text)...)
		return nil
	})
	must(flags.SetAnnotation("likelihood", choicesKey, likelihood.Names()))
	listFlag(flags, &o.NoiseVar, "noise-var", "fix the further white noise at the variances `V[,V...]`; 0 is allowed (default: learned)", app.ParseNumber)
	flags.Func("error-scale", "multiply the rows' own sds by `S[,S...]`, or by a factor per output with the word learn", func(text string) error { return setErrorScale(o, text) })
	flags.StringVar(&f.Columns.NoiseBy, "noise-by", "", "one noise variance for each label of `COL`")
	columnsFlag(flags, &f.Columns.NoiseVaries, "noise-varies", "the noise variance is a smooth function of the inputs `COLS`")
	flags.BoolVar(&o.Robust, "robust", false, "heavy-tailed noise, which discounts outliers")
	parsedFlag(flags, &o.Lambda, "lambda", "weigh the rows with the ridge `L`·I (default: the noise covariance)", parsePositive)

	choiceFlag(flags, &o.Solver, "solver", "the solver", arrays.Map(auto.Names(), func(name string) gp.Solver { return gp.Solver(name) })...)
	parsedFlag(flags, &o.Neighbors, "neighbors", "condition each row on `M` neighbours in the vecchia solver (default: chosen)", parseCount)
	parsedFlag(flags, &o.Inducing, "inducing", "use `M` inducing points in the vecchia solver; 0 is none (default: chosen)", parseInducing)
	parametersFlag(cmd, &o.Parameters)
	flags.BoolVar(&o.StandardErrors, "std-errors", false, "compute the parameters' standard errors even where that is slow")
	skipBadRowsFlag(flags, &o.SkipBadRows)
}

func skipBadRowsFlag(flags *pflag.FlagSet, skip *bool) {
	flags.BoolVar(skip, "skip-bad-rows", false, "skip and count rows that would be refused, such as those with a negative error")
}

func learnerFlags(cmd *cobra.Command, l *app.Learn) {
	flags, o := cmd.Flags(), &l.Options
	columnsFlag(flags, &l.Columns.X, "x", "the input `COLS`; text becomes indicators")
	columnsFlag(flags, &l.Columns.Y, "y", "the output `COLS`, or one column of classes")
	require(cmd, "x", "y")
	flags.StringVar(&l.Columns.Derivative, "derivative-column", "", derivativeColumnUsage)
	flags.StringVar((*string)(&o.Loss), "loss", "", "the loss, as a `WORD`: squared, hinge, logistic (default: logistic for text, else squared)")
	must(flags.SetAnnotation("loss", choicesKey, []string{"squared", "hinge", "logistic"}))
	choiceFlag(flags, &o.Penalty, "penalty", "the penalty", representer.L2, representer.L1, representer.L1Squared)
	parsedFlag(flags, &o.Lambda, "lambda", "the factor `L` of the penalty (default: by cross-validation)", parsePositive)
	parsedFlag(flags, &o.Kernel, "kernel", "the kernel as an `EXPR`, in the data's units (default rbf)", covariance.Parse)
	parsedFlag(flags, &o.Features, "features", "explicit `FEATURES` in place of a kernel: linear, poly:D or integers (default under l1: linear)", representer.ParseFeatures)
	listFlag(flags, &o.Layers, "layers", "the widths `W,W,…` of a network's hidden layers", parseCount)
	flags.StringVar((*string)(&o.Activation), "activation", "", "pass the outputs through a `WORD`: sigmoid or tanh")
	intercept := flags.Bool("intercept", true, "fit an intercept, which is not penalised")
	standardize := flags.Bool("standardize", true, "penalise each weight times its feature's sd, and scale chosen lengths by each input's sd")
	cmd.PersistentPreRun = func(*cobra.Command, []string) { o.NoIntercept, o.NoStandardize = !*intercept, !*standardize }
	parsedFlag(flags, &o.Tolerance, "tolerance", "stop when the optimality conditions hold to `T` (default 1e-6, or 1e-4 for a network)", parsePositive)
	parsedFlag(flags, &o.MaxIterations, "max-iterations", "give up after `N` outer steps (default 500)", parseCount)
	parsedFlag(flags, &o.TimeUnit, "time-unit", "the `UNIT` of date and timestamp inputs (default day)", parseTimeUnit)
}

// stepParser reads X=V, or a further V of the step before it.
func stepParser() func(string) (app.Step, error) {
	var step app.Step
	return func(text string) (app.Step, error) {
		if input, value, ok := strings.Cut(text, "="); ok {
			step = app.Step{Input: input, Value: value}
		} else if step.Value = text; step.Input == "" {
			return step, errors.New("it must be X=V, as in date=2017-09-08")
		}
		return step, nil
	}
}

func setErrorScale(o *gp.Options, text string) (err error) {
	o.ErrorScale, err = parseList(text, app.ParseNumber)
	if o.LearnErrorScale = text == "learn"; err != nil && !o.LearnErrorScale {
		return errors.New("it must be a number, one for each output, or the word learn")
	}
	return nil
}

func parseInterval(text string) (gp.Interval, error) {
	input, ends, _ := strings.Cut(text, "=")
	from, to, _ := strings.Cut(ends, ":")
	if input == "" || from == "" || to == "" {
		return gp.Interval{}, errors.New("it must be X=FROM:TO, where FROM and TO are columns")
	}
	return gp.Interval{Input: input, From: from, To: to}, nil
}

func parseSeason(text string) (gp.Season, error) {
	period, harmonics, counted := strings.Cut(text, ":")
	span, err := parseSpan(period)
	season := gp.Season{Period: span.Length, Duration: span.Duration}
	if err == nil && counted {
		season.Harmonics, err = parseCount(harmonics)
	}
	return season, err
}

func parseTimeUnit(text string) (time.Duration, error) {
	if span, err := parseSpan(text); err == nil && span.Duration > 0 {
		return span.Duration, nil
	}
	return timetext.ParseUnit(text)
}

func parseInducing(text string) (int, error) {
	if text == "0" {
		return -1, nil
	}
	return parseCount(text)
}
