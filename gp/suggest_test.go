package gp_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

func measuredAt(x, y []float64) gp.Observations {
	return gp.Observations{Table: table.Table{col("x", x...), col("y", y...)}, Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}}}
}

func suggested(tb testing.TB, post *gp.Posterior, opts gp.SuggestOptions) *gp.Suggestions {
	tb.Helper()
	return ok(post.Suggest(tb.Context(), opts))(tb)
}

func textbookImprovement(gain, sd float64) float64 {
	return gain*distuv.UnitNormal.CDF(gain/sd) + sd*distuv.UnitNormal.Prob(gain/sd)
}

func TestImprovementIsTheTextbookOneOverTheBestMean(t *testing.T) {
	obs, grid := planar(3, 15), evenly(0, 10, 401)
	eachSolver(t, func(t *testing.T, with gp.Options) {
		with.Mean = gp.LinearMean
		post := fitted(t, obs, fixed(with, planarKernel, 0.01, 0.04))
		for goal, sign := range map[gp.Goal]float64{gp.Minimize: -1, gp.Maximize: 1} {
			means, b := bandsAt(t, post, obs.Table).Outputs[1].Mean, bandsAt(t, post, xs(grid...)).Outputs[1]
			best := math.Inf(-1)
			for i, mean := range means {
				if !obs.Table[2].Missing(i) {
					best = max(best, sign*mean)
				}
			}
			want := tabulate(len(grid), func(i int) float64 { return math.Log(textbookImprovement(sign*b.Mean[i]-best, b.Latent.SD[i])) })
			among := suggested(t, post, gp.SuggestOptions{Goal: goal, Output: "b", Candidates: xs(grid...)})
			if nearly(t, "the best candidate's score", among.Scores[0], floats.Max(want), 1e-6); among.Picked[0] != floats.MaxIdx(want) {
				t.Errorf("%s picks %d, want %d", goal, among.Picked[0], floats.MaxIdx(want))
			}
			within := suggested(t, post, gp.SuggestOptions{Goal: goal, Output: "b", Bounds: "x=0..10"})
			nearly(t, "the best score in the bounds", within.Scores[0], floats.Max(want), 5e-3)
		}
	})
}

// Draws know nothing of the members' weights and scales but through the mixture itself.
func TestImprovementAveragesOverTheParameters(t *testing.T) {
	x, y := noisySine(4, 9)
	post, at := fitted(t, measuredAt(x, y), gp.Options{}), xs(14)
	best := floats.Max(bandsAt(t, post, xs(x...)).Outputs[0].Mean)
	draws := ok(post.Sample(t.Context(), at, gp.SampleOptions{Draws: 20000}))(t)
	want := stat.Mean(tabulate(len(draws.Tables), func(k int) float64 { return max(draws.Tables[k][0].Floats[0]-best, 0) }), nil)
	opts := gp.SuggestOptions{Goal: gp.Maximize, Candidates: at}
	averaged, known := suggested(t, post, opts).Scores[0], suggested(t, post.WithParameters(gp.Best), opts).Scores[0]
	if math.Abs(averaged-math.Log(want)) > 0.2 || math.Abs(known-math.Log(want)) < 0.5 {
		t.Errorf("scores are %.3f averaged and %.3f at the best parameters; draws give %.3f", averaged, known, math.Log(want))
	}
}

func TestExploringScoresTheFallThatMeasuringBrings(t *testing.T) {
	obs, region := planar(5, 12), xs(evenly(-1, 11, 25)...)
	obs.Columns.SD, obs.Columns.Corr = nil, nil
	eachSolver(t, func(t *testing.T, with gp.Options) {
		with.Mean = gp.LinearMean
		opts := fixed(with, planarKernel, 0.01, 0.04)
		variance := func(more ...float64) float64 {
			all := obs
			all.Table = ok(obs.Table[:3].Concat(table.Table{
				col("x", more...), col("a", mapped(more, func(float64) float64 { return math.NaN() })...), col("b", more...),
			}))(t)
			return stat.Mean(mapped(bandsAt(t, fitted(t, all, opts), region).Outputs[1].Latent.SD, square), nil)
		}
		s := suggested(t, fitted(t, obs, opts), gp.SuggestOptions{Goal: gp.Explore, Output: "b", Candidates: region, Count: 3})
		chosen := s.Rows[0].Floats
		closeTo(t, "the falls", s.Scores, tabulate(3, func(k int) float64 { return variance(chosen[:k]...) - variance(chosen[:k+1]...) }), 1e-6)
		nearly(t, "the variance after the first", variance(chosen[0]), floats.Min(mapped(region[0].Floats, func(x float64) float64 { return variance(x) })), 1e-9)
	})
}

func TestExploringTakesTheCovariancesOfTheBands(t *testing.T) {
	post, region := fitted(t, measuredAt(noisySine(6, 10)), gp.Options{}), xs(evenly(0, 10, 9)...)
	s := suggested(t, post, gp.SuggestOptions{Goal: gp.Explore, Candidates: region})
	cov := flat(ok(post.Joint(t.Context(), region))(t).Cov())[9*s.Picked[0]:][:9]
	nearly(t, "the fall", s.Scores[0], floats.Dot(cov, cov)/9/square(s.Bands.Outputs[0].Predictive.SD[0]), 1e-9)
}

// The dense solver takes the covariances as the search needs them, and the others all at once.
func TestALargeModelIsExploredInItsGaps(t *testing.T) {
	x := slices.Concat(evenly(0, 4, 250), evenly(5, 8, 250), evenly(8.6, 10, 100))
	explore := func(solver gp.Solver, opts gp.SuggestOptions) *gp.Suggestions {
		opts.Goal, opts.Count = gp.Explore, 2
		return suggested(t, fitted(t, measuredAt(x, mapped(x, math.Sin)), fixed(gp.Options{Solver: solver}, "matern32(variance=1, length=0.7)", 0.01)), opts)
	}
	among := gp.SuggestOptions{Candidates: xs(evenly(0.03, 10, 90)...)}
	want := explore(gp.Dense, among)
	closeTo(t, "the scores among candidates", explore(gp.StateSpace, among).Scores, want.Scores, 1e-9)
	if testing.Short() {
		return
	}
	within := explore(gp.StateSpace, gp.SuggestOptions{})
	closeTo(t, "the rows", within.Rows[0].Floats, []float64{4.5, 8.3}, 0.02)
	nearly(t, "the ratio of the first scores", within.Scores[0]/want.Scores[0], 1, 0.1)
}

func TestALuckyRowIsNoIncumbent(t *testing.T) {
	x := evenly(0, 10, 60)
	y := mapped(x, func(x float64) float64 { return -square(x-3) / 10 })
	y[50] = 1.5
	post := fitted(t, measuredAt(x, y), fixed(gp.Options{}, "rbf(variance=9, length=4)", 0.25))
	if s := suggested(t, post, gp.SuggestOptions{Goal: gp.Maximize}); math.Abs(s.Rows[0].Floats[0]-3) > 1 || s.Scores[0] < -4 {
		t.Errorf("suggests %v with the score %v, want about 3", s.Rows[0].Floats, s.Scores)
	}
}

func TestABatchVisitsEachPeakAndRepeatsForASeed(t *testing.T) {
	x := evenly(0, 19, 25)
	post := fitted(t, measuredAt(x, mapped(x, math.Sin)), fixed(gp.Options{}, "matern52(variance=1, length=1.5)", 0.05))
	opts := gp.SuggestOptions{Goal: gp.Maximize, Count: 3, Seed: 7}
	s := suggested(t, post, opts)
	closeTo(t, "the rows", slices.Sorted(slices.Values(mapped(s.Rows[0].Floats, func(x float64) float64 { return math.Round(x/math.Pi/2 - 0.25) }))), []float64{0, 1, 2}, 0)
	if again := suggested(t, post, opts); !reflect.DeepEqual(again.Rows, s.Rows) || !slices.Equal(again.Scores, s.Scores) {
		t.Errorf("%v, and then %v", s.Rows, again.Rows)
	}
	for _, opts.Goal = range []gp.Goal{gp.Minimize, gp.Explore} {
		opts.Count = 12
		rows := slices.Sorted(slices.Values(suggested(t, post, opts).Rows[0].Floats))
		if gap := floats.Min(floats.SubTo(make([]float64, 11), rows[1:], rows[:11])); gap < 0.19 {
			t.Errorf("%s crowds its rows: %v", opts.Goal, rows)
		}
	}
}

func TestExactRowsAreNotMeasuredAgain(t *testing.T) {
	x := evenly(0, 10, 11)
	post := fitted(t, measuredAt(x, x), gp.Options{})
	for _, opts := range []gp.SuggestOptions{{}, {Bounds: "x=0.5|1.5|2.5|9|10"}, {Candidates: xs(10, 9, 0.5, 1.5, 2.5)}} {
		opts.Goal, opts.Count = gp.Maximize, 3
		s := suggested(t, post, opts)
		if wantWarning(t, s.Warnings, "no-improvement"); slices.ContainsFunc(s.Rows[0].Floats, func(v float64) bool { return slices.Contains(x, v) }) {
			t.Errorf("suggests %v", s.Rows[0].Floats)
		}
	}
}

func TestHopelessCandidatesKeepTheirOrder(t *testing.T) {
	x := evenly(0, 10, 30)
	post := fitted(t, measuredAt(x, x), fixed(gp.Options{}, "rbf(variance=100, length=10)", 1e-4))
	s := suggested(t, post, gp.SuggestOptions{Goal: gp.Minimize, Candidates: xs(7, math.NaN(), 3, 5, 3), Count: 3})
	if !slices.Equal(s.Picked, []int{2, 3, 0}) || !(s.Scores[0] < -1e4) || math.IsInf(s.Scores[2], 0) {
		t.Errorf("picks %v with the scores %v", s.Picked, s.Scores)
	}
	wantWarning(t, s.Warnings, "skipped-queries")
}

func TestManyCandidatesGiveTheBestOfAll(t *testing.T) {
	post := fitted(t, measuredAt(noisySine(2, 12)), gp.Options{Parameters: gp.Best})
	for _, goal := range []gp.Goal{gp.Maximize, gp.Explore} {
		among := suggested(t, post, gp.SuggestOptions{Goal: goal, Candidates: xs(evenly(0, 10, 9000)...)})
		within := suggested(t, post, gp.SuggestOptions{Goal: goal, Bounds: "x=0..10"})
		nearly(t, string(goal), among.Rows[0].Floats[0], within.Rows[0].Floats[0], 0.03)
	}
}

func TestALoopFindsTheBestLabelAndSetting(t *testing.T) {
	yield := func(x float64, site string, load float64) float64 {
		return math.Exp(load - square(x-map[string]float64{"a": 2, "b": 7, "c": 4}[site])/20 + map[string]float64{"b": 0.4}[site])
	}
	x, site, load := []float64{1, 5, 9, 1, 4, 10, 2, 6, 8}, strings.Split("aaabbbccc", ""), []float64{0, 1, 2, 2, 0, 1, 1, 2, 0}
	opts := gp.Options{Log: true, Kernel: covariance.MustParse("rbf(on=[x])*category(on=[site])")}
	for range 8 {
		y := tabulate(len(x), func(i int) float64 { return yield(x[i], site[i], load[i]) })
		post := fitted(t, gp.Observations{
			Table:   table.Table{col("x", x...), table.Text("site", site), col("load", load...), col("y", y...)},
			Columns: gp.Columns{X: []string{"x", "site"}, Y: []string{"y"}, Covariates: []string{"load"}},
		}, opts)
		row := suggested(t, post, gp.SuggestOptions{Goal: gp.Maximize, Bounds: "load=0.5"}).Rows
		x, site, load = append(x, row[0].Floats[0]), append(site, row[1].Cell(0)), append(load, row[2].Floats[0])
	}
	best := floats.Max(tabulate(8, func(i int) float64 { return yield(x[9+i], site[9+i], load[9+i]) }))
	nearly(t, "the best yield", best, yield(7, "b", 0.5), 0.005)
}

func TestSuggestRefuses(t *testing.T) {
	post := fitted(t, planar(1, 10), fixed(gp.Options{}, planarKernel, 0.01, 0.04))
	for want, opts := range map[string]gp.SuggestOptions{
		"min, max and explore": {Output: "a"},
		"name the one":         {Goal: gp.Minimize},
		"not an output":        {Goal: gp.Minimize, Output: "x"},
		"from 1 to 500":        {Goal: gp.Minimize, Output: "a", Count: -1},
		"only one of":          {Goal: gp.Minimize, Output: "a", Bounds: "x=1", Candidates: xs(1)},
		"only 2 distinct":      {Goal: gp.Minimize, Output: "a", Bounds: "x=1|2", Count: 3},
		"1 usable":             {Goal: gp.Explore, Output: "a", Candidates: xs(1, 1), Count: 2},
		"0 usable":             {Goal: gp.Explore, Output: "a", Candidates: xs()},
		"before it starts":     {Goal: gp.Explore, Output: "a", Bounds: "x=2..1"},
	} {
		if _, err := post.Suggest(t.Context(), opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
