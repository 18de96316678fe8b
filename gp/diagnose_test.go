package gp_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

func TestKeptParametersThatNoLongerSuitAreReported(t *testing.T) {
	x, y := noisySine(2, 120)
	for want, first := range map[string]gp.Observations{
		"poor-fit":         gp.Series(x[:60], slices.Repeat([]float64{0.5}, 60)),
		"stale-parameters": gp.Series(x[:1], []float64{5}),
		"":                 gp.Series(x[:60], y[:60]),
	} {
		post := restored(t, ok(fitted(t, first, gp.Options{}).Update(t.Context(), gp.Series(x[60:], y[60:]), gp.UpdateOptions{}))(t))
		if got := post.Summary().Warnings; want == "" && len(got) > 0 || want != "" && !hasWarning(got, want) {
			t.Errorf("warnings %v, want %q", got, want)
		}
	}
}

func TestFixedNoiseThatTheRowsContradictIsReported(t *testing.T) {
	eachSolver(t, func(t *testing.T, with gp.Options) {
		obs := gp.Series([]float64{0, 1, 2, 3, 4, 2}, []float64{0, 1, 0, 1, 0, 1})
		wantWarning(t, fitted(t, obs, fixed(with, "matern32", 1e-9)).Summary().Warnings, "poor-fit")
	})
}

func TestFillValuesAreNamed(t *testing.T) {
	for _, c := range []struct {
		x, y, sd     float64
		robust, want bool
	}{
		{5, -9999, 0.1, false, true}, {5, 9.97e36, 0.1, true, true}, {5, 1e9, 1e12, false, true}, {1e15, 0, 0.1, false, true},
		{5, -9999, 0.1, true, false}, {5, -9999, 1e5, false, false}, {50, 20, 0.1, false, false},
	} {
		obs := gp.Series(noisySine(3, 40))
		obs.Table, obs.Columns.SD = append(obs.Table, col("sd", slices.Repeat([]float64{0.1}, 40)...)), []string{"sd"}
		obs.Table[0].Floats[7], obs.Table[1].Floats[7], obs.Table[2].Floats[7] = c.x, c.y, c.sd
		opts := fixed(gp.Options{Robust: c.robust}, "matern32(variance=1, length=2)", 0)
		if got := fitted(t, obs, opts).Summary().Warnings; hasWarning(got, "extreme-value") != c.want {
			t.Errorf("%+v: warnings %v", c, got)
		}
	}
}

func TestWhatCannotBeHeldOrResolvedIsRefused(t *testing.T) {
	refused := func(obs gp.Observations, opts gp.Options, words ...string) {
		t.Helper()
		_, err := gp.Fit(t.Context(), obs, opts)
		wantMessage(t, err, words...)
	}
	obs := gp.Series(noisySine(1, 1001))
	refused(obs, gp.Options{Lambda: 1e20}, "Options.Lambda", `"y"`)
	obs.Columns.NoiseBy = "x"
	refused(obs, gp.Options{}, "1001 noise variances", "Columns.NoiseVaries")

	apart := planar(1, 20)
	apart.Table = changed(apart.Table, func(v float64) float64 { return 1e100 * v }, "a", "sa")
	refused(apart, gp.Options{}, `"a"`, `"b"`, "other units")

	wide := gp.Series(noisySine(1, 5))
	for d := range 120 {
		name := fmt.Sprint("x", d)
		wide.Table = append(wide.Table, col(name, tabulate(5, func(i int) float64 { return math.Sin(float64(i * (d + 1))) })...))
		wide.Columns.X = append(wide.Columns.X, name)
	}
	refused(wide, gp.Options{Kernel: covariance.MustParse("rbf(rotate=true)")}, "parameters to learn")
}

func TestAQueryKeepsTheErrorsThatItHas(t *testing.T) {
	post := fitted(t, planar(1, 20), fixed(gp.Options{}, planarKernel, 0.01))
	b := bandsAt(t, post, table.Table{col("x", 4), col("sa", 3), col("sb", math.NaN()), col("r", math.NaN())})
	for o, own := range []float64{9, 0} {
		out := b.Outputs[o]
		nearly(t, "noise", square(out.Predictive.SD[0])-square(out.Latent.SD[0]), own+0.01, 1e-12)
	}
	wantWarning(t, b.Warnings, "no-query-errors")
}
