package gp_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

func chosen(t *testing.T, obs gp.Observations, opts gp.Options, purpose gp.ChooseOptions) *gp.Choice {
	t.Helper()
	return ok(gp.Choose(t.Context(), obs, opts, purpose))(t)
}

// drawn is a draw of a kernel at random places of the unit cube, with noise.
func drawn(t *testing.T, seed uint64, n, inputs int, kernel string, noise float64) gp.Observations {
	t.Helper()
	rng, obs, far := seeded(seed), gp.Observations{Columns: gp.Columns{Y: []string{"y"}}}, table.Table{col("y", 0)}
	for d := range inputs {
		name := fmt.Sprint("x", d)
		obs.Table, far = append(obs.Table, col(name, tabulate(n, func(int) float64 { return rng.Float64() })...)), append(far, col(name, 1e3))
		obs.Columns.X = append(obs.Columns.X, name)
	}
	prior := fitted(t, gp.Observations{Table: far, Columns: obs.Columns}, fixed(gp.Options{Mean: gp.ZeroMean}, kernel, noise*noise))
	y := ok(prior.Sample(t.Context(), obs.Table, gp.SampleOptions{Draws: 1, Seed: seed, Noise: true}))(t).Tables[0][0]
	obs.Table = append(obs.Table, y)
	return obs
}

func TestChooseFindsWhatTheDataHas(t *testing.T) {
	rng, x := seeded(1), evenly(0, 10, 200)
	series := func(f func(x float64) float64) gp.Observations { return gp.Series(x, mapped(x, f)) }
	for name, c := range map[string]struct {
		obs  gp.Observations
		want func(gp.Options, gp.Columns) bool
	}{
		"roughness": {drawn(t, 2, 400, 1, "matern12(variance=1, length=0.2)", 0.01), func(o gp.Options, _ gp.Columns) bool {
			return strings.Contains(o.Kernel.String(), "matern12")
		}},
		"rotation": {drawn(t, 3, 150, 2, "matern52(variance=1, metric=[[101,100],[100,101]])", 0.05), func(o gp.Options, _ gp.Columns) bool {
			return strings.Contains(o.Kernel.String(), "rotate")
		}},
		"logarithms": {series(func(x float64) float64 { return math.Exp(2*math.Sin(x/2) + 0.3*rng.NormFloat64()) }), func(o gp.Options, _ gp.Columns) bool { return o.Log }},
		"uneven noise": {series(func(x float64) float64 { return math.Sin(x/2) + (0.02+x*x/100)*rng.NormFloat64() }), func(_ gp.Options, c gp.Columns) bool {
			return slices.Equal(c.NoiseVaries, []string{"x"})
		}},
		"outliers": {series(func(x float64) float64 {
			return math.Sin(x/2) + 0.05*rng.NormFloat64()*map[bool]float64{true: 100, false: 1}[rng.IntN(15) == 0]
		}), func(o gp.Options, _ gp.Columns) bool { return o.Robust }},
	} {
		if choice := chosen(t, c.obs, gp.Options{}, gp.ChooseOptions{}); !c.want(choice.Options, choice.Observations.Columns) {
			t.Errorf("%s: it chose %v", name, choice.Settings)
		}
	}
}

func TestChooseLosesLittleWhereTheDefaultIsRight(t *testing.T) {
	const draws, rows, all = 12, 80, 380
	ratio := 0.0
	for seed := range uint64(draws) {
		obs := drawn(t, seed, all, 1+int(seed%2), "matern52(variance=1, length=0.3)", 0.2)
		known, opts := rowsOf(obs, 0, rows), gp.Options{Parameters: gp.Best}
		crps := func(from gp.Observations, opts gp.Options) float64 {
			return ok(fitted(t, from, opts).Check(t.Context(), gp.CheckOptions{HeldOut: obs.Table.Slice(rows, all)}))(t).Outputs[0].CRPS
		}
		choice := chosen(t, known, opts, gp.ChooseOptions{})
		ratio += crps(choice.Observations, choice.Options) / crps(known, opts) / draws
	}
	if ratio > 1.02 {
		t.Errorf("its CRPS is %.3f times the default's", ratio)
	}
}

func TestChooseForecastsDaysOnTheLocalClock(t *testing.T) {
	zone, rng := ok(time.LoadLocation("Europe/Berlin"))(t), seeded(4)
	const past, ahead = 24 * 7 * 9, 24 * 7
	times, truth := make([]time.Time, past+ahead), make([]float64, past+ahead)
	for i := range times {
		// The clocks go forward shortly before the forecast.
		times[i] = time.Date(2021, 2, 1, i, 0, 0, 0, time.UTC)
		local := times[i].In(zone)
		if truth[i] = math.Sin(2 * math.Pi * float64(local.Hour()) / 24); local.Weekday() == time.Sunday {
			truth[i] -= 1
		}
	}
	rows := table.Table{table.Times("t", times), col("y", mapped(truth, func(v float64) float64 { return v + 0.1*rng.NormFloat64() })...)}
	obs := gp.Observations{Table: rows.Slice(0, past), Columns: gp.Columns{X: []string{"t"}, Y: []string{"y"}, TimeZone: zone.String()}}
	at := rows.Slice(past, past+ahead)
	choice := chosen(t, obs, gp.Options{}, gp.ChooseOptions{At: at})
	for i, mean := range bandsAt(t, fitted(t, choice.Observations, choice.Options), at).Outputs[0].Mean {
		if math.Abs(mean-truth[past+i]) > 0.08 {
			t.Fatalf("hour %d is %.3f, not %.3f, under %v", i, mean, truth[past+i], choice.Settings)
		}
	}
}

func TestChooseLeavesAloneWhatIsGiven(t *testing.T) {
	rng, x := seeded(5), evenly(0, 10, 100)
	obs := gp.Series(x, mapped(x, func(x float64) float64 { return math.Exp(x/2 + math.Sin(6*x) + 0.1*rng.NormFloat64()) }))
	if free := chosen(t, obs, gp.Options{}, gp.ChooseOptions{}); !free.Options.Log {
		t.Fatalf("the data calls for logarithms, but it chose %v", free.Settings)
	}
	given := gp.Options{Kernel: covariance.Matern32(), Mean: gp.ConstantMean, Seasons: []gp.Season{{Period: 3}}, NoiseVar: []float64{1}}
	if choice := chosen(t, obs, given, gp.ChooseOptions{NoRobust: true}); choice.Settings != nil {
		t.Errorf("it chose %v", choice.Settings)
	}
	if chosen(t, obs, gp.Options{}, gp.ChooseOptions{NoLog: true}).Options.Log {
		t.Error("it took logarithms")
	}
	rough, slopes := drawn(t, 2, 400, 1, "matern12(variance=1, length=0.2)", 0.01), gp.BandOptions{Derivative: "x0"}
	choice := chosen(t, rough, gp.Options{}, gp.ChooseOptions{Bands: slopes})
	ok(fitted(t, choice.Observations, choice.Options).Predict(t.Context(), rough.Table, slopes))(t)
}

func TestChooseStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := gp.Choose(ctx, gp.Series(noisySine(1, 50)), gp.Options{}, gp.ChooseOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBetterModelNamesAChangeThatIsFarBetter(t *testing.T) {
	x := evenly(0, 10, 600)
	for option, f := range map[string]func(x, noise float64) float64{
		"Options.Log":         func(x, noise float64) float64 { return math.Exp(2*math.Sin(3*x) + 0.3*noise) },
		"Columns.NoiseVaries": func(x, noise float64) float64 { return math.Sin(x) + math.Exp(x/3-4)*noise },
		"Options.Robust":      func(x, noise float64) float64 { return math.Sin(x) + 0.05*noise + 5*math.Trunc(noise/2.2) },
	} {
		rng := seeded(6)
		obs := gp.Series(x, mapped(x, func(x float64) float64 { return f(x, rng.NormFloat64()) }))
		warnings := ok(fitted(t, obs, gp.Options{}).BetterModel(t.Context()))(t)
		if len(warnings) != 1 || warnings[0].Code != "better-model" || !strings.Contains(warnings[0].Text, option) {
			t.Errorf("%s: got %v", option, warnings)
		}
		if warnings := ok(fitted(t, obs, gp.Options{Kernel: covariance.Matern52()}).BetterModel(t.Context()))(t); warnings != nil {
			t.Errorf("a given kernel got %v", warnings)
		}
	}
}

func TestBetterModelIsSilentOnDrawsFromTheDefault(t *testing.T) {
	for seed := range uint64(30) {
		obs := drawn(t, seed, 200, 1+int(seed%3), "matern52(variance=1, length=0.25)", 0.03*float64(1+seed))
		obs.Table = changed(obs.Table, func(y float64) float64 { return y + 5 }, "y")
		if warnings := ok(fitted(t, obs, gp.Options{Parameters: gp.Best}).BetterModel(t.Context()))(t); warnings != nil {
			t.Errorf("draw %d: %v", seed, warnings)
		}
	}
}

// A load that follows the day's warmth some hours late barely moves with it from one row to the next.
func TestChooseKeepsACovariatesLastingEffectInALongForecast(t *testing.T) {
	const past, all = 2400, 2800
	rng, warmth, felt, noise := seeded(7), 0.0, 0.0, 0.0
	rows := table.Table{col("t", evenly(1, all, all)...), col("warmth", make([]float64, all)...), col("y", make([]float64, all)...)}
	for i := range all {
		warmth, noise = 0.97*warmth+0.25*rng.NormFloat64(), 0.8*noise+0.05*rng.NormFloat64()
		felt += (warmth - felt) / 4
		rows[1].Floats[i], rows[2].Floats[i] = warmth, felt+noise
	}
	obs := gp.Observations{Table: rows.Slice(0, past), Columns: gp.Columns{X: []string{"t"}, Y: []string{"y"}, Covariates: []string{"warmth"}}}
	rmse := func(obs gp.Observations, opts gp.Options) float64 {
		return ok(fitted(t, obs, opts).Check(t.Context(), gp.CheckOptions{HeldOut: rows.Slice(past, all)}))(t).Outputs[0].RMSE
	}
	choice := chosen(t, obs, gp.Options{}, gp.ChooseOptions{At: rows.Slice(past, all)})
	if got, plain := rmse(choice.Observations, choice.Options), rmse(obs, gp.Options{}); got > 0.7*plain {
		t.Errorf("RMSE %.3f under %v, and %.3f by default", got, choice.Settings, plain)
	}
}

func TestChooseFindsASeasonInASeriesTooLongToLookAtWhole(t *testing.T) {
	const rows, period = 3_000_000, 1440
	rng, x := seeded(8), evenly(1, rows, rows)
	obs := gp.Series(x, mapped(x, func(x float64) float64 { return math.Sin(2*math.Pi*x/period) + 0.3*rng.NormFloat64() }))
	choice := chosen(t, obs, gp.Options{}, gp.ChooseOptions{At: xs(evenly(rows, rows+3*period, 100)...)})
	if seasons := choice.Options.Seasons; len(seasons) == 0 || seasons[0].Period != period {
		t.Errorf("it chose %v", choice.Settings)
	}
}
