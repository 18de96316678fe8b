package gp_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

func TestLeaveOneOutEqualsRefitting(t *testing.T) {
	eachModel(t, func(t *testing.T, obs gp.Observations, opts gp.Options) {
		report := ok(fitted(t, obs, opts).Check(t.Context(), gp.CheckOptions{Bands: allBands}))(t)
		for _, row := range []int{0, 11, 3} { // row 3 lacks its second output
			rest := obs
			rest.Table = ok(obs.Table.Slice(0, row).Concat(obs.Table.Slice(row+1, 24)))(t)
			got, want := report.Bands.Table().Slice(row, row+1), bandsAt(t, fitted(t, rest, opts), obs.Table.Slice(row, row+1)).Table()
			if row == 3 {
				got, want = got[:10], want[:10]
			}
			sameTables(t, got, want, 1e-7)
		}
	})
}

func TestFoldsOfOneRowAreLeaveOneOut(t *testing.T) {
	post := fitted(t, gp.Series(noisySine(1, 12)), fixed(gp.Options{}, "rbf(variance=1, length=2)", 0.01))
	folds := col("fold", evenly(1, 12, 12)...)
	sameTables(t, ok(post.Check(t.Context(), gp.CheckOptions{Folds: &folds}))(t).Table(), ok(post.Check(t.Context(), gp.CheckOptions{}))(t).Table(), 1e-9)
}

func TestHoldoutForecastsTheLastRows(t *testing.T) {
	x := evenly(0, 19, 20)
	obs, opts := gp.Series(x, mapped(x, math.Sin)), fixed(gp.Options{}, "matern52(variance=1, length=2)", 0.01)
	got := ok(fitted(t, obs, opts).Check(t.Context(), gp.CheckOptions{Last: gp.Span{Length: 3}}))(t)
	want := ok(fitted(t, rowsOf(obs, 0, 17), opts).Check(t.Context(), gp.CheckOptions{HeldOut: obs.Table.Slice(17, 20)}))(t)
	sameTables(t, got.Table(), want.Table(), 1e-10)
}

// crps integrates (F(v) − [v ≥ y])² numerically.
func crps(cdf func(float64) float64, y, from, to float64) (sum float64) {
	const n = 100000
	for _, side := range [][3]float64{{from, y, 0}, {y, to, 1}} {
		h := (side[1] - side[0]) / n
		for i := range n {
			sum += h * math.Pow(cdf(side[0]+(float64(i)+0.5)*h)-side[2], 2)
		}
	}
	return sum
}

func TestScoresMatchTheirDefinitions(t *testing.T) {
	// Far from the data, with a zero mean, the predictive law is the prior's, with sd 0.5.
	obs, held := gp.Series([]float64{0, 1}, []float64{1, 2}), table.Table{col("x", 1e3), col("y", 1.3)}
	normal, logNormal := distuv.Normal{Sigma: 0.5}, distuv.LogNormal{Sigma: 0.5}
	for log, want := range map[bool][]float64{
		false: {1.3, 1.3, -normal.LogProb(1.3), crps(normal.CDF, 1.3, -5, 5), 0},
		true:  {0.3, 1.3 - logNormal.Mean(), -logNormal.LogProb(1.3), crps(logNormal.CDF, 1.3, 1e-9, 30), 1},
	} {
		post := fitted(t, obs, fixed(gp.Options{Mean: gp.ZeroMean, Log: log}, "rbf(variance=0.2, length=1)", 0.05))
		s := ok(post.Check(t.Context(), gp.CheckOptions{HeldOut: held}))(t).Outputs[0]
		closeTo(t, "MAE, RMSE, NLL, CRPS, coverage", []float64{s.MAE, s.RMSE, s.NLL, s.CRPS, s.Coverage}, want, 1e-7)
	}
}

func TestVerdictAndSurprises(t *testing.T) {
	x, y := noisySine(1, 300)
	y[17], y[40] = y[17]+0.9, y[40]-0.6
	for noiseVar, want := range map[float64]string{0.002: "too narrow", 0.011: "about right", 0.1: "too wide"} {
		post := fitted(t, gp.Series(x, y), fixed(gp.Options{}, "matern52(variance=1, length=3)", noiseVar))
		s := ok(post.Check(t.Context(), gp.CheckOptions{}))(t).Outputs[0]
		if !strings.Contains(s.Verdict, want) || !slices.Equal(s.Surprising[:2], []int{17, 40}) {
			t.Errorf("noise %g: %s Surprising rows: %v", noiseVar, s.Verdict, s.Surprising)
		}
		if len(s.Along) != 5 || s.Along[0].Count != 60 {
			t.Errorf("coverage along x: %v", s.Along)
		}
	}
}

func TestRowsThatNeedWhatOnlyTheyHave(t *testing.T) {
	x := evenly(0, 11, 12)
	obs, opts := gp.Series(x, mapped(x, math.Sin)), fixed(gp.Options{}, "matern52(variance=1, length=2)", 0.01)
	folds := col("fold", mapped(x, func(x float64) float64 { return math.Floor(x / 4) })...)
	stepped := opts
	stepped.Steps = []gp.Step{{Input: "x", At: 9}}
	wantWarning(t, ok(fitted(t, obs, stepped).Check(t.Context(), gp.CheckOptions{Folds: &folds}))(t).Bands.Warnings, "dropped-term")

	obs.Table, obs.Columns.Covariates = append(obs.Table, table.Text("lab", strings.Split("abababababac", ""))), []string{"lab"}
	for want, how := range map[int][]gp.CheckOptions{11: {{}, {Folds: &folds}}, 2: {{Last: gp.Span{Length: 3}}}} {
		for _, with := range how {
			report := ok(fitted(t, obs, opts).Check(t.Context(), with))(t)
			if wantWarning(t, report.Bands.Warnings, "skipped-rows"); report.Outputs[0].Count != want {
				t.Errorf("%s scored %d rows, want %d", report.Method, report.Outputs[0].Count, want)
			}
		}
	}
}

func TestHoldoutIsTheSameInAnyTimeUnit(t *testing.T) {
	obs := gp.Series(noisySine(1, 40))
	obs.Table[0] = table.Column{Name: "x", Tick: table.Day, Ints: make([]int64, 40)}
	for i := range obs.Table[0].Ints {
		obs.Table[0].Ints[i] = int64(18000 + i)
	}
	post := fitted(t, obs, fixed(gp.Options{TimeUnit: 8766 * time.Hour}, "matern12(variance=1, length=3d)", 0.01))
	for days := 1; days < 39; days++ {
		report := ok(post.Check(t.Context(), gp.CheckOptions{Last: gp.Span{Duration: time.Duration(days) * table.Day}}))(t)
		if report.Rows.Rows() != days {
			t.Errorf("the last %d days hold %d rows", days, report.Rows.Rows())
		}
	}
}
