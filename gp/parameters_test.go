package gp_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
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
