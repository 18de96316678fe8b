package gp_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

// checkDraws compares the draws at some rows with the joint law, to 5 standard errors.
func checkDraws(t *testing.T, post *gp.Posterior, at table.Table, rows []int, count int) {
	t.Helper()
	draws, want := ok(post.Sample(t.Context(), at, gp.SampleOptions{Draws: count, Seed: 1}))(t).Tables, ok(post.Joint(t.Context(), at.Select(rows)))(t)
	q := len(draws[0])
	values := mat.NewDense(count, want.Len(), nil)
	values.Apply(func(k, cell int, _ float64) float64 { return draws[k][cell%q].Floats[rows[cell/q]] }, values)
	var got mat.SymDense
	stat.CovarianceMatrix(&got, values, nil)
	cov, sd, errs := want.Cov(), want.SD(), 5/math.Sqrt(float64(count))
	for a, mean := range want.Mean() {
		if m := stat.Mean(mat.Col(nil, a, values), nil); !(math.Abs(m-mean) <= errs*sd[a]) {
			t.Errorf("mean %d = %g, want %g ± %g", a, m, mean, sd[a])
		}
		for b := range a + 1 {
			if !(math.Abs(got.At(a, b)-cov.At(a, b)) <= errs*math.Sqrt2*sd[a]*sd[b]) {
				t.Errorf("covariance (%d,%d) = %g, want %g", a, b, got.At(a, b), cov.At(a, b))
			}
		}
	}
}

func TestDrawsHaveTheJointLaw(t *testing.T) {
	eachSolver(t, func(t *testing.T, with gp.Options) {
		with.Lambda, with.Mean = 0.3, gp.LinearMean
		post := fitted(t, planar(1, 20), fixed(with, planarKernel, 0.01))
		checkDraws(t, post, xs(1, 1.5, 9, 13), []int{0, 1, 2, 3}, 4000)
		// So many rows are drawn along paths, with no joint covariance.
		checkDraws(t, post, xs(evenly(-1, 13, 1100)...), []int{100, 130, 700, 1099}, 400)
	})
}

func TestDrawsAtClosePointsWithNoNoise(t *testing.T) {
	x := evenly(0, 9, 7)
	post := fitted(t, gp.Series(x, mapped(x, math.Sin)), fixed(gp.Options{}, "rbf(variance=1, length=1)", 0))
	checkDraws(t, post, xs(evenly(0, 3, 1000)...), []int{200, 210, 700}, 1000)
	checkDraws(t, post, xs(evenly(0, 3, 4000)...), []int{800, 840, 2800}, 300)
}

func TestDrawsFollowTheirSeed(t *testing.T) {
	post := fitted(t, gp.Series(noisySine(1, 10)), fixed(gp.Options{}, "rbf(variance=1, length=1)", 4))
	draw := func(o gp.SampleOptions) []float64 {
		o.Draws = 1
		return ok(post.Sample(t.Context(), xs(evenly(0, 10, 500)...), o))(t).Tables[0][0].Floats
	}
	first, noisy := draw(gp.SampleOptions{Seed: 1}), draw(gp.SampleOptions{Seed: 1, Noise: true})
	closeTo(t, "the same seed", draw(gp.SampleOptions{Seed: 1}), first, 0)
	if draw(gp.SampleOptions{Seed: 2})[0] == first[0] {
		t.Error("another seed gave the same draw")
	}
	nearly(t, "sd of the added noise", stat.StdDev(tabulate(500, func(i int) float64 { return noisy[i] - first[i] }), nil), 2, 0.08)
}

func TestSimultaneousBandsHoldWholeDraws(t *testing.T) {
	post := fitted(t, gp.Series(noisySine(1, 15)), fixed(gp.Options{}, "matern52(variance=1, length=1.5)", 0.01))
	for _, rows := range []int{60, 2100} {
		at := xs(evenly(0, 10, rows)...)
		out := ok(post.Predict(t.Context(), at, gp.BandOptions{Simultaneous: true, Level: 0.9}))(t).Outputs[0]
		for noise, band := range map[bool]*gp.Spread{false: out.Latent, true: out.Predictive} {
			const draws = 600
			inside := 0
			for _, draw := range ok(post.Sample(t.Context(), at, gp.SampleOptions{Draws: draws, Seed: 7, Noise: noise}))(t).Tables {
				held := 1
				for i, v := range draw[0].Floats {
					if v < band.Lower[i] || v > band.Upper[i] {
						held = 0
					}
				}
				inside += held
			}
			if share := float64(inside) / draws; math.Abs(share-0.9) > 0.05 {
				t.Errorf("at %d rows, with noise %v, the 90%% band holds %.3f of the draws", rows, noise, share)
			}
		}
	}
}

func TestDrawsCarryTheQuerysWarnings(t *testing.T) {
	post := fitted(t, planar(1, 20), fixed(gp.Options{}, planarKernel, 0.01))
	draws := ok(post.Sample(t.Context(), xs(1, math.NaN(), 1000), gp.SampleOptions{Draws: 1, Noise: true}))(t)
	for _, code := range []string{"far-query", "skipped-queries", "no-query-errors"} {
		wantWarning(t, draws.Warnings, code)
	}
}
