package gp_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

func wantMessage(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			tb.Errorf("error %v does not mention %q", err, part)
		}
	}
}

func wantFinite(tb testing.TB, bands *gp.Bands) {
	tb.Helper()
	for _, c := range bands.Table() {
		for i, v := range c.Floats {
			if math.IsNaN(v) || math.IsInf(v, 0) || strings.HasSuffix(c.Name, "sd") && v < 0 {
				tb.Fatalf("%s[%d] = %v", c.Name, i, v)
			}
		}
	}
}

func TestNoiselessPointsAreInterpolated(t *testing.T) {
	x := evenly(0, 9, 10)
	obs := gp.Series(x, mapped(x, math.Sin))
	eachSolver(t, func(t *testing.T, with gp.Options) {
		for _, opts := range []gp.Options{with, fixed(with, "matern52", 0), fixed(with, "matern52(variance=1, length=300)", 0)} {
			bands := bandsAt(t, fitted(t, obs, opts), xs(x...))
			wantFinite(t, bands)
			closeTo(t, "mean", bands.Outputs[0].Mean, obs.Table[1].Floats, 1e-2)
		}
	})
}

func TestRepeatedInputWithNoNoise(t *testing.T) {
	x := []float64{1, 1, 1, 1, 3, 5}
	eachSolver(t, func(t *testing.T, with gp.Options) {
		for _, kernel := range []string{"matern52", "matern32(variance=1.7, length=2)"} {
			for disagree, y := range map[bool][]float64{false: {2, 2, 2, 2, 0, 1}, true: {1, 2, 2, 3, 0, 1}} {
				for _, rows := range []int{4, 6} {
					post := fitted(t, gp.Series(x[:rows], y[:rows]), fixed(with, kernel, 0))
					s, bands := post.Summary(), bandsAt(t, post, xs(1, 2))
					wantFinite(t, bands)
					nearly(t, "f(1)", bands.Outputs[0].Mean[0], 2, 1e-2)
					if s.Jitter <= 0 || !hasWarning(s.Warnings, "jitter") || hasWarning(s.Warnings, "conflicting-rows") != disagree {
						t.Errorf("%s on %v: jitter %g, warnings %v", kernel, y[:rows], s.Jitter, s.Warnings)
					}
				}
			}
		}
	})
}

func TestOneRowOrConstantOutput(t *testing.T) {
	eachSolver(t, func(t *testing.T, with gp.Options) {
		for _, value := range []float64{7.3, 0, -1e9} {
			for _, n := range []int{1, 2, 30} {
				for _, with.Mean = range []gp.Mean{gp.ConstantMean, gp.LinearMean} {
					post := fitted(t, gp.Series(evenly(0, 1, n+1)[:n], slices.Repeat([]float64{value}, n)), with)
					bands := bandsAt(t, post, xs(0, 0.5, 9))
					wantFinite(t, bands)
					closeTo(t, "mean", bands.Outputs[0].Mean, []float64{value, value, value}, 1e-12)
					wantWarning(t, post.Summary().Warnings, "constant-output")
				}
			}
		}
	})
}

func TestUnitsAndOffsetsChangeNothing(t *testing.T) {
	obs, at := planar(6, 40), xs(1, 5, 11)
	obs.Table = changed(obs.Table, func(x float64) float64 { return math.Round(x*64) / 64 }, "x")
	eachSolver(t, func(t *testing.T, with gp.Options) {
		with.Mean = gp.LinearMean
		want := fitted(t, obs, with)
		for _, c := range []struct{ xScale, xShift, a, b, aShift float64 }{
			{1, 0, 1000, 1000, 0}, {1, 0, 1, 1000, 0}, {6400, 1e13, 1, 1, 1e7}, {1e-90, 0, 1e120, 1e110, 0}, {1e90, 0, 1e-120, 1e-100, 0},
		} {
			move := func(x float64) float64 { return x*c.xScale + c.xShift }
			moved := obs
			moved.Table = changed(changed(obs.Table, move, "x"), func(v float64) float64 { return v * c.b }, "b", "sb")
			moved.Table = changed(changed(moved.Table, func(v float64) float64 { return v * c.a }, "a", "sa"), func(v float64) float64 { return v + c.aShift }, "a")
			post := fitted(t, moved, with)
			got, base := bandsAt(t, post, changed(at, move, "x")).Outputs, bandsAt(t, want, at).Outputs
			closeTo(t, "mean of a", mapped(got[0].Mean, func(v float64) float64 { return (v - c.aShift) / c.a }), base[0].Mean, 1e-5)
			closeTo(t, "sd of b", mapped(got[1].Predictive.SD, func(v float64) float64 { return v / c.b }), base[1].Predictive.SD, 1e-5)
			nearly(t, "evidence", post.Summary().LogEvidence+40*math.Log(c.a)+34*math.Log(c.b), want.Summary().LogEvidence, 1e-6)
		}
	})
}

func TestNanosecondsKeepTheirSteps(t *testing.T) {
	const start = 1_700_000_000_123_456_789
	steps, ticks := evenly(0, 87, 30), make([]int64, 30)
	for i, s := range steps {
		ticks[i] = start + int64(math.Round(s))
	}
	y := mapped(steps, func(s float64) float64 { return math.Sin(s / 9) })
	eachSolver(t, func(t *testing.T, with gp.Options) {
		with.TimeUnit, with.Mean = time.Nanosecond, gp.LinearMean
		opts := fixed(with, "matern52(variance=1, length=20)", 1e-4)
		want := bandsAt(t, fitted(t, gp.Series(steps, y), opts), xs(4, 50)).Table()
		for _, tick := range []time.Duration{0, time.Nanosecond} {
			obs := gp.Series(steps, y)
			obs.Table[0] = table.Column{Name: "x", Ints: ticks, Tick: tick}
			at := table.Table{{Name: "x", Ints: []int64{start + 4, start + 50}, Tick: tick}}
			sameTables(t, bandsAt(t, fitted(t, obs, opts), at).Table(), want, 1e-10)
		}
	})
}

func TestDatesTimesAndCoordinatesAgree(t *testing.T) {
	day := func(d int) time.Time { return time.Date(1958, 3, d, 0, 0, 0, 0, time.UTC) }
	obs := gp.Series(nil, []float64{1, 3, 2})
	obs.Table[0] = table.Times("x", []time.Time{day(1), day(5), day(8)})
	post := fitted(t, obs, fixed(gp.Options{}, "rbf(variance=1, length=48h)", 0.1))
	noon := day(3).Add(12 * time.Hour)
	want := bandsAt(t, fitted(t, gp.Series([]float64{1, 5, 8}, []float64{1, 3, 2}), fixed(gp.Options{}, "rbf(variance=1, length=2)", 0.1)), xs(3.5))
	sameTables(t, bandsAt(t, post, table.Table{table.Times("x", []time.Time{noon})}).Table(), want.Table(), 1e-12)
	closeTo(t, "At", ok(post.At(post.Time(noon)))(t).Mean(), want.Outputs[0].Mean, 1e-12)
	_, err := post.Predict(t.Context(), xs(3.5), gp.BandOptions{})
	wantMessage(t, err, "not a date")
}

func TestQueryErrorsAreNeverMatchedByPosition(t *testing.T) {
	obs := planar(1, 20)
	post := fitted(t, obs, fixed(gp.Options{}, planarKernel, 0.01))
	excess := func(b *gp.Bands) []float64 {
		a := b.Outputs[0]
		return tabulate(20, func(i int) float64 { return square(a.Predictive.SD[i]) - square(a.Latent.SD[i]) })
	}
	bare := bandsAt(t, post, obs.Table[:1])
	wantWarning(t, bare.Warnings, "no-query-errors")
	closeTo(t, "σ² alone", excess(bare), slices.Repeat([]float64{0.01}, 20), 1e-12)

	reversed := slices.Clone(obs.Table)
	slices.Reverse(reversed)
	own := bandsAt(t, post, reversed)
	closeTo(t, "σ² and the row's own", excess(own), mapped(obs.Table[3].Floats, func(sd float64) float64 { return sd*sd + 0.01 }), 1e-12)
	if len(own.Warnings) > 0 {
		t.Errorf("warnings %v", own.Warnings)
	}
	_, err := post.Predict(t.Context(), obs.Table[1:], gp.BandOptions{})
	wantMessage(t, err, `no column "x"`)
}

func TestFarAndIncompleteQueries(t *testing.T) {
	post := fitted(t, gp.Series(noisySine(1, 20)), fixed(gp.Options{Mean: gp.ZeroMean}, "rbf(variance=4, length=1)", 0.01))
	bands := bandsAt(t, post, xs(math.NaN(), 100))
	closeTo(t, "latent", bands.Outputs[0].Latent.SD, []float64{math.NaN(), 2}, 1e-12)
	closeTo(t, "propagated", bands.Outputs[0].Propagated.SD, []float64{math.NaN(), 0}, 1e-12)
	wantWarning(t, bands.Warnings, "far-query")
	wantWarning(t, bands.Warnings, "skipped-queries")
	if empty := bandsAt(t, post, xs()).Table(); !slices.Equal(empty.Names(), bands.Table().Names()) {
		t.Errorf("an empty query has columns %v", empty.Names())
	}
}

func TestGlobeHasNoSeam(t *testing.T) {
	rng := seeded(3)
	lon, lat := tabulate(40, func(int) float64 { return 360*rng.Float64() - 180 }), tabulate(40, func(int) float64 { return 60 + 30*rng.Float64() })
	rows := table.Table{col("lon", lon...), col("lat", lat...), col("y", mapped(lon, func(v float64) float64 { return math.Cos(v * math.Pi / 180) })...)}
	at := table.Table{col("lon", 180, -180, 0, 77), col("lat", 70, 70, 90, 90)}
	for _, s := range []gp.Solver{gp.Dense, gp.Vecchia} {
		opts := fixed(gp.Options{Solver: s, LonLat: []string{"lon", "lat"}}, "matern32(variance=1, length=2000)", 0.01)
		obs := gp.Observations{Table: rows, Columns: gp.Columns{X: []string{"lon", "lat"}, Y: []string{"y"}}}
		want := bandsAt(t, fitted(t, obs, opts), at).Table()
		sameTables(t, want.Select([]int{0, 2}), want.Select([]int{1, 3}), 1e-9)
		obs.Table = changed(rows, func(v float64) float64 { return math.Mod(v+700, 360) + 20 }, "lon")
		sameTables(t, bandsAt(t, fitted(t, obs, opts), at).Table(), want, 1e-9)
	}
}

func TestBadCellsAreNamedOrSkipped(t *testing.T) {
	for _, c := range []struct {
		column string
		value  float64
		log    bool
	}{{"x", math.Inf(1), false}, {"a", math.Inf(-1), false}, {"b", 0, true}, {"sa", -0.99, false}, {"sb", math.NaN(), false}, {"r", 1.2, false}} {
		obs := planar(1, 12)
		obs.Table = changed(obs.Table, math.Exp, "a")
		ok(obs.Table.Column(c.column))(t).Floats[5] = c.value
		opts := fixed(gp.Options{Log: c.log}, planarKernel, 0.01)
		_, err := gp.Fit(t.Context(), obs, opts)
		if cell := (*table.CellError)(nil); !errors.As(err, &cell) || cell.Column != c.column || cell.Row != 5 {
			t.Errorf("%s = %v gave %v", c.column, c.value, err)
		}
		wantMessage(t, err, "Options.SkipBadRows")
		opts.SkipBadRows = true
		if s := fitted(t, obs, opts).Summary(); s.Rows != 11 || s.SkippedRows != 1 || !hasWarning(s.Warnings, "bad-rows") {
			t.Errorf("%s = %v left %d rows, and warnings %v", c.column, c.value, s.Rows, s.Warnings)
		}
	}
}

func TestImpossibleCorrelationsAreRefused(t *testing.T) {
	obs := gp.Observations{
		Table:   table.Table{col("x", 1, 2), col("a", 1, 2), col("b", 1, 2), col("c", 1, 2), col("s", 1, 1), col("p", 1, 0.9), col("n", 1, -0.9)},
		Columns: gp.Columns{X: []string{"x"}, Y: []string{"a", "b", "c"}, SD: []string{"s", "s", "s"}, Corr: []string{"p", "p", "n"}},
	}
	_, err := gp.Fit(t.Context(), obs, gp.Options{})
	wantMessage(t, err, `"p"`, "row 2", "no covariance")
}

func TestIncompleteRowsAreSkippedAndCounted(t *testing.T) {
	opts, nan := fixed(gp.Options{}, "rbf(variance=1, length=2)", 0.1), math.NaN()
	post := fitted(t, gp.Series([]float64{1, nan, 3, 4, 5}, []float64{1, 2, nan, 0, 2}), opts)
	sameModels(t, post, fitted(t, gp.Series([]float64{1, 4, 5}, []float64{1, 0, 2}), opts), 0)
	wantMessage(t, errors.New(post.Summary().Warnings[0].Text), "skipped 2 row")
	_, err := gp.Fit(t.Context(), gp.Series([]float64{1, nan}, []float64{nan, 1}), opts)
	wantMessage(t, err, "nothing to fit")
}

func TestDenseSolverPastMemoryIsRefused(t *testing.T) {
	opts := gp.Options{Solver: gp.Dense, Resources: gp.Resources{MaxMemory: 16e9}}
	_, err := gp.Fit(t.Context(), gp.Series(noisySine(1, 120000)), opts)
	wantMessage(t, err, "120000 rows", "GB", "MaxMemory", `Options.Solver = "auto"`)
}

func TestAutoChoosesByStructureSizeAndMemory(t *testing.T) {
	for _, c := range []struct {
		kernel    string
		rows      int
		maxMemory int64
		want      gp.Solver
	}{
		{"matern32", 2000, 0, gp.StateSpace}, {"rbf", 300, 0, gp.Dense}, {"rbf", 26500, 0, gp.Vecchia}, {"rbf", 6000, 150e6, gp.Vecchia},
	} {
		opts := fixed(gp.Options{Resources: gp.Resources{MaxMemory: c.maxMemory}}, c.kernel+"(variance=1, length=1)", 0.01)
		if s := fitted(t, gp.Series(noisySine(1, c.rows)), opts).Summary(); s.Solver != c.want || s.Exact != (c.want != gp.Vecchia) {
			t.Errorf("%s on %d rows took %s, exact %v", c.kernel, c.rows, s.Solver, s.Exact)
		}
	}
}

func TestDegenerateInputsAreHarmless(t *testing.T) {
	x, y := noisySine(1, 40)
	obs := gp.Observations{
		Table:   table.Table{col("x", x...), col("still", make([]float64, 40)...), col("twin", x...), col("y", y...)},
		Columns: gp.Columns{X: []string{"x", "still", "twin"}, Y: []string{"y"}},
	}
	for _, s := range []gp.Solver{gp.Dense, gp.Vecchia} {
		post := fitted(t, obs, gp.Options{Solver: s, Mean: gp.QuadraticMean})
		wantWarning(t, post.Summary().Warnings, "dropped-term")
		bands := bandsAt(t, post, obs.Table)
		wantFinite(t, bands)
		closeTo(t, "mean", bands.Outputs[0].Mean, mapped(x, math.Sin), 0.2)
	}
}

func TestWrongUsageIsAnOptionError(t *testing.T) {
	for message, opts := range map[string]gp.Options{
		"Options.NoiseVar":   {NoiseVar: []float64{1, 2}},
		"Options.Lambda":     {Lambda: math.NaN()},
		"Options.LonLat":     {LonLat: []string{"x", "z"}},
		"Options.ErrorScale": {LearnErrorScale: true},
		"Options.Seasons":    {Seasons: []gp.Season{{Duration: time.Hour}}},
		"Options.Steps":      {Steps: []gp.Step{{Input: "x", Time: time.Unix(1, 0)}}},
		"cubic":              {Mean: "cubic"},
		"depth":              {Kernel: covariance.MustParse("rbf(on=[depth])")},
	} {
		_, err := gp.Fit(t.Context(), gp.Series(noisySine(1, 5)), opts)
		if usage := (*gp.OptionError)(nil); !errors.As(err, &usage) || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v", message, err)
		}
	}
}
