package gp_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

var sdOfX = []gp.InputSD{{Input: "x", SD: "s"}}

// gaussianPlaces has one in each of so many slices of equal chance.
func gaussianPlaces(mean, sd float64, n int) []float64 {
	return tabulate(n, func(i int) float64 { return mean + sd*distuv.UnitNormal.Quantile((float64(i)+0.5)/float64(n)) })
}

// wantMixture holds row 0 of an output against ordinary answers at equally likely places: its moments, and the chance
// beyond each limit. latentMeans gives what the latent band is about.
func wantMixture(t *testing.T, post *gp.Posterior, got gp.OutputBands, places table.Table, o int, latentMeans func(gp.OutputBands) []float64) {
	t.Helper()
	each := ok(post.Predict(t.Context(), places, gp.BandOptions{}))(t).Outputs[o]
	exceeding := func(threshold float64) gp.OutputBands {
		return ok(post.Predict(t.Context(), places, gp.BandOptions{Bands: gp.Latent, Exceed: []float64{threshold}}))(t).Outputs[o]
	}
	sd := func(means, sds []float64) float64 {
		return math.Sqrt(stat.PopVariance(means, nil) + stat.Mean(mapped(sds, square), nil))
	}
	within := func(what string, got, want, most float64) {
		if !(math.Abs(got-want) <= most) {
			t.Errorf("%s is %.5g, want %.5g", what, got, want)
		}
	}
	latent, predictive := sd(latentMeans(each), each.Latent.SD), sd(each.Mean, each.Predictive.SD)
	within("the mean", got.Mean[0], stat.Mean(each.Mean, nil), 0.02*latent)
	within("the latent sd", got.Latent.SD[0], latent, 0.02*latent)
	within("the predictive sd", got.Predictive.SD[0], predictive, 0.02*predictive)
	within("the chance above the lower limit", stat.Mean(exceeding(got.Latent.Lower[0]).Exceed, nil), 0.975, 0.005)
	within("the chance above the upper limit", stat.Mean(exceeding(got.Latent.Upper[0]).Exceed, nil), 0.025, 0.005)
	above := stat.Mean(exceeding(got.Predictive.Upper[0]).PredictiveExceed, nil)
	if got.Likelihood != "poisson" {
		within("the chance above the upper predictive limit", above, 0.025, 0.005)
	} else if before := stat.Mean(exceeding(got.Predictive.Upper[0]-1).PredictiveExceed, nil); above > 0.026 || before < 0.024 {
		t.Errorf("the chances above the count %g and the one before are %.4f and %.4f", got.Predictive.Upper[0], above, before)
	}
}

func ownMeans(b gp.OutputBands) []float64 { return b.Mean }

func TestUncertainInputOfALineIsGaussian(t *testing.T) {
	x := evenly(0, 10, 20)
	post := fitted(t, curveOf(x, mapped(x, func(x float64) float64 { return 1 + 3*x })), fixed(gp.Options{Mean: gp.LinearMean}, "rbf(variance=1e-12,length=1)", 1e-10))
	got := ok(post.PredictUncertain(t.Context(), randvec.Normal(4, 2), nil, gp.BandOptions{Exceed: []float64{16}}))(t).Outputs[0]
	closeTo(t, "mean and sd", []float64{got.Mean[0], got.Latent.SD[0]}, []float64{13, 6}, 1e-8)
	closeTo(t, "limits and chance", []float64{got.Latent.Lower[0] / 6, got.Latent.Upper[0] / 6, got.Exceed[0]}, []float64{13./6 - 1.96, 13./6 + 1.96, 0.30854}, 0.004)
}

func TestUncertainInputMatchesTheMixture(t *testing.T) {
	x, y := noisySine(1, 40)
	grown, kernel := curveOf(x, mapped(y, math.Exp)), "matern32(variance=1,length=2)"
	counts := curveOf(x, mapped(y, func(v float64) float64 { return math.Round(8 * math.Exp(v)) }))
	for name, c := range map[string]struct {
		obs  gp.Observations
		opts gp.Options
		sds  []float64
	}{
		"learned":  {curveOf(x, y), gp.Options{}, []float64{0.05, 3}},
		"rough":    {curveOf(x, y), fixed(gp.Options{}, "matern12(variance=1,length=0.1)", 1e-4), []float64{0.1, 3}},
		"periodic": {curveOf(x, y), fixed(gp.Options{}, "periodic(variance=1,period=6.283,length=1)", 0.01), []float64{200}},
		"log":      {grown, fixed(gp.Options{Log: true}, kernel, 0.1), []float64{1.5}},
		"poisson":  {counts, fixed(gp.Options{Likelihood: []string{"poisson"}}, kernel), []float64{1.5}},
		"gamma":    {grown, fixed(gp.Options{Likelihood: []string{"gamma"}}, kernel), []float64{1}},
	} {
		t.Run(name, func(t *testing.T) {
			post, latentMeans := fitted(t, c.obs, c.opts), ownMeans
			if c.opts.Log { // the mean of a measurement has the factor exp(σ²/2)
				latentMeans = func(b gp.OutputBands) []float64 {
					return mapped(b.Mean, func(m float64) float64 { return m / math.Exp(0.05) })
				}
			}
			for _, sd := range c.sds {
				got := ok(post.Predict(t.Context(), append(xs(4.6), col("s", sd)), gp.BandOptions{InputSD: sdOfX}))(t)
				wantMixture(t, post, got.Outputs[0], xs(gaussianPlaces(4.6, sd, 4000)...), 0, latentMeans)
				if len(got.Warnings) > 0 {
					t.Errorf("warnings: %v", got.Warnings)
				}
			}
		})
	}
}

func TestCorrelatedInputsMatchMonteCarlo(t *testing.T) {
	const n, draws = 60, 40000
	rng := seeded(2)
	uniform := func(int) float64 { return 4 * rng.Float64() }
	a, b, c := tabulate(n, uniform), tabulate(n, uniform), tabulate(n, uniform)
	f := func(i int) float64 { return math.Sin(a[i]+b[i]) + 0.3*c[i] + float64(i%2) }
	obs := gp.Observations{
		Table: table.Table{
			col("a", a...), col("b", b...), col("c", c...), table.Text("id", slices.Repeat([]string{"p", "q"}, n/2)),
			col("y", tabulate(n, f)...), col("z", tabulate(n, func(i int) float64 { return a[i] - f(i) })...),
		},
		Columns: gp.Columns{X: []string{"a", "id", "b", "c"}, Y: []string{"y", "z"}},
	}
	post := fitted(t, obs, fixed(gp.Options{}, "matern52(cov=[[1,-0.5],[-0.5,2]],length=[1.5,1.5,4])+category(variance=1)", 0.01, 0.01))
	x := ok(randvec.New([]float64{2, 1, 3}, mat.NewSymDense(3, []float64{2, 1.2, 0, 1.2, 1, 0.3, 0, 0.3, 1})))(t)
	got := ok(post.PredictUncertain(t.Context(), x, table.Table{table.Text("id", []string{"q"})}, gp.BandOptions{}))(t)
	random := x.Draw(rng, draws)
	places := table.Table{table.Text("id", slices.Repeat([]string{"q"}, draws))}
	for d, name := range []string{"a", "b", "c"} {
		places = append(places, col(name, mat.Col(nil, d, random)...))
	}
	wantMixture(t, post, got.Outputs[0], places, 0, ownMeans)
	each := ok(post.Predict(t.Context(), places, gp.BandOptions{Bands: gp.Latent}))(t).Outputs
	want := stat.Covariance(each[0].Mean, each[1].Mean, nil) + stat.Mean(each[0].Latent.Cov[1], nil)
	if own := got.Outputs[0].Latent; math.Abs(own.Cov[1][0]-want) > 0.02*own.SD[0]*got.Outputs[1].Latent.SD[0] {
		t.Errorf("the outputs' covariance is %g, want %g", own.Cov[1][0], want)
	}
}

func TestUncertainDatesMoveBetweenDays(t *testing.T) {
	start := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	dates := func(days ...float64) table.Table {
		times := make([]time.Time, len(days))
		for i, d := range days {
			times[i] = start.Add(time.Duration(d * float64(table.Day)))
		}
		return table.Table{table.Times("x", times)}
	}
	days := evenly(0, 29, 30)
	obs := curveOf(days, mapped(days, math.Sin))
	obs.Table[0] = dates(days...)[0]
	post := fitted(t, obs, fixed(gp.Options{TimeUnit: table.Day}, "rbf(variance=1,length=2)", 1e-4))
	got := ok(post.Predict(t.Context(), dates(12), gp.BandOptions{InputSD: []gp.InputSD{{Input: "x", SD: "6h"}}}))(t)
	wantMixture(t, post, got.Outputs[0], dates(gaussianPlaces(12, 0.25, 2000)...), 0, ownMeans)
	vector := randvec.Normal(post.Time(start.AddDate(0, 0, 12)), 0.25)
	sameTables(t, ok(post.PredictUncertain(t.Context(), vector, nil, gp.BandOptions{}))(t).Table(), got.Table(), 1e-6)
}

func TestExactRowsKeepTheirOrdinaryBands(t *testing.T) {
	x, y := noisySine(3, 30)
	for _, opts := range []gp.Options{{}, {Log: true}, {Likelihood: []string{"poisson"}}} {
		post := fitted(t, curveOf(x, mapped(y, func(v float64) float64 { return math.Round(9 * math.Exp(v)) })), opts)
		at, ask := append(xs(1, math.NaN(), 12), col("s", 0, math.NaN(), 0)), gp.BandOptions{Level: 0.8, Exceed: []float64{9}}
		want := ok(post.Predict(t.Context(), at, ask))(t).Table()
		ask.InputSD = sdOfX
		sameTables(t, ok(post.Predict(t.Context(), at, ask))(t).Table(), want, 1e-5)
		if empty := ok(post.Predict(t.Context(), at.Slice(0, 0), ask))(t).Table(); !slices.Equal(empty.Names(), want.Names()) {
			t.Errorf("an empty query has the columns %v", empty.Names())
		}
	}
}

func TestBadInputSDsAreRefused(t *testing.T) {
	post := fitted(t, curveOf(noisySine(4, 20)), fixed(gp.Options{}, "rbf(variance=1,length=1)", 0.01))
	for _, sds := range []table.Column{col("s", 1, -0.1), col("s", 1, math.NaN()), col("s", 1, math.Inf(1)), table.Text("s", []string{"1", "wide"})} {
		_, err := post.Predict(t.Context(), append(xs(1, 2), sds), gp.BandOptions{InputSD: sdOfX})
		if cell, is := errors.AsType[*table.CellError](err); !is || cell.Column != "s" || cell.Row != 1 {
			t.Errorf("for %s, got %v", sds.Cell(1), err)
		}
	}
	for want, opts := range map[string]gp.BandOptions{
		"not an input": {InputSD: []gp.InputSD{{Input: "y", SD: "s"}}},
		"twice":        {InputSD: append(sdOfX, sdOfX...)},
		"lacking":      {InputSD: []gp.InputSD{{Input: "x", SD: "lacking"}}},
		"from 0":       {InputSD: []gp.InputSD{{Input: "x", SD: "-1"}}},
		"duration":     {InputSD: []gp.InputSD{{Input: "x", SD: "3d"}}},
		"Simultaneous": {InputSD: sdOfX, Simultaneous: true},
		"total":        {InputSD: sdOfX, Question: gp.Question{TotalBy: []string{"all"}}},
	} {
		if _, err := post.Predict(t.Context(), append(xs(1), col("s", 1)), opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := post.PredictUncertain(t.Context(), randvec.Standard(2), table.Table{col("other", 1)}, gp.BandOptions{}); err == nil {
		t.Error("two components were taken for one input of one row")
	}
}
