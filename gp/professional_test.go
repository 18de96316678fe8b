package gp_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

func parameterNamed(t *testing.T, s gp.Summary, part string) gp.Parameter {
	t.Helper()
	i := slices.IndexFunc(s.Parameters, func(p gp.Parameter) bool { return strings.Contains(p.Name, part) })
	if i < 0 {
		t.Fatalf("no %s among %v", part, s.Parameters)
	}
	return s.Parameters[i]
}

func coefficientNamed(t *testing.T, s gp.Summary, output, prefix string) gp.Coefficient {
	t.Helper()
	i := slices.IndexFunc(s.Trend, func(c gp.Coefficient) bool { return c.Output == output && strings.HasPrefix(c.Term, prefix) })
	if i < 0 {
		t.Fatalf("no %s among %v", prefix, s.Trend)
	}
	return s.Trend[i]
}

func TestRobustFitShrugsOffGrossOutliers(t *testing.T) {
	const n, sets = 200, 4
	at := evenly(0, 10, 200)
	for _, solver := range []gp.Solver{gp.Dense, gp.StateSpace, gp.Vecchia} {
		t.Run(string(solver), func(t *testing.T) {
			var cleanSquares, robustSquares, sdRatio float64
			for seed := range uint64(sets) {
				x, y := noisySine(seed, n)
				clean := fitted(t, gp.Series(x, y), gp.Options{})
				rng, spoilt := seeded(seed+100), slices.Clone(y)
				for i := range n / 20 {
					spoilt[i] += math.Copysign(1+9*rng.Float64(), rng.Float64()-0.3)
				}
				robust := fitted(t, gp.Series(x, spoilt), gp.Options{Solver: solver, Robust: true})
				cleanBands, robustBands := bandsAt(t, clean, xs(at...)).Outputs[0], bandsAt(t, robust, xs(at...)).Outputs[0]
				cleanSquares += math.Pow(rootMeanSquare(cleanBands.Mean, mapped(at, math.Sin)), 2)
				robustSquares += math.Pow(rootMeanSquare(robustBands.Mean, mapped(at, math.Sin)), 2)
				sdRatio += robustBands.Predictive.SD[100] / cleanBands.Predictive.SD[100] / sets
				discounted := robust.Summary().Discounted
				wronged := slices.DeleteFunc(slices.Clone(discounted), func(d gp.Discount) bool { return d.Row < n/20 })
				if len(discounted)-len(wronged) != n/20 || len(wronged) > 1 {
					t.Errorf("the first %d rows are outliers, and it discounted %v", n/20, discounted)
				}
			}
			ratio := math.Sqrt(robustSquares / cleanSquares)
			t.Logf("against the clean fit: RMSE ×%.3f, predictive sd ×%.3f", ratio, sdRatio)
			if ratio > 1.2 || math.Abs(sdRatio-1) > 0.06 {
				t.Fail()
			}
		})
	}
}

func TestCrashTestNoiseVaries(t *testing.T) {
	const folds = 5
	even := realData(t, "mcycle.csv", gp.Columns{X: []string{"times"}, Y: []string{"accel"}})
	varying := even
	varying.Columns.NoiseVaries = []string{"times"}
	early := bandsAt(t, fitted(t, varying, gp.Options{}), table.Table{col("times", evenly(2.4, 12, 40)...)})
	widest := slices.Max(early.Outputs[0].Predictive.SD)

	score := func(obs gp.Observations) (nll float64) {
		for fold := range folds {
			train, test := partition(obs, func(i int) bool { return i%folds == fold })
			nll += ok(fitted(t, train, gp.Options{}).Check(t.Context(), gp.CheckOptions{HeldOut: test}))(t).Outputs[0].NLL / folds
		}
		return nll
	}
	with, without := score(varying), score(even)
	t.Logf("predictive sd at most %.2f before 12 ms; held-out NLL %.3f, and %.3f with constant noise", widest, with, without)
	if widest >= 5 || with >= without {
		t.Fail()
	}
}

func TestSearchForecastsCO2(t *testing.T) {
	onlyIfLong(t)
	var found, built float64
	for _, cut := range []float64{1975, 1985, 1995, 2005, 2010, 2015} {
		train, test := maunaLoa(t, cut)
		forecast := func(k covariance.Kernel) (float64, gp.Summary) {
			post := fitted(t, train, gp.Options{Kernel: k})
			return rootMeanSquare(bandsAt(t, post, test).Outputs[0].Mean, reals(t, test, "average")), post.Summary()
		}
		auto, summary := forecast(covariance.Auto())
		byHand, _ := forecast(covariance.MustParse(maunaLoaKernel))
		t.Logf("from %g: RMSE %.3f against %.3f, with %s", cut, auto, byHand, summary.Kernel)
		nearly(t, "the period", parameterNamed(t, summary, ".period").Value, 1, 0.002)
		found, built = found+auto, built+byHand
	}
	if found > 1.3*built {
		t.Errorf("the search has %.2f times the error of the kernel built by hand", found/built)
	}
}

// With white noise alone the velocity is that of least squares, here from NumPy. Correlated noise
// moves it within an error bar that least squares would have far too small.
func TestStationVelocityWithStepAndSeason(t *testing.T) {
	const line, withTerms = 11.71905772e-3, 10.53181399e-3
	plain := gp.Options{Kernel: covariance.Matern12(), Mean: gp.LinearMean, TimeUnit: year}
	full := plain
	full.Steps = []gp.Step{{Input: "date", Time: time.Date(2017, 9, 8, 0, 0, 0, 0, time.UTC)}}
	full.Seasons = []gp.Season{{Duration: year}}
	velocity := func(obs gp.Observations, opts gp.Options) gp.Coefficient {
		return coefficientNamed(t, fitted(t, obs, opts).Summary(), "east", "date")
	}
	east := station(t)
	east.Columns = gp.Columns{X: []string{"date"}, Y: []string{"east"}}
	nearly(t, "a line's slope", velocity(east, fixed(plain, "constant(variance=1e-12)")).Estimate, line, 1e-9)
	white := velocity(east, fixed(full, "constant(variance=1e-12)"))
	nearly(t, "the slope with step and season", white.Estimate, withTerms, 1e-9)

	got := velocity(station(t), full)
	t.Logf("east: %.2f ± %.2f mm a year, against ± %.2f with white noise", 1e3*got.Estimate, 1e3*got.SD, 1e3*white.SD)
	if math.Abs(got.Estimate-withTerms) > got.SD/2 || got.SD < 2*white.SD || got.SD > 0.002 {
		t.Fail()
	}
}

// Dai et al. (2017) give the planet's period as 0.3693 days. The star turns in about 9.6 days.
func TestPlanetBehindAnActiveStar(t *testing.T) {
	obs := realData(t, "rv_k2_131.csv", gp.Columns{
		X: []string{"time"}, Y: []string{"rv"}, SD: []string{"rv_err"}, Covariates: []string{"instrument"}, NoiseBy: "instrument",
	})
	s := fitted(t, obs, gp.Options{Kernel: covariance.MustParse("rbf*periodic(period~9.6[8:11]) + cosine(period~[0.3:0.45])")}).Summary()
	period, offset := parameterNamed(t, s, "cosine.period"), coefficientNamed(t, s, "rv", "instrument")
	t.Logf("%+v\n%+v\n%v", s.Parameters, offset, s.Warnings)
	if math.Abs(period.Value-0.3693) > min(3*period.SD, 0.001) {
		t.Errorf("period %.5f ± %.5f", period.Value, period.SD)
	}
	// The two instruments' readings lie about −6695 and −10.
	if math.Abs(math.Abs(offset.Estimate)-6685) > 30 {
		t.Errorf("offset %+v", offset)
	}
	for _, instrument := range []string{"harps-n", "pfs"} {
		if sd := math.Sqrt(parameterNamed(t, s, "noise_var["+instrument).Value); sd > 10 {
			t.Errorf("%s has further noise of sd %.3g", instrument, sd)
		}
	}
}

func TestJuraCadmiumWithLandUseAndRock(t *testing.T) {
	opts := gp.Options{Kernel: covariance.Matern12(), Log: true}
	bare, _ := jura(t, gp.Columns{Y: []string{"Cd"}})
	train, test := jura(t, gp.Columns{Y: []string{"Cd"}, Covariates: []string{"Landuse", "Rock"}})
	without, with := fitted(t, bare, opts), fitted(t, train, opts)
	gain := with.Summary().LogEvidence - without.Summary().LogEvidence
	coverage := ok(with.Check(t.Context(), gp.CheckOptions{HeldOut: test}))(t).Outputs[0].Coverage
	t.Logf("log evidence gains %.2f; MAE %.3f against %.3f; coverage %.2f", gain, cadmiumError(t, with, test), cadmiumError(t, without, test), coverage)
	// Four land uses and five rocks add seven terms, and χ² with seven degrees exceeds 14.07 one time in twenty.
	if terms := len(with.Summary().Trend); terms != 8 || 2*gain < 14.07 || coverage < 0.88 {
		t.Errorf("the trend is %+v", with.Summary().Trend)
	}
}
