package gp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/choose"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// ChooseOptions say what a model is wanted for.
type ChooseOptions struct {
	// At has the query, or a few thousand rows from all over it. Without it, the query is taken to lie among the data.
	At table.Table
	// Bands rules out the models that cannot give them, such as a rough one for a derivative, or one in which the
	// columns of a population or a contrast play no part.
	Bands BandOptions
	// NoLog and NoRobust fix Options.Log and Options.Robust at false, which otherwise leaves them open.
	NoLog, NoRobust bool
}

// Choice is a model to give to Fit or FitGroups.
type Choice struct {
	Observations Observations
	Options      Options
	// Settings are what the choice added to the caller's columns and options.
	Settings []notice.Option
	// LogInputs are the caller's inputs c that have given way to log(c).
	LogInputs []string
	// Changes says that in words, and Method how it was judged.
	Changes, Method string
}

// Choose fills in what the columns and options leave open: the likelihood, kernel, trend, seasons, transform and noise, and
// how labels and covariates act. It compares models on bounded samples of held-out rows that are shaped like the query, and keeps a
// change to the default only if it is clearly better. All groups get one model. Faults in the rows are left to the fit.
func Choose(ctx context.Context, obs Observations, opts Options, purpose ChooseOptions) (_ *Choice, err error) {
	defer typeUsage(&err)
	set, settled, err := settle(obs.dataset(), opts)
	open := opts.open(set, purpose)
	// Exposures, trials and outputs of labels cannot even be read without a likelihood.
	if first := opts; open.Likelihood {
		if first.Likelihood = choose.FirstLikelihoods(set); first.Likelihood != nil {
			set, settled, err = settle(obs.dataset(), first)
		}
	}
	if err != nil {
		return nil, err
	}
	problem := choose.Problem{Set: set, Reading: settled.reading(), Query: purpose.At, Open: open, Seed: opts.Seed, MaxMemory: opts.MaxMemory}
	if open.Likelihood {
		settled.Likelihood = nil
	}
	problem.AsIs, problem.Monotone = opts.asIs(set.Roles, purpose.Bands), slices.Concat(opts.Increasing, opts.Decreasing)
	problem.Population, problem.Contrast = purpose.Bands.Population, purpose.Bands.Contrast.Column
	problem.Try = func(ctx context.Context, t choose.Trial) (choose.Outcome, error) {
		rows, opts, err := settled.forRace(t.Rows, t.Model)
		if err == nil {
			err = purpose.admits(rows, opts)
		}
		if err != nil {
			return choose.Outcome{}, err
		}
		return race(ctx, rows, opts, t)
	}
	if opts.Progress != nil {
		problem.Progress = func(fraction float64) { opts.Progress("choosing a model", fraction) }
	}
	best, err := choose.Best(ctx, problem)
	if err != nil {
		return nil, err
	}
	obs.Columns = columnsOf(withModel(obs.Columns.roles(), best.Model))
	return &Choice{obs, opts.withModel(best.Model), settingsOf(best.Model), best.LogInputs, best.Changes, best.Method}, nil
}

// BetterModel warns, with the code better-model, if a simple change to a default model predicts a small sample of its rows far
// better. It costs a small part of the fit, and nothing for a model whose kernel, trend or noise was given.
func (p *Posterior) BetterModel(ctx context.Context) ([]Warning, error) {
	o := p.opts
	if o.Mean == ConstantMean {
		o.Mean = ""
	}
	open := o.open(p.set, ChooseOptions{})
	if !open.Kernel || !open.Trend || !open.Seasons || !open.Noise || o.Log || o.Robust || p.fitted.CensoredCells() > 0 {
		return nil, nil
	}
	try := func(ctx context.Context, t choose.Trial) (choose.Outcome, error) {
		rows, opts, err := p.opts.forRace(t.Rows, t.Model)
		switch {
		case err != nil:
			return choose.Outcome{}, err
		case t.Own:
			return p.outcome(ctx, rows, opts, t.Plan)
		}
		return race(ctx, rows, opts, t)
	}
	return warningsOf(choose.Better(ctx, choose.Problem{Set: p.set, Reading: o.reading(), Open: open, Seed: o.Seed, Try: try}, len(p.fitted.Learned.Parameters))...), ctx.Err()
}

// open takes options as the caller gave them.
func (o Options) open(set schema.Dataset, purpose ChooseOptions) choose.Open {
	roles := set.Roles
	families, _ := o.families() // settling refuses a fault
	ownNoise := o.NoiseVar != nil || o.Lambda > 0
	// What is given in the units of y would change its meaning under logarithms.
	inUnits := ownNoise || o.Mean == ZeroMean || strings.Contains(o.Kernel.String(), "variance") || strings.Contains(o.Kernel.String(), "cov")
	// An output such as log(y) is on the scale that its user wants.
	isScaled := slices.ContainsFunc(roles.Expressions, func(e table.Expression) bool {
		return slices.Contains(roles.Y, e.Name) && (strings.HasPrefix(e.Text, "log") || strings.HasPrefix(e.Text, "sqrt(")) && strings.HasSuffix(e.Text, ")")
	})
	isLinear := purpose.Bands.Derivative != "" || len(purpose.Bands.Intervals) > 0
	open := choose.Open{
		Kernel: o.Kernel == covariance.Kernel{}, Trend: o.Mean == "", Seasons: len(o.Seasons) == 0,
		Log:    families == nil && !o.Log && !purpose.NoLog && !inUnits && !isScaled && !isLinear,
		Robust: families == nil && !o.Robust && !purpose.NoRobust,
		Noise:  families == nil && !ownNoise && roles.NoiseBy == "" && len(roles.NoiseVaries) == 0,
	}
	isGaussian := o.Log || o.Robust || !open.Noise || roles.HasErrors() || roles.Censored != "" || isLinear ||
		roles.Derivative != "" || len(roles.Intervals) > 0 || set.Operators != nil || set.Vectors != nil
	open.Likelihood = len(o.Likelihood) == 0 && !isGaussian && (!inUnits || roles.Exposure != "" || roles.Trials != "")
	return open
}

// asIs lists the inputs to whose values the options or the query refer.
func (o Options) asIs(roles schema.Roles, bands BandOptions) []string {
	names := append(arrays.Map(o.Steps, func(s Step) string { return s.Input }), bands.Derivative)
	if len(o.Seasons) > 0 {
		names = append(names, roles.X[0])
	}
	return append(names, arrays.Map(bands.Intervals, func(v Interval) string { return v.Input })...)
}

// admits refuses a model that could not answer the query. A fault that any model would meet is the query's own.
func (c ChooseOptions) admits(rows schema.Dataset, opts Options) error {
	if c.Bands.Derivative == "" && len(c.Bands.Intervals) == 0 {
		return nil
	}
	at := c.At
	if at == nil {
		at = rows.Table
	}
	return CheckQuery(Observations{Table: rows.Table, Columns: columnsOf(rows.Roles)}, opts, at.Slice(0, min(at.Rows(), 1)), c.Bands)
}

func withModel(roles schema.Roles, m choose.Model) schema.Roles {
	roles.X, roles.Covariates = slices.Concat(arrays.Map(roles.X, m.InputName), m.Inputs), slices.Concat(roles.Covariates, m.Covariates)
	roles.NoiseVaries, roles.NoiseBy = slices.Concat(roles.NoiseVaries, m.NoiseVaries), cmp.Or(roles.NoiseBy, m.NoiseBy)
	return roles
}

func (o Options) withModel(m choose.Model) Options {
	if m.Kernel != "" {
		o.Kernel = covariance.MustParse(m.Kernel)
	}
	if m.Degree > 0 {
		o.Mean = degrees[m.Degree]
	}
	o.Seasons = slices.Concat(o.Seasons, arrays.Map(m.Seasons, func(s schema.Season) Season { return Season(s) }))
	if m.Likelihoods != nil {
		o.Likelihood = m.Likelihoods
	}
	o.Log, o.Robust = o.Log || m.Log, o.Robust || m.Robust
	return o
}

func settingsOf(m choose.Model) (settings []notice.Option) {
	add := func(given bool, field, value string) {
		if given {
			settings = append(settings, notice.Option{Field: field, Value: value})
		}
	}
	add(m.Inputs != nil, "Columns.X", expr.Join(m.Inputs))
	add(m.Kernel != "", "Options.Kernel", m.Kernel)
	add(m.Degree > 0, "Options.Mean", string(degrees[m.Degree]))
	for _, s := range m.Seasons {
		period := map[bool]string{true: "1y", false: "1d"}[s.Duration == timetext.Year]
		if s.Period > 0 {
			period = strconv.FormatFloat(s.Period, 'g', -1, 64)
		}
		add(true, "Options.Seasons", fmt.Sprintf("%s:%d", period, s.Harmonics))
	}
	add(m.Covariates != nil, "Columns.Covariates", expr.Join(m.Covariates))
	add(m.Likelihoods != nil, "Options.Likelihood", strings.Join(m.Likelihoods, ","))
	add(m.Log, "Options.Log", "true")
	add(len(m.NoiseVaries) > 0, "Columns.NoiseVaries", expr.Join(m.NoiseVaries))
	add(m.NoiseBy != "", "Columns.NoiseBy", m.NoiseBy)
	add(m.Robust, "Options.Robust", "true")
	return settings
}
