package gp_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/table"
)

// outcome is a kind of measurement, with its log density written apart from the library's.
type outcome struct {
	name    string
	options gp.Options
	columns gp.Columns
	// draw and logDensity take the row's size, which is in the column n.
	draw       func(f, size float64, rng *rand.Rand) float64
	logDensity func(y, f, size float64) float64
}

const censorLimit, censorNoise = 0.2, 0.4

func logistic(f float64) float64 { return 1 / (1 + math.Exp(-f)) }

func drawPoisson(mean float64, rng *rand.Rand) float64 {
	return distuv.Poisson{Lambda: mean, Src: rng}.Rand()
}

func drawGamma(shape, mean float64, rng *rand.Rand) float64 {
	return distuv.Gamma{Alpha: shape, Beta: shape / mean, Src: rng}.Rand()
}

func under(name string) gp.Options { return gp.Options{Likelihood: []string{name}} }

var outcomes = []outcome{
	{"poisson", under("poisson"), gp.Columns{Exposure: "n"},
		func(f, n float64, rng *rand.Rand) float64 { return drawPoisson(n*math.Exp(f), rng) },
		func(y, f, n float64) float64 { return y*f - n*math.Exp(f) }},
	{"negbin", under("negbin(size=2)"), gp.Columns{Exposure: "n"},
		func(f, n float64, rng *rand.Rand) float64 { return drawPoisson(drawGamma(2, n*math.Exp(f), rng), rng) },
		func(y, f, n float64) float64 { return y*f - (y+2)*math.Log(2+n*math.Exp(f)) }},
	{"yes or no", under("binomial"), gp.Columns{},
		func(f, _ float64, rng *rand.Rand) float64 { return distuv.Bernoulli{P: logistic(f), Src: rng}.Rand() },
		func(y, f, _ float64) float64 { return y*f - math.Log1p(math.Exp(f)) }},
	{"binomial", under("binomial"), gp.Columns{Trials: "n"},
		func(f, n float64, rng *rand.Rand) float64 {
			return distuv.Binomial{N: n, P: logistic(f), Src: rng}.Rand()
		},
		func(y, f, n float64) float64 { return y*f - n*math.Log1p(math.Exp(f)) }},
	{"gamma", under("gamma(shape=1.5)"), gp.Columns{},
		func(f, _ float64, rng *rand.Rand) float64 { return drawGamma(1.5, math.Exp(f), rng) },
		func(y, f, _ float64) float64 { return -1.5 * (y*math.Exp(-f) + f) }},
	{"tweedie", under("tweedie(dispersion=2, power=1.5)"), gp.Columns{},
		func(f, _ float64, rng *rand.Rand) float64 {
			if count := drawPoisson(math.Exp(f/2), rng); count > 0 {
				return drawGamma(count, count*math.Exp(f/2), rng)
			}
			return 0
		},
		func(y, f, _ float64) float64 { return -y*math.Exp(-f/2) - math.Exp(f/2) }},
	{"censored", gp.Options{NoiseVar: []float64{censorNoise * censorNoise}}, gp.Columns{Censored: "side"},
		func(f, _ float64, rng *rand.Rand) float64 { return max(f+censorNoise*rng.NormFloat64(), censorLimit) },
		func(y, f, _ float64) float64 {
			if y == censorLimit {
				return math.Log(distuv.UnitNormal.CDF((y - f) / censorNoise))
			}
			return -square((y-f)/censorNoise) / 2
		}},
}

// observe measures f at each x.
func (o outcome) observe(x, f []float64, rng *rand.Rand) gp.Observations {
	n := tabulate(len(x), func(i int) float64 { return float64(1 + i%3) })
	y := tabulate(len(x), func(i int) float64 { return o.draw(f[i], n[i], rng) })
	side := mapped(y, func(y float64) float64 { return -float64(arith.Bit(y == censorLimit)) })
	o.columns.X, o.columns.Y = []string{"x"}, []string{"y"}
	return gp.Observations{Table: table.Table{col("x", x...), col("y", y...), col("n", n...), col("side", side...)}, Columns: o.columns}
}

func (o outcome) wave(seed uint64, rows int) gp.Observations {
	x := evenly(0, 6, rows)
	return o.observe(x, mapped(x, func(x float64) float64 { return 1.2 * math.Sin(1.5*x) }), seeded(seed))
}

// learned leaves the likelihood's own parameters free.
func (o outcome) learned() gp.Options {
	return gp.Options{Likelihood: arrays.Map(o.options.Likelihood, func(text string) string { return strings.Split(text, "(")[0] })}
}

func eachOutcome(t *testing.T, test func(t *testing.T, o outcome)) {
	for _, o := range outcomes {
		t.Run(o.name, func(t *testing.T) {
			t.Parallel()
			test(t, o)
		})
	}
}

// onLink returns the means and sds of f.
func onLink(b *gp.Bands) (mean, sd []float64) {
	if o := b.Outputs[0]; o.Likelihood != "" {
		return o.LinkMean, o.LinkSD
	}
	return b.Outputs[0].Mean, b.Outputs[0].Latent.SD
}

// sliceSampled returns the moments of f at the rows, by elliptical slice sampling under a Matérn 3/2 kernel of variance 1
// and length 1.5. Its constant has a flat prior, and takes Metropolis steps.
func sliceSampled(o outcome, obs gp.Observations, steps int) (mean, sd []float64) {
	x, y, size, rng := obs.Table[0].Floats, obs.Table[1].Floats, obs.Table[2].Floats, seeded(9)
	n := len(x)
	prior := mat.NewSymDense(n, tabulate(n*n, func(k int) float64 {
		r := math.Sqrt(3) * math.Abs(x[k/n]-x[k%n]) / 1.5
		return (1+r)*math.Exp(-r) + 1e-9*float64(arith.Bit(k/n == k%n))
	}))
	normal, _ := distmv.NewNormal(make([]float64, n), prior, rng)
	var precision mat.VecDense
	_ = precision.SolveVec(prior, mat.NewVecDense(n, slices.Repeat([]float64{1}, n)))
	logLikelihood := func(g []float64, level float64) (sum float64) {
		for i, v := range g {
			sum += o.logDensity(y[i], v+level, size[i])
		}
		return sum
	}
	g, trial, other, level := make([]float64, n), make([]float64, n), make([]float64, n), 0.0
	mean, sd, present := make([]float64, n), make([]float64, n), logLikelihood(g, 0)
	for step := range steps + 500 {
		normal.Rand(other)
		angle, bar := 2*math.Pi*rng.Float64(), present-rng.ExpFloat64()
		for low, high := angle-2*math.Pi, angle; ; angle = low + (high-low)*rng.Float64() {
			floats.AddScaled(floats.ScaleTo(trial, math.Cos(angle), g), math.Sin(angle), other)
			if present = logLikelihood(trial, level); present > bar {
				break
			} else if angle < 0 {
				low = angle
			} else {
				high = angle
			}
		}
		g, trial = trial, g
		if moved := level + 0.4*rng.NormFloat64(); logLikelihood(g, moved) > present-rng.ExpFloat64() {
			level, present = moved, logLikelihood(g, moved)
		}
		// Given f itself, the constant is Gaussian.
		total := mat.Sum(&precision)
		shift := floats.Dot(precision.RawVector().Data, g)/total + rng.NormFloat64()/math.Sqrt(total)
		floats.AddConst(-shift, g)
		for i := 0; i < n && step >= 500; i++ {
			f := g[i] + level + shift
			mean[i], sd[i] = mean[i]+f/float64(steps), sd[i]+f*f/float64(steps)
		}
		level += shift
	}
	return mean, tabulate(n, func(i int) float64 { return math.Sqrt(sd[i] - mean[i]*mean[i]) })
}

func TestEveryLikelihoodAgreesWithMCMCInEverySolver(t *testing.T) {
	if testing.Short() {
		t.Skip("a long chain")
	}
	eachOutcome(t, func(t *testing.T, o outcome) {
		obs := o.wave(1, 30)
		wantMean, wantSD := sliceSampled(o, obs, 100000)
		for _, s := range allSolvers {
			opts := o.options
			opts.Solver, opts.Kernel = s, covariance.MustParse("matern32(variance=1, length=1.5)")
			mean, sd := onLink(bandsAt(t, fitted(t, obs, opts), obs.Table))
			var worstMean, worstSD float64
			for i := range mean {
				worstMean, worstSD = max(worstMean, math.Abs(mean[i]-wantMean[i])/wantSD[i]), max(worstSD, math.Abs(sd[i]/wantSD[i]-1))
			}
			if t.Logf("%s: means within %.3f sd, and sds within %.1f%%", s, worstMean, 100*worstSD); !(worstMean < 0.1 && worstSD < 0.1) {
				t.Fail()
			}
		}
	})
}

func TestLearningEndsWhereTheEvidenceIsLevel(t *testing.T) {
	eachOutcome(t, func(t *testing.T, o outcome) {
		obs, opts := o.wave(2, 150), o.learned()
		// Bounds take the place of the priors, so the evidence alone is maximised.
		opts.Mean, opts.Parameters, opts.Kernel = gp.ZeroMean, gp.Best, covariance.MustParse("matern52(variance~1[0.001:30], length~1[0.01:100])")
		best := fitted(t, obs, opts).Summary()
		for k := range best.Parameters {
			for _, factor := range []float64{0.93, 1.07} {
				v := tabulate(len(best.Parameters), func(j int) float64 { return best.Parameters[j].Value })
				v[k] *= factor
				moved := fixed(opts, fmt.Sprintf("matern52(variance=%v, length=%v)", v[0], v[1]))
				switch o.name {
				case "censored":
					moved.NoiseVar = v[2:]
				case "negbin":
					moved.Likelihood = []string{fmt.Sprintf("negbin(size=%v)", v[2])}
				case "gamma":
					moved.Likelihood = []string{fmt.Sprintf("gamma(shape=%v)", v[2])}
				case "tweedie":
					moved.Likelihood = []string{fmt.Sprintf("tweedie(dispersion=%v, power=%v)", v[2], v[3])}
				}
				if got := fitted(t, obs, moved).Summary().LogEvidence; got > best.LogEvidence+0.003 {
					t.Errorf("%g times %s gains %.4f", factor, best.Parameters[k].Name, got-best.LogEvidence)
				}
			}
		}
	})
}

func TestOneCountHasItsTextbookEvidence(t *testing.T) {
	// With f ~ N(0, ¼), P(3 events in an exposure of 2) = ∫ Poisson(3; 2eᶠ) N(f) df.
	obs := gp.Observations{Table: table.Table{col("x", 0), col("y", 3), col("n", 2)}, Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}, Exposure: "n"}}
	opts := fixed(under("poisson"), "rbf(variance=0.25, length=1)")
	opts.Mean = gp.ZeroMean
	want := quad.Fixed(func(f float64) float64 {
		return distuv.Poisson{Lambda: 2 * math.Exp(f)}.Prob(3) * distuv.Normal{Sigma: 0.5}.Prob(f)
	}, -4, 4, 100, nil, 0)
	nearly(t, "the log evidence", fitted(t, obs, opts).Summary().LogEvidence, math.Log(want), 1e-5)

	// A measurement of 700 and, far from it, one below 50, with log y ~ N(0, 30 + 6).
	obs = gp.Series([]float64{0, 100}, []float64{700, 50})
	obs.Table[1].Censored = []int8{0, -1}
	opts = fixed(gp.Options{Mean: gp.ZeroMean, Log: true}, "rbf(variance=30, length=1)", 6)
	law := distuv.LogNormal{Sigma: 6}
	nearly(t, "the log evidence of a limit", fitted(t, obs, opts).Summary().LogEvidence, math.Log(law.Prob(700)*law.CDF(50)), 1e-8)
}

func TestBandsAndDrawsOfAFamilyAreOnTheDataScale(t *testing.T) {
	eachOutcome(t, func(t *testing.T, o outcome) {
		opts := o.learned()
		opts.Parameters = gp.Best
		post, at := fitted(t, o.wave(3, 60), opts), table.Table{col("x", 1.1), col("n", 7)}
		const draws, threshold = 20000, 0.8
		bands := ok(post.Predict(t.Context(), at, gp.BandOptions{Exceed: []float64{threshold}}))(t).Outputs[0]
		for _, noise := range []bool{false, true} {
			y := arrays.Map(ok(post.Sample(t.Context(), at, gp.SampleOptions{Draws: draws, Noise: noise}))(t).Tables, func(d table.Table) float64 { return d[0].Floats[0] })
			mean, spread, exceed := bands.Mean[0], bands.Latent, bands.Exceed[0]
			if noise {
				if spread, exceed = bands.Predictive, bands.PredictiveExceed[0]; o.columns.Trials != "" {
					mean *= 7
				}
			}
			share := func(in func(float64) bool) float64 { return float64(floats.Count(in, y)) / draws }
			got := []float64{(stat.Mean(y, nil) - mean) / spread.SD[0], stat.StdDev(y, nil)/spread.SD[0] - 1, share(func(v float64) bool { return v > threshold }) - exceed}
			below, above := share(func(v float64) bool { return v < spread.Lower[0] }), share(func(v float64) bool { return v > spread.Upper[0] })
			reached := share(func(v float64) bool { return v >= spread.Upper[0] })
			if floats.Norm(got, math.Inf(1)) > 0.04 || max(below, above) > 0.03 || reached < 0.02 {
				t.Errorf("noise %v: the draws are off by %.3f in mean, sd and exceedance, with %.3f and %.3f outside and %.3f at the limit", noise, got, below, above, reached)
			}
		}
	})
}

func TestAModelOfAnyLikelihoodIsSavedAndUpdated(t *testing.T) {
	eachOutcome(t, func(t *testing.T, o outcome) {
		all, at := o.wave(4, 80), xs(0.5, 3, 5.9, 7)
		for _, s := range allSolvers {
			opts := o.learned()
			opts.Solver = s
			post := fitted(t, rowsOf(all, 0, 60), opts)
			var file bytes.Buffer
			if err := modelfile.Write(&file, post); err != nil {
				t.Fatal(err)
			}
			loaded := ok(modelfile.Read(t.Context(), &file, gp.Resources{}))(t)
			sameTables(t, bandsAt(t, loaded, at).Table(), bandsAt(t, post, at).Table(), 1e-12)

			updated, found := ok(loaded.WithParameters(gp.Best).Update(t.Context(), rowsOf(all, 60, 80), gp.UpdateOptions{}))(t), post.Summary()
			opts.Kernel, opts.Likelihood = found.Kernel, found.Likelihood
			if o.name == "censored" {
				opts.NoiseVar = found.NoiseVar
			}
			mean, sd := onLink(bandsAt(t, updated, at))
			wantMean, wantSD := onLink(bandsAt(t, fitted(t, all, opts), at))
			closeTo(t, "the updated means and sds", slices.Concat(mean, sd), slices.Concat(wantMean, wantSD), 2e-3)
			if s == gp.Dense {
				relearned := ok(loaded.Update(t.Context(), rowsOf(all, 60, 80), gp.UpdateOptions{Relearn: true}))(t)
				nearly(t, "the relearned evidence", relearned.Summary().LogEvidence, fitted(t, all, o.learned()).Summary().LogEvidence, 1e-3)
			}
		}
	})
}

func TestEachOutputHasItsOwnLikelihood(t *testing.T) {
	counts, yes, level := outcomes[0].wave(5, 90), outcomes[2].wave(6, 90), outcomes[6].wave(7, 90)
	obs := gp.Observations{Table: slices.Concat(counts.Table[:3], yes.Table[1:2], level.Table[1:2], level.Table[3:])}
	obs.Table[3].Name, obs.Table[4].Name = "yes", "level"
	obs.Table[3].Floats[5] = math.NaN()
	obs.Columns = gp.Columns{X: []string{"x"}, Y: []string{"y", "yes", "level"}, Exposure: "n", Censored: "side"}
	yes.Table[1].Floats, level.Table[1].Floats = obs.Table[3].Floats, obs.Table[4].Floats
	at, names := xs(1, 4), []string{"poisson", "binomial", "gaussian"}
	eachSolver(t, func(t *testing.T, opts gp.Options) {
		opts.Likelihood, opts.Outputs, opts.Neighbors = names, gp.Independent, 90
		opts = fixed(opts, "matern32(variance=1, length=1.5)", 0.16)
		together := bandsAt(t, fitted(t, obs, opts), at)
		for o, alone := range []gp.Observations{counts, yes, level} {
			if opts.Likelihood, opts.NoiseVar = names[o:o+1], nil; o == 2 {
				opts.NoiseVar = []float64{0.16}
			}
			got, want := together.Outputs[o], bandsAt(t, fitted(t, alone, opts), at).Outputs[0]
			closeTo(t, names[o], slices.Concat(got.Mean, got.Latent.Upper, got.Predictive.SD), slices.Concat(want.Mean, want.Latent.Upper, want.Predictive.SD), 3e-3)
		}
	})
	// All three follow one wave, so as correlated outputs the noisiest learns from the others.
	joint := fitted(t, obs, gp.Options{Likelihood: names})
	got, alone := bandsAt(t, joint, at).Outputs[1], bandsAt(t, fitted(t, yes, under("binomial")), at).Outputs[0]
	if !(floats.Sum(got.LinkSD) < 0.95*floats.Sum(alone.LinkSD) && got.Latent.Cov[0][0] > 0) || joint.Summary().NoiseVar[0] != 0 {
		t.Errorf("the sd is %v together and %v alone, the covariance %v, and the noise %v", got.LinkSD, alone.LinkSD, got.Latent.Cov[0], joint.Summary().NoiseVar)
	}
}

func ofLabels(name string, codes []float64, labels ...string) table.Column {
	return table.Column{Name: name, Labels: labels, Ints: arrays.Map(codes, func(v float64) int64 { return int64(v) })}
}

func TestTwoLabelsAreNoAndYes(t *testing.T) {
	obs, at := outcomes[2].wave(8, 60), xs(1, 3)
	want := bandsAt(t, fitted(t, obs, under("binomial")), at).Table()
	obs.Table[1] = ofLabels("y", mapped(obs.Table[1].Floats, func(y float64) float64 { return 1 - y }), "Yes", "no")
	post := fitted(t, obs, under("binomial"))
	if sameTables(t, bandsAt(t, post, at).Table(), want, 1e-12); !slices.Equal(post.Summary().Success, []string{"Yes"}) {
		t.Errorf("the success is %q", post.Summary().Success)
	}
	more := gp.Observations{Table: table.Table{col("x", 6.1), ofLabels("y", []float64{0}, "Yes")}}
	if before, after := bandsAt(t, post, xs(6.1)), bandsAt(t, ok(post.Update(t.Context(), more, gp.UpdateOptions{}))(t), xs(6.1)); after.Outputs[0].Mean[0] <= before.Outputs[0].Mean[0] {
		t.Error("one more Yes did not raise its chance")
	}
}

func TestImpossibleMeasurementsAreNamed(t *testing.T) {
	for want, c := range map[string]struct {
		outcome, column int
		value           float64
	}{
		"is negative": {0, 1, -1}, "not a whole number": {1, 1, 2.5}, "than the 1 trial": {2, 1, 2}, "than the 2 trials": {3, 1, 3}, "takes zeros": {4, 1, 0},
		"exposure cannot be negative": {0, 2, -2}, "trials is a whole number": {3, 2, 2.5}, "on which side": {6, 3, 2}, "past the limit": {0, 1, 1e13},
	} {
		o := outcomes[c.outcome]
		obs := o.wave(1, 20)
		obs.Table[c.column].Floats[4] = c.value
		wantCellError(t, obs, o.options, obs.Table[c.column].Name, want)
	}
	obs := outcomes[0].wave(1, 20)
	obs.Table[1].Floats[4], obs.Table[2].Floats[4] = 1, 0
	wantCellError(t, obs, under("poisson"), "y", "exposure of 0")
	if obs.Table[1].Floats[4] = 0; fitted(t, obs, under("poisson")).Summary().SkippedRows != 1 {
		t.Error("a row with no exposure and no event was not skipped")
	}
	obs = outcomes[2].wave(1, 20)
	obs.Table[1].Floats[4] = 2
	obs.Table[1] = ofLabels("y", obs.Table[1].Floats, "no", "yes", "maybe")
	wantCellError(t, obs, under("binomial"), "y", `"maybe" is a third label`)
}

func wantCellError(t *testing.T, obs gp.Observations, opts gp.Options, column, text string) {
	t.Helper()
	_, err := gp.Fit(t.Context(), obs, opts)
	if cell, is := errors.AsType[*table.CellError](err); !is || cell.Row != 4 || cell.Column != column || !strings.Contains(cell.Reason, text) {
		t.Errorf("got %v, want %q of row 4 of %s", err, text, column)
	}
}

func TestWhatHasNoMeaningUnderALikelihoodIsRefused(t *testing.T) {
	counts := []string{"poisson"}
	for want, opts := range map[string]gp.Options{
		"Options.Log cannot": {Likelihood: counts, Log: true}, "Options.Robust is for": {Likelihood: counts, Robust: true},
		"Options.Lambda cannot": {Likelihood: counts, Lambda: 1}, "leaves none": {Likelihood: counts, NoiseVar: []float64{1}},
		"Columns.Exposure needs": {}, "one for each": {Likelihood: []string{"poisson", "poisson"}},
	} {
		_, err := gp.Fit(t.Context(), outcomes[0].wave(1, 20), opts)
		if _, usage := errors.AsType[*gp.OptionError](err); !usage || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestHardOutcomesGiveFiniteBands(t *testing.T) {
	x := evenly(0, 1, 50)
	step := mapped(x, func(x float64) float64 { return float64(arith.Bit(x > 0.5)) })
	rng := seeded(1)
	huge := mapped(x, func(x float64) float64 { return drawPoisson(1e6*math.Exp(math.Sin(5*x)), rng) })
	nearlyAll := gp.Series(x, tabulate(50, func(i int) float64 { return 10 + 3*float64(max(i-47, 0)) }))
	nearlyAll.Table[1].Censored = append(slices.Repeat([]int8{-1}, 48), 0, 0)
	// Each case bounds the mean at x = ¼, and the upper limit there.
	for name, c := range map[string]struct {
		obs                  gp.Observations
		opts                 gp.Options
		low, high, mostUpper float64
		separated            bool
	}{
		"no event":            {gp.Series(x, make([]float64, 50)), under("poisson"), 0, 0.05, 0.3, true},
		"no event, negbin":    {gp.Series(x, make([]float64, 50)), under("negbin"), 0, 0.05, 0.3, true},
		"one class":           {gp.Series(x, slices.Repeat([]float64{1}, 50)), under("binomial"), 0.95, 1, 1, true},
		"parted by f":         {gp.Series(x, step), under("binomial"), 0, 0.1, 1, false},
		"parted by the trend": {gp.Series(x, step), gp.Options{Likelihood: []string{"binomial"}, Mean: gp.LinearMean}, 0, 0.1, 1, true},
		"huge counts":         {gp.Series(x, huge), under("poisson"), 2.58e6, 2.587e6, 2.59e6, false},
		"nearly all censored": {nearlyAll, gp.Options{Log: true}, 0, 10, math.MaxFloat64, false},
	} {
		for _, c.opts.Solver = range allSolvers {
			post := fitted(t, c.obs, c.opts)
			bands, warnings := bandsAt(t, post, xs(0.25, 0.9)), post.Summary().Warnings
			for _, column := range bands.Table() {
				if !arith.Finite(floats.Sum(column.Floats)) {
					t.Errorf("%s, %s: %s is %v", name, c.opts.Solver, column.Name, column.Floats)
				}
			}
			o := bands.Outputs[0]
			centre := append(o.Median, o.Mean...)[0]
			if !(centre >= c.low && centre <= c.high && o.Latent.Upper[0] <= c.mostUpper) || hasWarning(warnings, "separation") != c.separated || hasWarning(warnings, "sweeps-not-converged") {
				t.Errorf("%s, %s: %v up to %v under %s, with %v", name, c.opts.Solver, centre, o.Latent.Upper[0], post.Summary().Kernel, warnings)
			}
		}
	}
	nearlyAll.Table[1].Censored[48], nearlyAll.Table[1].Censored[49] = -1, -1
	if _, err := gp.Fit(t.Context(), nearlyAll, gp.Options{}); err == nil || !strings.Contains(err.Error(), "every value") {
		t.Errorf("all rows censored gave %v", err)
	}
}

func TestCheckJudgesEachLikelihood(t *testing.T) {
	eachOutcome(t, func(t *testing.T, o outcome) {
		obs := o.wave(10, 400)
		post := fitted(t, obs, o.learned())
		for _, how := range []gp.CheckOptions{{}, {HeldOut: o.wave(11, 401).Table}} {
			if s := ok(post.Check(t.Context(), how))(t).Outputs[0]; !s.Usable || math.Abs(s.Coverage-0.95) > 0.035 || !(s.CRPS > 0 && s.MAE > 0) {
				t.Errorf("coverage %v, CRPS %v, MAE %v: %s", s.Coverage, s.CRPS, s.MAE, s.Verdict)
			}
		}
	})
}

func TestLogLossIsThatOfThePredictedChances(t *testing.T) {
	post, test := fitted(t, outcomes[2].wave(1, 80), under("binomial")), outcomes[2].wave(2, 50).Table
	report, want := ok(post.Check(t.Context(), gp.CheckOptions{HeldOut: test}))(t), 0.0
	for i, y := range test[1].Floats {
		want -= math.Log(1-math.Abs(y-report.Bands.Outputs[0].Mean[i])) / 50
	}
	nearly(t, "the log loss", report.Outputs[0].NLL, want, 1e-5)
}

func TestCheckNoticesOverdispersionAndWrongChances(t *testing.T) {
	counts := outcomes[1].wave(12, 300)
	// With the kernel fixed the bands are too narrow. With it free, a short length hides that.
	for _, kernel := range []string{"matern52(variance=1, length=1)", "matern12"} {
		report := ok(fitted(t, counts, fixed(under("poisson"), kernel)).Check(t.Context(), gp.CheckOptions{}))(t)
		if s := report.Outputs[0]; s.Usable || s.Notice.Code != "overdispersion" || !strings.Contains(s.Verdict, "negbin") {
			t.Errorf("%s: %s", kernel, s.Verdict)
		}
	}
	stiff := fitted(t, outcomes[2].wave(13, 600), fixed(under("binomial"), "rbf(variance=0.01, length=50)"))
	wantWarning(t, ok(stiff.Check(t.Context(), gp.CheckOptions{}))(t).Bands.Warnings, "wrong-chances")
}

func TestGroupsEachLearnTheirOwnDispersion(t *testing.T) {
	a, b := outcomes[4].wave(1, 150), outcomes[4].wave(2, 150)
	b.Table[1].Floats = mapped(b.Table[1].Floats, math.Sqrt)
	both := gp.Observations{Table: ok(a.Table.Concat(b.Table))(t), Columns: a.Columns}
	both.Table, both.Columns.By = append(both.Table, col("k", tabulate(300, func(i int) float64 { return float64(i / 150) })...)), []string{"k"}
	for k, group := range ok(gp.FitGroups(t.Context(), both, under("gamma")))(t).All() {
		if got, want := group.Model.Summary().Likelihood, fitted(t, []gp.Observations{a, b}[k], under("gamma")).Summary().Likelihood; !slices.Equal(got, want) {
			t.Errorf("group %d has %s, and alone %s", k, got, want)
		}
	}
}
