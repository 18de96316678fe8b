package gp_test

import (
	"math"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

func TestRollingForecastsSeeOnlyThePast(t *testing.T) {
	eachSolver(t, func(t *testing.T, with gp.Options) {
		obs, opts := wavy(20, evenNoise), fixed(with, "matern52(variance=1, length=9)", 0.01)
		got := checked(t, fitted(t, obs, opts), gp.CheckOptions{Last: gp.Span{Length: 3}, Forecasts: 4})
		sameTables(t, got.Rows, obs.Table.Slice(8, 20), 0)
		for from := 8; from < 20; from += 3 {
			want := checked(t, fitted(t, rowsOf(obs, 0, from), opts), gp.CheckOptions{HeldOut: obs.Table.Slice(from, from+3)})
			sameTables(t, got.Table().Slice(from-8, from-5), want.Table(), 1e-9)
		}
	})
}

func TestRefitEqualsAFitWithoutTheFold(t *testing.T) {
	obs := wavy(40, evenNoise)
	obs.Table, obs.Columns.Y = changed(obs.Table, math.Exp, "y"), []string{"twice=2*y"}
	for _, opts := range []gp.Options{
		{}, {Parameters: gp.Best}, {Log: true, Mean: gp.LinearMean}, {Robust: true}, {Solver: gp.Dense, Kernel: covariance.MustParse("rbf(length=15)")},
	} {
		got := checked(t, fitted(t, obs, opts), gp.CheckOptions{Blocks: 2, Refit: true})
		want := checked(t, fitted(t, rowsOf(obs, 0, 20), opts), gp.CheckOptions{HeldOut: obs.Table.Slice(20, 40)})
		sameTables(t, got.Table().Slice(20, 40), want.Table(), 1e-9)
	}
	got := checked(t, fitted(t, rowsOf(obs, 0, 12), gp.Options{}), gp.CheckOptions{Refit: true})
	want := checked(t, fitted(t, rowsOf(obs, 0, 11), gp.Options{}), gp.CheckOptions{HeldOut: obs.Table.Slice(11, 12)})
	sameTables(t, got.Table().Slice(11, 12), want.Table(), 1e-9)

	known := fitted(t, obs, fixed(gp.Options{}, "rbf(variance=1, length=9)", 0.01))
	wantWarning(t, checked(t, known, gp.CheckOptions{Blocks: 2, Refit: true}).Bands.Warnings, "nothing-to-refit")
}

func TestBlocksAreRowsThatLieTogether(t *testing.T) {
	same := func(obs gp.Observations, opts gp.Options, blocks int, block func(row int) float64) {
		t.Helper()
		post, folds := fitted(t, obs, opts), col("fold", tabulate(obs.Table.Rows(), block)...)
		sameTables(t, checked(t, post, gp.CheckOptions{Blocks: blocks}).Table(), checked(t, post, gp.CheckOptions{Folds: &folds}).Table(), 0)
	}
	plane := func(u, v []float64) gp.Observations {
		y := tabulate(len(u), func(i int) float64 { return math.Sin(float64(i)) })
		return gp.Observations{Table: table.Table{col("u", u...), col("v", v...), col("y", y...)}, Columns: gp.Columns{X: []string{"u", "v"}, Y: []string{"y"}}}
	}
	opts := fixed(gp.Options{}, "matern32(variance=1, length=300)", 0.1)
	x := []float64{5, 0, 3, 1, 4, 2, 3, 3}
	same(gp.Series(x, mapped(x, math.Sin)), opts, 2, func(i int) float64 { return math.Floor(x[i] / 4) })

	u, v := tabulate(16, func(i int) float64 { return float64(i % 4) }), tabulate(16, func(i int) float64 { return float64(i / 4 * 100) })
	same(plane(u, v), opts, 4, func(i int) float64 { return float64(i%4/2 + 2*(i/8)) })

	// One region lies across the date line.
	opts.LonLat = []string{"u", "v"}
	same(plane([]float64{179, 1, -179, -1, 178, 2, -178, -2}, evenly(0, 7, 8)), opts, 2, func(i int) float64 { return float64(i % 2) })
}

func TestCheckRefusesWhatItCannotDo(t *testing.T) {
	opts, day := fixed(gp.Options{}, "matern12(variance=1, length=9)", 0.01), gp.Span{Length: 1}
	series, long := fitted(t, wavy(20, evenNoise), opts), fitted(t, wavy(1200, evenNoise), opts)
	obs := alternating(wavy(20, evenNoise), "site")
	obs.Columns.X = []string{"site"}
	labels := fitted(t, obs, fixed(gp.Options{}, "category(variance=1)", 0.01))
	for _, c := range []struct {
		post       *gp.Posterior
		opts       gp.CheckOptions
		code, text string
	}{
		{series, gp.CheckOptions{Blocks: 1}, "bad-option", "from 2 to 1000"},
		{series, gp.CheckOptions{Blocks: 21}, "bad-data", "only 20 row"},
		{series, gp.CheckOptions{Blocks: 2, Last: day}, "bad-option", "only one of"},
		{series, gp.CheckOptions{Forecasts: 2}, "bad-option", "their length"},
		{series, gp.CheckOptions{Last: day, Forecasts: 20}, "bad-data", "only 19 times"},
		{series, gp.CheckOptions{Last: day, Forecasts: math.MaxInt}, "bad-option", "from 1 to 1000"},
		{series, gp.CheckOptions{HeldOut: obs.Table, Refit: true}, "bad-option", "new rows"},
		{long, gp.CheckOptions{Refit: true}, "past-limit", "1200 times"},
		{labels, gp.CheckOptions{Last: day, Forecasts: 2}, "bad-option", "an input with an order"},
		{labels, gp.CheckOptions{Blocks: 2}, "bad-option", "only labels"},
	} {
		if _, err := c.post.Check(t.Context(), c.opts); err == nil || notice.Of(err).Code != c.code || !strings.Contains(err.Error(), c.text) {
			t.Errorf("want %s with %q, got %v", c.code, c.text, err)
		}
	}
}
