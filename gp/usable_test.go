package gp_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

func checked(tb testing.TB, post *gp.Posterior, opts gp.CheckOptions) *gp.Report {
	tb.Helper()
	return ok(post.Check(tb.Context(), opts))(tb)
}

// wavy has y about sin(x/20), at x = 0, 1, ….
func wavy(rows int, y func(rng *rand.Rand, x, wave float64) float64) gp.Observations {
	rng, x := seeded(7), evenly(0, float64(rows-1), rows)
	return gp.Series(x, mapped(x, func(x float64) float64 { return y(rng, x, math.Sin(x/20)) }))
}

func evenNoise(rng *rand.Rand, _, wave float64) float64 { return wave + 0.1*rng.NormFloat64() }

// alternating adds a label that takes turns.
func alternating(obs gp.Observations, name string) gp.Observations {
	obs.Table = append(obs.Table, table.Text(name, strings.Split(strings.Repeat("ab", obs.Table.Rows()/2), "")))
	return obs
}

func wantReason(tb testing.TB, r *gp.Report, output int, code, field, text string) {
	tb.Helper()
	s := r.Outputs[output]
	advised := slices.ContainsFunc(s.Notice.Options(), func(o notice.Option) bool { return o.Field == field })
	if s.Usable || s.Notice.Code != code || field != "" && !advised || !strings.Contains(s.Verdict, text) || strings.Contains(s.Verdict, "about right") {
		tb.Errorf("want %s, %s and %q; got %v, %s: %s", code, field, text, s.Usable, s.Notice.Code, s.Verdict)
	}
	wantWarning(tb, r.Bands.Warnings, code)
}

func TestEachFaultIsNamedAndItsRemedyMendsIt(t *testing.T) {
	byLabel := alternating(wavy(300, func(rng *rand.Rand, x, wave float64) float64 {
		return wave + (0.1+0.2*math.Mod(x, 2))*rng.NormFloat64()
	}), "tool")
	byLabel.Columns.Covariates = []string{"tool"}
	for name, c := range map[string]struct {
		obs               gp.Observations
		code, field, text string
		mend              func(*gp.Columns, *gp.Options)
	}{
		"rising noise": {
			wavy(300, func(rng *rand.Rand, x, wave float64) float64 { return wave + 0.05*math.Exp(x/150)*rng.NormFloat64() }),
			"uneven-bands", "Columns.NoiseVaries", "wrong along x", func(c *gp.Columns, _ *gp.Options) { c.NoiseVaries = []string{"x"} },
		},
		"noise by label": {byLabel, "uneven-bands", "Columns.NoiseBy", "wrong by tool", func(c *gp.Columns, _ *gp.Options) { c.NoiseBy = "tool" }},
		"noise in proportion": {
			wavy(300, func(rng *rand.Rand, _, wave float64) float64 { return math.Exp(wave + 0.15*rng.NormFloat64()) }),
			"uneven-bands", "Options.Log", "grow with the output", func(_ *gp.Columns, o *gp.Options) { o.Log = true },
		},
		"outliers": {
			wavy(300, func(rng *rand.Rand, x, wave float64) float64 {
				return evenNoise(rng, x, wave) + map[float64]float64{13: 2, 38: -2}[math.Mod(x, 50)]
			}),
			"heavy-tails", "Options.Robust", "outliers", func(_ *gp.Columns, o *gp.Options) { o.Robust = true },
		},
	} {
		t.Run(name, func(t *testing.T) {
			var opts gp.Options
			wantReason(t, checked(t, fitted(t, c.obs, opts), gp.CheckOptions{}), 0, c.code, c.field, c.text)
			c.mend(&c.obs.Columns, &opts)
			if r := checked(t, fitted(t, c.obs, opts), gp.CheckOptions{}); !r.Outputs[0].Usable || r.Bands.Warnings != nil {
				t.Errorf("once mended: %v", r.Bands.Warnings)
			}
		})
	}
}

func TestCheckSaysWhenItCannotTell(t *testing.T) {
	check := func(obs gp.Observations, opts gp.CheckOptions) *gp.Report {
		return checked(t, fitted(t, obs, gp.Options{}), opts)
	}
	counts := wavy(300, func(rng *rand.Rand, _, wave float64) float64 {
		return distuv.Poisson{Lambda: math.Exp(2*wave - 1), Src: rng}.Rand()
	})
	wantReason(t, check(counts, gp.CheckOptions{}), 0, "count-output", "", "below 0")
	coins := wavy(300, func(rng *rand.Rand, _, wave float64) float64 { return math.Floor(rng.Float64() + 0.5 + 0.45*wave) })
	wantReason(t, check(coins, gp.CheckOptions{}), 0, "binary-output", "", "0 or 1")
	rounded := wavy(300, func(rng *rand.Rand, x, wave float64) float64 { return math.Round(500 + 100*evenNoise(rng, x, wave)) })
	if s := check(rounded, gp.CheckOptions{}).Outputs[0]; !s.Usable {
		t.Errorf("large whole numbers: %s", s.Verdict)
	}

	wantReason(t, check(rounded, gp.CheckOptions{HeldOut: rounded.Table}), 0, "seen-rows", "", "100% of the rows")
	if s := check(wavy(300, evenNoise), gp.CheckOptions{HeldOut: wavy(300, func(rng *rand.Rand, x, wave float64) float64 {
		return wave - 0.1*rng.NormFloat64()
	}).Table}).Outputs[0]; s.Notice.Code == "seen-rows" {
		t.Errorf("new measurements at the same inputs: %s", s.Verdict)
	}

	rng := seeded(3)
	x, offsets := tabulate(200, func(i int) float64 { return float64(i / 20) }), tabulate(10, func(int) float64 { return 0.1 * rng.NormFloat64() })
	stations := gp.Series(x, mapped(x, func(x float64) float64 { return math.Sin(x/3) + offsets[int(x)] + 0.05*rng.NormFloat64() }))
	wantReason(t, check(stations, gp.CheckOptions{}), 0, "repeated-inputs", "CheckOptions.Folds", "100% of the rows")
	dealt := col("fold", tabulate(200, func(i int) float64 { return float64(i % 4) })...)
	wantWarning(t, check(stations, gp.CheckOptions{Folds: &dealt}).Bands.Warnings, "repeated-inputs")
	if r := check(stations, gp.CheckOptions{Folds: &stations.Table[0]}); hasWarning(r.Bands.Warnings, "repeated-inputs") {
		t.Errorf("with whole stations held out: %v", r.Bands.Warnings)
	}

	inputs := mat.NewDense(40, 8, tabulate(320, func(int) float64 { return rng.Float64() }))
	y := tabulate(40, func(i int) float64 { return math.Sin(mat.Sum(inputs.RowView(i))) + 0.1*rng.NormFloat64() })
	wantReason(t, check(gp.FromMatrices(inputs, mat.NewDense(40, 1, y)), gp.CheckOptions{}), 0, "few-rows", "CheckOptions.Refit", "flatter")
	wantReason(t, check(wavy(300, evenNoise), gp.CheckOptions{Last: gp.Span{Length: 100}}), 0, "few-errors", "CheckOptions.Forecasts", "go together")
}

// A rough curve's forecasts of one stretch wander off together, which independent rows would never do.
func TestRightBandsAreNotCalledWrong(t *testing.T) {
	eachSolver(t, func(t *testing.T, with gp.Options) {
		with.Neighbors = 8
		for seed := range uint64(20) {
			rng, x := seeded(seed), evenly(0, 239, 240)
			// An exact draw of a Matérn 1/2 of length 60.
			f, decay := rng.NormFloat64(), math.Exp(-1.0/60)
			y := mapped(x, func(float64) float64 {
				f = decay*f + math.Sqrt(1-decay*decay)*rng.NormFloat64()
				return f + 0.1*rng.NormFloat64()
			})
			post := fitted(t, gp.Series(x, y), fixed(with, "matern12(variance=1, length=60)", 0.01))
			if s := checked(t, post, gp.CheckOptions{}).Outputs[0]; !s.Usable {
				t.Errorf("seed %d: %s", seed, s.Verdict)
			}
			for _, opts := range []gp.CheckOptions{{Blocks: 3}, {Last: gp.Span{Length: 80}}, {Last: gp.Span{Length: 40}, Forecasts: 3}} {
				if r := checked(t, post, opts); r.Outputs[0].Notice.Code != "few-errors" {
					t.Errorf("seed %d, %s: %s", seed, r.Method, r.Outputs[0].Verdict)
				}
			}
		}
	})
}

func TestDrawsOfTheDefaultModelAreUsable(t *testing.T) {
	const rows, sets = 200, 50
	rng, unusable := seeded(11), 0
	x := tabulate(rows, func(int) float64 { return rng.Float64() })
	k := mat.NewSymDense(rows, tabulate(rows*rows, func(cell int) float64 {
		z := math.Sqrt(5) * math.Abs(x[cell/rows]-x[cell%rows]) / 0.2
		return (1+z+z*z/3)*math.Exp(-z) + map[bool]float64{true: 0.04}[cell/rows == cell%rows]
	}))
	law, _ := distmv.NewNormal(make([]float64, rows), k, rng)
	for range sets {
		if !checked(t, fitted(t, gp.Series(x, law.Rand(nil)), gp.Options{}), gp.CheckOptions{}).Outputs[0].Usable {
			unusable++
		}
	}
	if unusable > sets/50 {
		t.Errorf("%d of %d are not usable", unusable, sets)
	}
}

func TestEachOutputAndGroupIsJudged(t *testing.T) {
	obs := wavy(400, evenNoise)
	uneven := wavy(400, func(rng *rand.Rand, x, wave float64) float64 { return wave + x/1000*rng.NormFloat64() }).Table[1]
	uneven.Name = "v"
	obs.Table, obs.Columns.Y = append(obs.Table, uneven), []string{"y", "v"}
	r := checked(t, fitted(t, obs, gp.Options{Outputs: gp.Independent}), gp.CheckOptions{})
	if wantReason(t, r, 1, "uneven-bands", "Columns.NoiseVaries", "along x"); !r.Outputs[0].Usable {
		t.Error(r.Outputs[0].Verdict)
	}

	obs = alternating(wavy(400, func(rng *rand.Rand, x, wave float64) float64 {
		return wave + (0.1+0.1*math.Mod(x, 2))*rng.NormFloat64()
	}), "site")
	obs.Columns.By = []string{"site"}
	for _, opts := range []gp.CheckOptions{{}, {Blocks: 40}, {Last: gp.Span{Length: 6}, Forecasts: 40}} {
		groups := ok(gp.FitGroups(t.Context(), obs, fixed(gp.Options{}, "rbf(variance=1, length=40)", 0.01)))(t)
		wantReason(t, ok(groups.Check(t.Context(), opts))(t), 0, "uneven-bands", "", "site=b")
	}
}

// On few rows the limits come from a mixture, and not from the sd.
func TestCoverageIsThatOfTheLimits(t *testing.T) {
	post := fitted(t, gp.Series(noisySine(1, 8)), gp.Options{})
	x, y := noisySine(2, 2000)
	held := gp.Series(x, mapped(y, func(y float64) float64 { return 1.5 * y })).Table
	for _, level := range []float64{0.5, 0.95} {
		band, inside := ok(post.Predict(t.Context(), held, gp.BandOptions{Level: level}))(t).Outputs[0].Predictive, 0.0
		for i, v := range held[1].Floats {
			if band.Lower[i] <= v && v <= band.Upper[i] {
				inside++
			}
		}
		nearly(t, fmt.Sprint("coverage at ", level), checked(t, post, gp.CheckOptions{HeldOut: held, Level: level}).Outputs[0].Coverage, inside/2000, 1e-3)
	}
}
