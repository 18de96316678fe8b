package gp_test

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

func TestAveragingWidensTheBandsAndMovesNothingElse(t *testing.T) {
	eachSolver(t, func(t *testing.T, with gp.Options) {
		with.Mean = gp.LinearMean
		obs, at := gp.Series(noisySine(3, 15)), xs(evenly(-1, 11, 25)...)
		averaged := fitted(t, obs, with)
		with.Parameters = gp.Best
		best := fitted(t, obs, with)
		got, want := bandsAt(t, averaged, at).Outputs[0], bandsAt(t, best, at).Outputs[0]
		closeTo(t, "mean", got.Mean, want.Mean, 0)
		closeTo(t, "propagated sd", got.Propagated.SD, want.Propagated.SD, 0)
		a, b := averaged.Summary(), best.Summary()
		if a.LogEvidence != b.LogEvidence || !slices.Equal(a.Parameters, b.Parameters) || a.Trend[1].Estimate != b.Trend[1].Estimate || a.Members == 0 || b.Members != 0 {
			t.Errorf("the summaries are %+v and %+v", a, b)
		}
		if floats.Sum(got.Latent.SD) < 1.05*floats.Sum(want.Latent.SD) || a.Trend[1].SD <= b.Trend[1].SD {
			t.Errorf("the sds are %v, and at best %v; the slope's %v and %v", got.Latent.SD, want.Latent.SD, a.Trend[1].SD, b.Trend[1].SD)
		}
		sameModels(t, averaged.WithParameters(gp.Best), best, 0)
		sameModels(t, restored(t, averaged), averaged, 0)
	})
}

func TestAnUnknownVarianceGivesStudentsLimits(t *testing.T) {
	// With a kernel of no reach, or of no size, this is the textbook's interval for one more of n rows. In the
	// second, σ² alone is sampled, and its prior draws the limit in by 3%. A Gaussian's at the best σ² is 15% less.
	const n = 12
	x, y := noisySine(5, n)
	want := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * stat.StdDev(y, nil) * math.Sqrt(1+1.0/n)
	for kernel, ratio := range map[string]float64{"rbf(length=1e-6)": 1, "rbf(variance=1e-12, length=1)": 0.97} {
		got := bandsAt(t, fitted(t, gp.Series(x, y), gp.Options{Kernel: covariance.MustParse(kernel)}), xs(3)).Outputs[0]
		nearly(t, kernel+": the limit ÷ Student's", (got.Predictive.Upper[0]-got.Mean[0])/want, ratio, 0.01)
	}
}

func TestAForecastCarriesTheErrorOfItsPeriod(t *testing.T) {
	// Rows on either side of the count from which members are steps.
	for _, n := range []int{140, 1200} {
		rng := seeded(2)
		x := evenly(0, 35, n)
		y := mapped(x, func(x float64) float64 { return 2*math.Sin(2*math.Pi*x/11) + 0.6*rng.NormFloat64() })
		post := fitted(t, gp.Series(x, y), gp.Options{Kernel: covariance.MustParse("cosine(period~11)")})
		period := post.Summary().Parameters[1]
		// Where the curve crosses zero, an error δ in the period moves it by its slope × the distance from the rows' middle × δ/period.
		at := 12 * period.Value
		want := 2 * 2 * math.Pi / period.Value * (at - 17.5) * period.SD / period.Value
		if got := bandsAt(t, post, xs(at)).Outputs[0].Latent.SD[0]; math.Abs(got/want-1) > 0.25 {
			t.Errorf("%d rows: the sd is %v, want about %v from %+v", n, got, want, period)
		}
	}
}

func TestDrawsAndVectorsAgreeWithAveragedBands(t *testing.T) {
	post, at := fitted(t, gp.Series(noisySine(7, 12)), gp.Options{}), xs(2, 6, 10.5)
	bands := bandsAt(t, post, at).Outputs[0]
	for noise, band := range map[bool]*gp.Spread{false: bands.Latent, true: bands.Predictive} {
		const count = 20000
		draws := ok(post.Sample(t.Context(), at, gp.SampleOptions{Draws: count, Noise: noise, Seed: 1}))(t)
		inside := make([]float64, at.Rows())
		for _, draw := range draws.Tables {
			for i, v := range draw[0].Floats {
				if band.Lower[i] < v && v < band.Upper[i] {
					inside[i] += 1.0 / count
				}
			}
		}
		closeTo(t, "share of draws inside", inside, []float64{0.95, 0.95, 0.95}, 0.003)
	}
	closeTo(t, "a vector's sd", ok(post.At(6))(t).SD(), bands.Latent.SD[1:2], 1e-9)
}

func TestBandsHoldRandomCurvesFromTwentyRows(t *testing.T) {
	const sets, queries = 150, 20
	held := map[gp.Parameters]float64{}
	for seed := range uint64(sets) {
		rng := seeded(seed)
		// Waves whose frequencies follow the spectrum of a Matérn 5/2 of length 0.2.
		waves := distuv.StudentsT{Sigma: 1 / 0.2, Nu: 5, Src: rng}
		frequencies, phases := tabulate(200, func(int) float64 { return waves.Rand() }), tabulate(200, func(int) float64 { return 2 * math.Pi * rng.Float64() })
		f := func(x float64) float64 {
			return floats.Sum(tabulate(200, func(k int) float64 { return math.Cos(frequencies[k]*x+phases[k]) / 10 }))
		}
		x := tabulate(20+queries, func(int) float64 { return rng.Float64() })
		post := fitted(t, gp.Series(x[:20], mapped(x[:20], func(x float64) float64 { return f(x) + 0.2*rng.NormFloat64() })), gp.Options{})
		for _, how := range []gp.Parameters{gp.Averaged, gp.Best} {
			band := bandsAt(t, post.WithParameters(how), xs(x[20:]...)).Outputs[0].Latent
			for i, truth := range mapped(x[20:], f) {
				if band.Lower[i] < truth && truth < band.Upper[i] {
					held[how] += 1.0 / (sets * queries)
				}
			}
		}
	}
	if held[gp.Averaged] < 0.93 || held[gp.Averaged] > 0.97 || held[gp.Best] > 0.925 {
		t.Errorf("the 95%% bands hold %v", held)
	}
}

func TestTheChoiceOutlastsSavingAndRelearning(t *testing.T) {
	obs := gp.Series(noisySine(4, 40))
	relearn := func(p *gp.Posterior) int {
		return ok(p.Update(t.Context(), rowsOf(obs, 20, 40), gp.UpdateOptions{Relearn: true}))(t).Summary().Members
	}
	for _, how := range []gp.Parameters{gp.Averaged, gp.Best} {
		old := restored(t, fitted(t, rowsOf(obs, 0, 20), gp.Options{Parameters: how}))
		if old.Options().Parameters != how || (relearn(old) > 0) != (how == gp.Averaged) || relearn(old.WithParameters(gp.Averaged)) == 0 {
			t.Errorf("%s came back as %s, and has %d members once relearned", how, old.Options().Parameters, relearn(old))
		}
	}
}

func TestEachGroupIsAveragedAsItWouldBeAlone(t *testing.T) {
	obs := gp.Series(noisySine(9, 24))
	alone, at := fitted(t, rowsOf(obs, 0, 12), gp.Options{}), xs(1, 5)
	obs.Table, obs.Columns.By = append(obs.Table, table.Text("g", append(slices.Repeat([]string{"a"}, 12), slices.Repeat([]string{"b"}, 12)...))), []string{"g"}
	groups := ok(gp.FitGroups(t.Context(), obs, gp.Options{}))(t)
	for _, how := range []gp.Parameters{gp.Averaged, gp.Best} {
		got := ok(groups.WithParameters(how).Predict(t.Context(), append(slices.Clone(at), table.Text("g", []string{"a", "a"})), gp.BandOptions{Bands: allBands}))(t)
		sameTables(t, got.Table(), bandsAt(t, alone.WithParameters(how), at).Table(), 0)
	}
}

func TestRowsThatDoNotVaryLeaveTheBandsTheirWidth(t *testing.T) {
	x, y := noisySine(4, 30)
	stuck := slices.Repeat([]float64{3}, len(x))
	sameAsBest := func(p *gp.Posterior) {
		t.Helper()
		sameTables(t, bandsAt(t, p, xs(2, 25)).Table(), bandsAt(t, p.WithParameters(gp.Best), xs(2, 25)).Table(), 0)
	}
	constant := restored(t, fitted(t, gp.Series(x, stuck), gp.Options{}))
	if sameAsBest(constant); constant.Options().Parameters != gp.Averaged {
		t.Error("a constant's model forgot that it was to be averaged")
	}
	window := gp.UpdateOptions{Keep: gp.Span{Length: 5}}
	sameAsBest(ok(fitted(t, gp.Series(x, y), gp.Options{}).Update(t.Context(), gp.Series([]float64{20, 21, 22}, stuck[:3]), window))(t))

	// A constant output beside y must not shrink y's noise.
	both := gp.Observations{Table: table.Table{col("x", x...), col("y", y...), col("c", stuck...)}, Columns: gp.Columns{X: []string{"x"}, Y: []string{"y", "c"}}}
	got := bandsAt(t, fitted(t, both, gp.Options{Outputs: gp.Independent}), xs(2, 5, 8)).Outputs[0]
	want := bandsAt(t, fitted(t, gp.Series(x, y), gp.Options{}), xs(2, 5, 8)).Outputs[0]
	for i, sd := range got.Predictive.SD {
		nearly(t, "y's sd ÷ that of y alone", sd/want.Predictive.SD[i], 1, 0.07)
	}
}

func TestAnUpdateExtendsTheMembers(t *testing.T) {
	const n, added = 100, 3
	x, y := noisySine(6, n+added)
	slices.Sort(x)
	obs := gp.Series(x, y)
	obs.Table, obs.Columns.SD = append(obs.Table, col("sd", evenly(0.05, 0.1, n+added)...)), []string{"sd"}
	for _, solver := range []gp.Solver{gp.Dense, gp.StateSpace} {
		post := fitted(t, rowsOf(obs, 0, n), gp.Options{Solver: solver})
		bandsAt(t, post, xs(1))
		for i := n; i < n+added; i++ {
			post = ok(post.Update(t.Context(), rowsOf(obs, i, i+1), gp.UpdateOptions{}))(t)
		}
		sameTables(t, bandsAt(t, post, xs(1, 11)).Table(), bandsAt(t, restored(t, post), xs(1, 11)).Table(), 1e-7)
	}
}

func TestALongQueryIsAnsweredInPieces(t *testing.T) {
	x := evenly(0, 10, 40000)
	x[7] = math.NaN()
	post, rows := fitted(t, gp.Series(noisySine(7, 8)), gp.Options{}), []int{0, 7, 32768, 32769, len(x) - 1}
	sameTables(t, bandsAt(t, post, xs(x...)).Table().Select(rows), bandsAt(t, post, xs(x...).Select(rows)).Table(), 1e-9)
}

func TestTheAverageKeepsToTheLimitOnMemory(t *testing.T) {
	obs, tight := gp.Series(noisySine(2, 290)), gp.Resources{MaxMemory: 4.2e6}
	cramped := restored(t, fitted(t, obs, gp.Options{Solver: gp.Dense, Resources: tight}))
	if wantWarning(t, cramped.Summary().Warnings, "few-members"); cramped.Options().Parameters != gp.Averaged {
		t.Error("the model forgot that it was to be averaged")
	}
	roomy := fitted(t, rowsOf(obs, 0, 30), gp.Options{Solver: gp.Dense})
	roomy = ok(roomy.Update(t.Context(), rowsOf(obs, 30, 290), gp.UpdateOptions{Resources: tight}))(t)
	_, err := roomy.Predict(t.Context(), xs(1), gp.BandOptions{})
	if _, refused := errors.AsType[*notice.LimitError](err); !refused {
		t.Errorf("the members passed the limit, with the error %v", err)
	}
	bandsAt(t, roomy.WithParameters(gp.Best), xs(1))
}

func TestAMeanThatTheTailRulesIsWarnedOf(t *testing.T) {
	for factor, want := range map[float64]bool{0.1: false, 5: true} {
		x, y := noisySine(1, 6)
		post := fitted(t, gp.Series(x, mapped(y, func(v float64) float64 { return math.Exp(factor * v) })), gp.Options{Log: true})
		if got := bandsAt(t, post, xs(15)); hasWarning(got.Warnings, "skewed-mean") != want {
			t.Errorf("the mean is %v times the median, with the warnings %v", got.Outputs[0].Mean[0]/got.Outputs[0].Median[0], got.Warnings)
		}
	}
}

func TestDifferencesOfAveragedVectorsKeepTheirCorrelation(t *testing.T) {
	post := fitted(t, gp.Series(noisySine(7, 12)), gp.Options{})
	joint := ok(post.Joint(t.Context(), xs(6, 6.2)))(t).Cov()
	gap := ok(post.At(6.2))(t).Sub(ok(post.At(6))(t))
	closeTo(t, "the sd of a difference", gap.SD(), []float64{math.Sqrt(joint.At(0, 0) + joint.At(1, 1) - 2*joint.At(0, 1))}, 1e-9)
	nearly(t, "the sd of a value less itself", ok(post.At(6))(t).Sub(ok(post.At(6))(t)).SD()[0], 0, 1e-6)
}

func BenchmarkAveragedQuery(b *testing.B) {
	post, at := fitted(b, gp.Series(noisySine(7, 30)), gp.Options{}), xs(evenly(0, 10, 100000)...)
	for b.Loop() {
		ok(post.Predict(b.Context(), at, gp.BandOptions{}))(b)
	}
}

func BenchmarkAveragedUpdate(b *testing.B) {
	post, x := fitted(b, gp.Series(noisySine(7, 250)), gp.Options{Solver: gp.Dense}), 10.0
	for b.Loop() {
		x += 0.01
		post = ok(post.Update(b.Context(), gp.Series([]float64{x}, []float64{math.Sin(x)}), gp.UpdateOptions{}))(b)
		ok(post.At(x))(b)
	}
}

func TestAQuerysOwnErrorIsNeverRescaled(t *testing.T) {
	obs := gp.Series(noisySine(3, 8))
	obs.Table, obs.Columns.SD = append(obs.Table, col("sd", make([]float64, 8)...)), []string{"sd"}
	got := bandsAt(t, fitted(t, obs, gp.Options{}), append(xs(5), col("sd", 1000))).Outputs[0]
	nearly(t, "the predictive sd", got.Predictive.SD[0], 1000, 1e-4)
}

func TestASharedErrorOfTheRowsStaysInAveragedValues(t *testing.T) {
	x, y := noisySine(3, 15)
	offset := randvec.Normal(0, 10)
	obs := gp.Observations{Table: xs(x...), Columns: gp.Columns{X: []string{"x"}}}
	for _, v := range y {
		obs.Vectors = append(obs.Vectors, offset.Add(randvec.Normal(v, 0.1)))
	}
	post := fitted(t, obs, gp.Options{})
	a, b := ok(post.At(x[0]))(t), ok(post.At(x[1]))(t)
	if nearly(t, "a value's sd", a.SD()[0], 10, 0.01); post.Summary().Members == 0 || a.Sub(b).SD()[0] > 1 {
		t.Errorf("over %d members, a difference has the sd %v", post.Summary().Members, a.Sub(b).SD())
	}
}

func TestAMemberOfAnotherKernelIsRefused(t *testing.T) {
	rows, description, err := gp.Snapshot(fitted(t, gp.Series(noisySine(3, 15)), gp.Options{}))
	rows = ok(rows, err)(t)
	member := &description.Learned.Uncertainty.Members[0]
	sound := member.Kernel
	for _, damage := range []string{"rbf(variance=1, length=1) + ", "rbf * "} {
		member.Kernel = damage + sound
		post := ok(gp.Restore(t.Context(), rows, description, gp.Resources{}))(t)
		if _, err := post.Predict(t.Context(), xs(1), gp.BandOptions{Components: true}); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("a member with %q gave the error %v", damage, err)
		}
	}
}

func TestAnAverageIsQueriedAndUpdatedAtOnce(t *testing.T) {
	obs := gp.Series(noisySine(3, 24))
	obs.Table, obs.Columns.SD = append(obs.Table, col("sd", evenly(0.05, 0.1, 24)...)), []string{"sd"}
	post := ok(fitted(t, rowsOf(obs, 0, 19), gp.Options{}).Update(t.Context(), rowsOf(obs, 19, 20), gp.UpdateOptions{}))(t)
	for i := 20; i < 24; i++ {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Parallel()
			bandsAt(t, post, xs(1))
			next := ok(post.Update(t.Context(), rowsOf(obs, i, i+1), gp.UpdateOptions{}))(t)
			sameModels(t, next, restored(t, next), 1e-7)
		})
	}
}

func TestAStepPastTheSolversLimitAddsNothing(t *testing.T) {
	with := gp.Options{Solver: gp.StateSpace, Kernel: covariance.MustParse("periodic(period=6.3, length=2)")}
	best := fitted(t, gp.Series(noisySine(3, 15)), with)
	rows, description, err := gp.Snapshot(best)
	u := &description.Learned.Uncertainty
	u.Mixed, u.Scaled, u.Members = false, false, u.Members[:1]
	u.Members[0].Kernel, u.Members[0].LogWeight = "periodic(variance=1, period=6.3, length=0.001)", 0
	sameModels(t, ok(gp.Restore(t.Context(), ok(rows, err)(t), description, gp.Resources{}))(t), best.WithParameters(gp.Best), 1e-9)
}
