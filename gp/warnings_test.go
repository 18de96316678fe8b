package gp_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

// warningOf returns the first warning with a code, which must have some words.
func warningOf(t *testing.T, post *gp.Posterior, code, words string) gp.Warning {
	t.Helper()
	all := post.Summary().Warnings
	i := slices.IndexFunc(all, func(w gp.Warning) bool { return w.Code == code })
	if i < 0 || !strings.Contains(all[i].Text, words) {
		t.Fatalf("no %s warning with %q among %v", code, words, all)
	}
	return all[i]
}

func wantNoWarning(t *testing.T, what string, post *gp.Posterior, code string) {
	t.Helper()
	if all := post.Summary().Warnings; hasWarning(all, code) {
		t.Errorf("%s: warnings %v", what, all)
	}
}

func wantPlaces(t *testing.T, w gp.Warning, column string, rows ...int) {
	t.Helper()
	if !slices.Equal(w.Notice.Columns(), []string{column}) || !slices.Equal(w.Notice.Rows(), rows) {
		t.Errorf("%q is of columns %v and rows %v, want %s and %v", w.Text, w.Notice.Columns(), w.Notice.Rows(), column, rows)
	}
}

func TestAPoorFitIsReportedWithEverythingFixed(t *testing.T) {
	eachSolver(t, func(t *testing.T, with gp.Options) {
		opts := fixed(with, "matern32(variance=1, length=1)", 0.01)
		warningOf(t, fitted(t, gp.Series([]float64{1, 2, 3, 4}, []float64{0, 100, -100, 50}), opts), "poor-fit", "too narrow")
		wantNoWarning(t, "parameters that suit", fitted(t, gp.Series(noisySine(1, 50)), opts), "poor-fit")
	})
}

func TestRowsWithNoNoiseAreNoCauseForAWarning(t *testing.T) {
	for seed := range uint64(6) {
		rng := seeded(seed)
		x := tabulate(30, func(int) float64 { return rng.Float64() })
		f := [...]func(float64) float64{square, func(x float64) float64 { return math.Sin(6 * x) }}[seed%2]
		if s := fitted(t, gp.Series(x, mapped(x, f)), gp.Options{}).Summary(); len(s.Warnings) > 0 || s.NoiseVar[0] > 1e-8 {
			t.Errorf("seed %d: σ² is %g, with warnings %v", seed, s.NoiseVar[0], s.Warnings)
		}
	}
}

func TestAnInputWithTooFewValuesIsNamed(t *testing.T) {
	with := func(values int, kernel string) *gp.Posterior {
		obs := gp.Series(noisySine(1, 30))
		obs.Table, obs.Columns.X = append(obs.Table, col("c", tabulate(30, func(i int) float64 { return float64(5 + i%values) })...)), []string{"x", "c"}
		return restored(t, fitted(t, obs, gp.Options{Kernel: covariance.MustParse(kernel)}))
	}
	wantPlaces(t, warningOf(t, with(1, "matern52"), "few-values", "one value"), "c")
	wantPlaces(t, warningOf(t, with(2, "rbf(rotate=true) + matern12"), "few-values", "two values"), "c")
	wantNoWarning(t, "three values", with(3, "matern52"), "few-values")
	for _, kernel := range []string{
		"rbf(length~1)", "rbf(on=[x]) * rbf(on=[c], length=1)", "rbf(on=[x]) + category(on=[c])", "rbf(on=[x]) + linear", "rbf(length~lognormal([1,1], 2))",
	} {
		wantNoWarning(t, kernel, with(2, kernel), "few-values")
	}

	obs := planar(1, 20)
	for i := 2; i < 20; i++ {
		obs.Table[2].Floats[i] = math.NaN()
	}
	wantPlaces(t, warningOf(t, fitted(t, obs, gp.Options{Outputs: gp.Independent}), "few-values", "two values"), "x")
}

func TestErrorsOfZeroAreNamed(t *testing.T) {
	obs := planar(1, 20)
	obs.Table[0].Floats[1] = math.NaN() // a skipped row still counts
	sb, opts := obs.Table[4].Floats, fixed(gp.Options{}, planarKernel, 0.01)
	sb[3] = 0 // that cell is missing
	wantNoWarning(t, "an unused zero", fitted(t, obs, opts), "zero-error")
	sb[0], sb[12] = 0, 0
	wantPlaces(t, warningOf(t, fitted(t, obs, opts), "zero-error", "2 row(s): 1, 13; an error of 0 makes a row exact"), "sb", 0, 12)
	clear(sb)
	wantNoWarning(t, "no errors at all", fitted(t, obs, opts), "zero-error")
}

func TestCopiedRowsAreCounted(t *testing.T) {
	copied := func(x, y []float64, count int) gp.Observations {
		return gp.Series(slices.Concat(x, x[:count]), slices.Concat(y, y[:count]))
	}
	x, y := noisySine(1, 40)
	post := fitted(t, copied(x, y, 40), gp.Options{})
	wantPlaces(t, warningOf(t, post, "copied-rows", "40 row(s)"), "y", 40, 0)
	wantNoWarning(t, "copies", post, "short-length")

	known := fixed(gp.Options{}, "matern32(variance=1, length=2)", 0.01)
	warningOf(t, fitted(t, copied(x, y, 15), known), "copied-rows", "15 row(s)")
	warningOf(t, fitted(t, copied(mapped(x, math.Round), y, 40), known), "copied-rows", "40 row(s)")
	x, y = noisySine(2, 20000)
	warningOf(t, fitted(t, copied(x, y, 5000), known), "copied-rows", "5000 row(s)")

	x, y = noisySine(3, 600)
	sites, tenths := mapped(x, func(x float64) float64 { return math.Round(10*x) / 10 }), func(y float64) float64 { return math.Round(10*y) / 10 }
	rare := mapped(y, func(y float64) float64 { return math.Floor(math.Abs(y) / 1.15) })
	for what, outputs := range map[string][]float64{"repeats": y, "rounded repeats": mapped(y, tenths), "rare events": rare} {
		wantNoWarning(t, what, fitted(t, gp.Series(sites, outputs), gp.Options{}), "copied-rows")
	}
	obs := copied(x[:40], y[:40], 40)
	obs.Table, obs.Columns.Covariates = append(obs.Table, col("c", tabulate(80, func(i int) float64 { return float64(i / 40) })...)), []string{"c"}
	wantNoWarning(t, "rows that differ in a covariate", fitted(t, obs, known), "copied-rows")
}

func TestARobustUpdateThatDiscountsItsRowsIsReported(t *testing.T) {
	eachSolver(t, func(t *testing.T, with gp.Options) {
		rng, x := seeded(1), evenly(0, 129, 130)
		y := mapped(x, func(x float64) float64 { return math.Sin(x/100) + 0.1*rng.NormFloat64() })
		with = fixed(with, "matern52(variance=1, length=200)", 0.01)
		with.Robust = true
		post := fitted(t, gp.Series(x[:100], y[:100]), with)
		raised := func(every int) *gp.Posterior {
			more := slices.Clone(y[100:])
			for i := 0; i < len(more); i += every {
				more[i] += 5
			}
			return restored(t, ok(post.Update(t.Context(), gp.Series(x[100:], more), gp.UpdateOptions{}))(t))
		}
		wantPlaces(t, warningOf(t, raised(1), "poor-fit", "30 of the last 30 rows"), "y", 100)
		wantNoWarning(t, "a few outliers", raised(7), "poor-fit")
	})
}

func TestTheAdviceOnLogarithmsNamesTheBias(t *testing.T) {
	obs := gp.Series([]float64{1, 2, 3, 4}, []float64{0, 1, 2, 2})
	_, err := gp.Fit(t.Context(), obs, gp.Options{Log: true})
	wantMessage(t, err, "biases the fit upward", "offset", "leave out Options.Log")
	warningOf(t, fitted(t, obs, gp.Options{Log: true, SkipBadRows: true}), "bad-rows", "biases the fit upward")
}

func TestJitterThatOnlyQueriesNeedIsReported(t *testing.T) {
	x := evenly(0, 299, 300)
	y := mapped(x, func(x float64) float64 { return math.Sin(x / 10) })
	one, two := gp.Series(x, y), gp.Observations{Table: table.Table{col("x", x...), col("y", y...), col("z", y...)}, Columns: gp.Columns{X: []string{"x"}, Y: []string{"y", "z"}}}
	few := gp.Options{Solver: gp.Vecchia, Neighbors: 5, Inducing: -1}
	for _, obs := range []gp.Observations{one, two} {
		got, want := fitted(t, obs, fixed(few, "rbf(variance=1, length=3)", 0)), fitted(t, obs, fixed(gp.Options{Solver: gp.Dense}, "rbf(variance=1, length=3)", 0))
		warningOf(t, restored(t, got), "jitter", fmt.Sprintf("%.3g", want.Summary().Jitter))
		nearly(t, "the ratio of the sds", bandsAt(t, got, xs(150)).Outputs[0].Latent.SD[0]/bandsAt(t, want, xs(150)).Outputs[0].Latent.SD[0], 1, 0.01)
	}
	wantNoWarning(t, "a rough kernel", fitted(t, one, fixed(few, "matern32(variance=1, length=3)", 0)), "jitter")
}
