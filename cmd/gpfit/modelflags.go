package main

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/table"
)

// modelFlags describe the model to fit.
type modelFlags struct {
	columns gp.Columns
	options gp.Options
	kernel  string
	// steps wait for the data, which says whether an input is a time.
	steps []stepText
}

type stepText struct{ input, value string }

func (m *modelFlags) registerColumns(cmd *cobra.Command) {
	flags, c := cmd.Flags(), &m.columns
	columnsFlag(flags, &c.X, "x", "the input `COLS`: numbers, dates, or labels for the category kernel")
	columnsFlag(flags, &c.Y, "y", "the output `COLS`")
	require(cmd, "x", "y")
	columnsFlag(flags, &c.By, "by", "fit a model to each group of rows that agree in `COLS`")
	columnsFlag(flags, &c.SD, "y-sd", "`COLS` with each row's own standard deviation, one per output")
	columnsFlag(flags, &c.Var, "y-var", "`COLS` with each row's own variance, one per output")
	columnsFlag(flags, &c.Corr, "y-corr", "`COLS` with the correlations of those errors, in the order 12, 13, 23")
	columnsFlag(flags, &c.Cov, "y-cov", "`COLS` with each row's covariance: the upper triangle row by row, or one list column")
	listFlag(flags, &c.Intervals, "interval", "`X=FROM:TO` makes each row the mean of f between two columns", parseInterval)
	flags.StringVar(&c.Derivative, "derivative-column", "", "`COL` names the input along which a row is a derivative, and is empty for a value")
	columnsFlag(flags, &m.options.LonLat, "lonlat", "the inputs `LON,LAT` are degrees on the globe, and lengths are in km")
	parsedFlag(flags, &m.options.TimeUnit, "time-unit", "the `UNIT` of date and timestamp inputs, such as second, hour or year (default day)", parseTimeUnit)
}

func (m *modelFlags) registerModel(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &m.options
	flags.StringVar(&m.kernel, "kernel", "", "the kernel as an `EXPR` such as 'matern32 + periodic(period=1y)', or auto to search (default matern52)")
	choiceFlag(cmd, flags, &o.Mean, "mean", "the trend", gp.ConstantMean, gp.ZeroMean, gp.LinearMean, gp.QuadraticMean)
	columnsFlag(flags, &m.columns.Covariates, "covariates", "further `COLS` of the trend; text becomes indicators")
	listFlag(flags, &m.steps, "step", "`X=V[,V...]` puts a jump in the trend from each V on", m.parseStep)
	listFlag(flags, &o.Seasons, "season", "`PERIOD[:HARMONICS]` of sines and cosines of the first input in the trend", parseSeason)
	choiceFlag(cmd, flags, &o.Outputs, "outputs", "how outputs share the kernel", gp.Correlated, gp.Independent, gp.Shared)
	flags.BoolVar(&o.Log, "log", false, "model log y; errors, thresholds and bands stay in y's units")

	listFlag(flags, &o.NoiseVar, "noise-var", "fix the further white noise at the variances `V[,V...]`; 0 is allowed (default: learned)", parseNumber)
	flags.Func("error-scale", "multiply the rows' own sds by `S[,S...]`, or by a factor per output with the word learn", m.setErrorScale)
	flags.StringVar(&m.columns.NoiseBy, "noise-by", "", "one noise variance for each label of `COL`")
	columnsFlag(flags, &m.columns.NoiseVaries, "noise-varies", "the noise variance is a smooth function of the inputs `COLS`")
	flags.BoolVar(&o.Robust, "robust", false, "heavy-tailed noise, which discounts outliers")
	parsedFlag(flags, &o.Lambda, "lambda", "weigh the rows with the ridge `L`·I (default: the noise covariance)", parsePositive)

	choiceFlag(cmd, flags, &o.Solver, "solver", "the solver", gp.Auto, gp.Dense, gp.StateSpace, gp.Vecchia)
	parsedFlag(flags, &o.Neighbors, "neighbors", "condition each row on `M` neighbours in the vecchia solver (default: chosen)", parseCount)
	parsedFlag(flags, &o.Inducing, "inducing", "use `M` inducing points in the vecchia solver; 0 is none (default: chosen)", parseInducing)
	flags.BoolVar(&o.StandardErrors, "std-errors", false, "compute the parameters' standard errors even where that is slow")
	skipBadRowsFlag(flags, &o.SkipBadRows)
}

func skipBadRowsFlag(flags *pflag.FlagSet, skip *bool) {
	flags.BoolVar(skip, "skip-bad-rows", false, "skip and count rows that would be refused, such as those with a negative error")
}

func (m *modelFlags) parseKernel() (err error) {
	if m.kernel == "" {
		return nil
	}
	if m.options.Kernel, err = covariance.Parse(m.kernel); err != nil {
		return usagef("--kernel: %w", err)
	}
	return nil
}

// parseStep reads X=V, or a further V of the step before it.
func (m *modelFlags) parseStep(text string) (stepText, error) {
	if input, value, ok := strings.Cut(text, "="); ok {
		return stepText{input, value}, nil
	}
	if len(m.steps) == 0 {
		return stepText{}, errors.New("it must be X=V, as in date=2017-09-08")
	}
	return stepText{m.steps[len(m.steps)-1].input, text}, nil
}

// resolveSteps reads each step's value as a date or a number, as its column among the inputs is.
func (m *modelFlags) resolveSteps(inputs table.Table) error {
	for _, text := range m.steps {
		step := gp.Step{Input: text.input}
		column, err := inputs.Column(text.input)
		if err == nil && column.Tick > 0 {
			step.Time, err = timetext.ParseTime(text.value)
		} else if err == nil {
			step.At, err = parseNumber(text.value)
		}
		if err != nil {
			return usagef("--step %s=%s: %w", text.input, text.value, err)
		}
		m.options.Steps = append(m.options.Steps, step)
	}
	return nil
}

func (m *modelFlags) setErrorScale(text string) error {
	m.options.ErrorScale, m.options.LearnErrorScale = nil, text == "learn"
	if m.options.LearnErrorScale {
		return nil
	}
	for item := range strings.SplitSeq(text, ",") {
		scale, err := parseNumber(strings.TrimSpace(item))
		if err != nil {
			return errors.New("it must be a number, one for each output, or the word learn")
		}
		m.options.ErrorScale = append(m.options.ErrorScale, scale)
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
