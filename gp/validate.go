package gp

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gpfit/gpfit/table"
)

// Stated limits, far above real use.
const (
	maxInputs       = 1000
	maxOutputs      = 100
	maxTrendColumns = 2000
	maxNoiseLevels  = 1000
	maxParameters   = 6000
	maxHarmonics    = 100
	maxNeighbors    = 1000
	maxInducing     = 10000

	// maxScale bounds an output's sd, and its inverse, so that variances can be written down.
	maxScale = 1e140
	// maxScaleRatio bounds the ratio of two outputs' sds, which share one unit in the solvers.
	maxScaleRatio = 1e60
	// maxRidge bounds λ over an output's variance, which V + wᵀ(N − Λ)w then loses to rounding.
	maxRidge = 1e10
)

func optionErrorf(format string, args ...any) error {
	return &OptionError{Reason: fmt.Sprintf(format, args...)}
}

// require returns an OptionError unless ok.
func require(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return optionErrorf(format, args...)
}

func oneOf[T ~string](what string, value T, allowed ...T) error {
	return require(slices.Contains(allowed, value), "%s %q is not one of %q", what, value, allowed)
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func nonNegative(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !finite(v) || v < 0 })
}

// perOutput repeats a single value for every output.
func perOutput(values []float64, q int) []float64 {
	if len(values) == 1 {
		return slices.Repeat(values, q)
	}
	if len(values) == 0 {
		return nil
	}
	return slices.Clone(values)
}

// settled returns the options with defaults filled in, or what is wrong with them.
func (o Options) settled(c Columns) (Options, error) {
	q := len(c.Y)
	o.Outputs, o.Mean, o.Solver = cmp.Or(o.Outputs, Correlated), cmp.Or(o.Mean, ConstantMean), cmp.Or(o.Solver, Auto)
	o.TimeUnit = cmp.Or(o.TimeUnit, table.Day)
	o.NoiseVar, o.ErrorScale = perOutput(o.NoiseVar, q), perOutput(o.ErrorScale, q)
	o.Steps, o.Seasons, o.LonLat = slices.Clone(o.Steps), slices.Clone(o.Seasons), slices.Clone(o.LonLat)
	return o, cmp.Or(
		c.validate(),
		oneOf("the coupling of outputs", o.Outputs, Correlated, Independent, Shared),
		oneOf("the mean", o.Mean, ZeroMean, ConstantMean, LinearMean, QuadraticMean),
		oneOf("the solver", o.Solver, Auto, Dense, StateSpace, Vecchia),
		require(o.TimeUnit > 0, "the time unit must be positive"),
		require(o.MaxMemory >= 0, "the memory limit cannot be negative"),
		require(o.Neighbors >= 0 && o.Neighbors <= maxNeighbors, "--neighbors must be from 1 to %d", maxNeighbors),
		require(o.Inducing <= maxInducing, "--inducing must be at most %d", maxInducing),
		require(!o.Log || c.Derivative == "" && len(c.Intervals) == 0, logOperatorRefusal),
		o.validateNoise(c),
		o.validateGlobe(c),
		o.validateTrend(c),
	)
}

const logOperatorRefusal = "--log takes no intervals or derivatives, since the logarithm of a mean or slope is not that of log y"

func (o Options) validateNoise(c Columns) error {
	q := len(c.Y)
	return cmp.Or(
		require(nonNegative(o.Lambda), "--lambda must be a positive number"),
		require(o.NoiseVar == nil || len(o.NoiseVar) == q, "--noise-var needs one value, or one for each of the %d outputs", q),
		require(nonNegative(o.NoiseVar...), "--noise-var cannot be negative or infinite"),
		require(o.NoiseVar == nil || c.NoiseBy == "" && len(c.NoiseVaries) == 0,
			"--noise-var fixes the noise, which --noise-by and --noise-varies would learn; give one or the other"),
		require(o.ErrorScale == nil || len(o.ErrorScale) == q, "--error-scale needs one value, or one for each of the %d outputs", q),
		require(nonNegative(o.ErrorScale...), "--error-scale cannot be negative or infinite"),
		require(o.ErrorScale == nil || !o.LearnErrorScale, "the error scale cannot be both fixed and learned"),
		require(o.ErrorScale == nil && !o.LearnErrorScale || len(c.errorNames()) > 0,
			"--error-scale needs the rows' own errors: give --y-sd, --y-var or --y-cov"),
	)
}

func (o Options) validateGlobe(c Columns) error {
	if len(o.LonLat) == 0 {
		return nil
	}
	return require(len(o.LonLat) == 2 && o.LonLat[0] != o.LonLat[1] &&
		slices.Contains(c.X, o.LonLat[0]) && slices.Contains(c.X, o.LonLat[1]),
		"--lonlat must name two of the inputs (%s)", strings.Join(c.X, ", "))
}

func (o Options) validateTrend(c Columns) error {
	var err error
	for _, s := range o.Steps {
		err = cmp.Or(err, c.requireInput("--step", s.Input), require(finite(s.At), "--step needs a finite value"))
	}
	for _, s := range o.Seasons {
		err = cmp.Or(err,
			require(nonNegative(s.Period) && s.Duration >= 0 && (s.Period > 0) != (s.Duration > 0), "--season needs one positive period"),
			require(s.Harmonics >= 0 && s.Harmonics <= maxHarmonics, "--season takes from 1 to %d harmonics", maxHarmonics))
	}
	return err
}

func (c Columns) requireInput(flag, name string) error {
	return require(slices.Contains(c.X, name), "%s names %q, which is not an input; the inputs are %s",
		flag, name, strings.Join(c.X, ", "))
}

func (c Columns) validate() error {
	q := len(c.Y)
	sized := func(flag string, names []string, sizes ...int) error {
		return require(len(names) == 0 || slices.Contains(sizes, len(names)),
			"with %d output(s), %s needs %d column(s), not %d", q, flag, sizes[0], len(names))
	}
	err := cmp.Or(
		require(len(c.X) > 0 && q > 0, "name at least one input (--x) and one output (--y)"),
		require(len(c.X) <= maxInputs, "%d inputs are past the limit of %d; name fewer in --x", len(c.X), maxInputs),
		require(q <= maxOutputs, "%d outputs are past the limit of %d; fit them in smaller sets", q, maxOutputs),
		require(len(distinct(c.X, c.Y)) == len(c.X)+q, "the inputs and outputs must be different columns, each named once"),
		require(len(distinct(c.Covariates, c.Y)) == len(c.Covariates)+q, "each covariate must be named once, and cannot be an output"),
		require(len(distinct(c.By, c.X, c.Y)) == len(c.By)+len(c.X)+q, "each --by column must be named once, and cannot be an input or output"),
		require(min(len(c.SD), 1)+min(len(c.Var), 1)+min(len(c.Cov), 1) <= 1, "give only one of --y-sd, --y-var and --y-cov"),
		require(len(c.Corr) == 0 || len(c.SD)+len(c.Var) > 0, "--y-corr goes with --y-sd or --y-var"),
		sized("--y-sd", c.SD, q), sized("--y-var", c.Var, q),
		sized("--y-corr", c.Corr, q*(q-1)/2), sized("--y-cov", c.Cov, q*(q+1)/2, q*q),
	)
	for _, v := range c.Intervals {
		first, _ := c.interval(v.Input)
		err = cmp.Or(err, c.requireInput("--interval", v.Input), require(first == v, "input %q has two intervals", v.Input))
	}
	return err
}
