package gp_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

func curveOf(x, y []float64) gp.Observations {
	return gp.Observations{Table: table.Table{col("x", x...), col("y", y...)}, Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}}}
}

// wantJointLaw holds draws as functions to the mean and covariance that Joint gives. link takes them to f's scale.
func wantJointLaw(t *testing.T, post *gp.Posterior, at table.Table, link func(float64) float64) {
	t.Helper()
	const draws = 1200
	law, sample := ok(post.Joint(t.Context(), at))(t), ok(post.Sample(t.Context(), at, gp.SampleOptions{Draws: draws, Functions: true}))(t)
	mean, sd, cov, q := law.Mean(), law.SD(), law.Cov(), len(sample.Tables[0])
	errs := make([][]float64, len(mean))
	for cell := range errs {
		errs[cell] = tabulate(draws, func(k int) float64 { return (link(sample.Tables[k][cell%q].Floats[cell/q]) - mean[cell]) / sd[cell] })
		// A mixture's own mean may lie a little off that of the best parameters.
		if got := stat.Mean(errs[cell], nil); math.Abs(got) > 0.2 {
			t.Errorf("cell %d: the draws' mean is off by %.3f sds", cell, got)
		}
		for other := range cell + 1 {
			got := stat.Mean(tabulate(draws, func(k int) float64 { return errs[cell][k] * errs[other][k] }), nil)
			if want := cov.At(cell, other) / sd[cell] / sd[other]; !(math.Abs(got-want) < 4.5*math.Sqrt((1+want*want)/draws)) {
				t.Errorf("cells %d and %d: the covariance is %.3f in units of the sds, want %.3f", cell, other, got, want)
			}
		}
	}
}

func unchanged(v float64) float64 { return v }

// With little noise, the variance beside a row is a millionth of the prior's or less, and all in the spectrum's tail.
func TestFunctionsHaveThePosteriorsLawNearAndFar(t *testing.T) {
	x := evenly(0, 10, 40)
	obs, at := curveOf(x, mapped(x, math.Sin)), xs(x[7], x[7]+1e-6, x[7]+1e-3, x[7]+0.1, 10.5, 14, 300)
	eachSolver(t, func(t *testing.T, with gp.Options) {
		kernels := []string{"matern12(variance=1,length=5)", "matern52(variance=1,length=9)", "rbf(variance=1,length=1)"}
		if testing.Short() && with.Solver != gp.Dense {
			t.Skip("it makes thousands of draws")
		}
		if testing.Short() || with.Solver != gp.Dense {
			kernels = kernels[:1]
		}
		for _, kernel := range kernels {
			with.Mean = gp.LinearMean
			wantJointLaw(t, fitted(t, obs, fixed(with, kernel, 1e-9)), at, unchanged)
		}
	})
}

func TestFunctionsHaveTheLawOfEveryKindOfModel(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes thousands of draws")
	}
	x, y := noisySine(3, 25)
	at, kernel := xs(x[0], 4, 4.2, 11, 15), "matern32(variance=1,length=2)"
	t.Run("mixed parameters", func(t *testing.T) { wantJointLaw(t, fitted(t, curveOf(x, y), gp.Options{}), at, unchanged) })
	t.Run("steps of parameters", func(t *testing.T) {
		wantJointLaw(t, fitted(t, curveOf(noisySine(4, 320)), gp.Options{}), at, unchanged)
	})
	t.Run("ridge", func(t *testing.T) {
		wantJointLaw(t, fitted(t, curveOf(x, y), fixed(gp.Options{Lambda: 0.3}, kernel, 0.01)), at, unchanged)
	})
	t.Run("log", func(t *testing.T) {
		wantJointLaw(t, fitted(t, curveOf(x, mapped(y, math.Exp)), fixed(gp.Options{Log: true}, kernel, 0.01)), at, math.Log)
	})
	t.Run("counts", func(t *testing.T) {
		counts := mapped(y, func(v float64) float64 { return math.Round(5 * math.Exp(v)) })
		wantJointLaw(t, fitted(t, curveOf(x, counts), fixed(gp.Options{Likelihood: []string{"poisson"}}, kernel)), at, math.Log)
	})
	t.Run("outputs", func(t *testing.T) {
		wantJointLaw(t, fitted(t, planar(1, 30), fixed(gp.Options{}, planarKernel, 0.001, 0.001)), at, unchanged)
	})
	t.Run("labels", func(t *testing.T) {
		obs := curveOf(x, y)
		obs.Table, obs.Columns.X = append(obs.Table, table.Text("id", slices.Repeat([]string{"a", "b", "c", "d", "e"}, 5))), []string{"x", "id"}
		post := fitted(t, obs, fixed(gp.Options{}, kernel+"+matern12(variance=0.5,length=3)*category+category(variance=1)", 0.01))
		wantJointLaw(t, post, append(at, table.Text("id", []string{"a", "a", "b", "new", "other"})), unchanged)
	})
	t.Run("intervals", func(t *testing.T) {
		obs := gp.Observations{
			Table:   table.Table{col("from", x...), col("to", mapped(x, func(x float64) float64 { return x + 1.5 })...), col("y", y...)},
			Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}, Intervals: []gp.Interval{{Input: "x", From: "from", To: "to"}}},
		}
		wantJointLaw(t, fitted(t, obs, fixed(gp.Options{}, "matern12(variance=1,length=2)", 1e-4)), at, unchanged)
	})
	t.Run("correlated rows", func(t *testing.T) {
		obs, shared := gp.Observations{Table: xs(x...), Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}}}, randvec.Normal(0, 0.5)
		for _, v := range y {
			obs.Vectors = append(obs.Vectors, randvec.Normal(v, 0.1).Add(shared))
		}
		wantJointLaw(t, fitted(t, obs, fixed(gp.Options{Mean: gp.ZeroMean}, kernel, 0)), at, unchanged)
	})
	t.Run("globe", func(t *testing.T) {
		obs := curveOf(x, y)
		obs.Table, obs.Columns.X = append(obs.Table, col("lat", evenly(40, 50, 25)...)), []string{"x", "lat"}
		post := fitted(t, obs, fixed(gp.Options{LonLat: []string{"x", "lat"}}, "spherical(variance=1,length=800)", 0.01))
		wantJointLaw(t, post, append(at, col("lat", 40, 45, 45, 45, -30)), unchanged)
	})
}

func TestFunctionsHaveOneValueAtEachPlace(t *testing.T) {
	x, y := noisySine(5, 150)
	line := evenly(-2, 12, 500)
	eachSolver(t, func(t *testing.T, with gp.Options) {
		with.Neighbors = 10
		post := fitted(t, curveOf(x, y), fixed(with, "matern12(variance=1,length=2)+matern32(variance=1,length=5)", 0.01))
		all := ok(ok(post.Functions(t.Context(), gp.SampleOptions{Draws: 20, Seed: 9}))(t).At(t.Context(), xs(line...)))(t)
		few := ok(post.Sample(t.Context(), xs(line[431], math.NaN(), line[77]), gp.SampleOptions{Draws: 18, Seed: 9, Functions: true}))(t)
		for k, draw := range few.Tables {
			got, want := draw[0].Floats, all.Tables[k][0].Floats
			closeTo(t, fmt.Sprint("draw ", k), []float64{got[0], got[2]}, []float64{want[431], want[77]}, 1e-10)
			if !math.IsNaN(got[1]) {
				t.Errorf("a row with no input has %g", got[1])
			}
		}
		other := ok(post.Sample(t.Context(), xs(line[431]), gp.SampleOptions{Draws: 18, Seed: 10, Functions: true}))(t)
		if other.Tables[0][0].Floats[0] == few.Tables[0][0].Floats[0] {
			t.Error("another seed gives the same function")
		}
	})
}

func TestFunctionsHaveTheirOwnSlopes(t *testing.T) {
	const h = 1e-5
	post := fitted(t, curveOf(noisySine(6, 30)), gp.Options{Mean: gp.LinearMean})
	opts := gp.SampleOptions{Draws: 5, Functions: true}
	ends := ok(post.Sample(t.Context(), xs(11-h, 11+h), opts))(t)
	opts.Derivative = "x"
	for k, slope := range ok(post.Sample(t.Context(), xs(11), opts))(t).Tables {
		values := ends.Tables[k][0].Floats
		nearly(t, "slope", slope[0].Floats[0], (values[1]-values[0])/(2*h), 1e-5)
	}
}

func TestFunctionsRefuseWhatHasNoMeaning(t *testing.T) {
	obs, kernel := curveOf(noisySine(7, 20)), "matern32(variance=1,length=2)"
	free := fitted(t, obs, fixed(gp.Options{}, kernel, 0.01))
	for want, c := range map[string]struct {
		post *gp.Posterior
		opts gp.SampleOptions
	}{
		"Noise":      {free, gp.SampleOptions{Draws: 1, Noise: true}},
		"total":      {free, gp.SampleOptions{Draws: 1, Question: gp.Question{TotalBy: []string{"all"}}}},
		"Draws":      {free, gp.SampleOptions{}},
		"Increasing": {fitted(t, obs, fixed(gp.Options{Increasing: []string{"x"}}, kernel, 0.01)), gp.SampleOptions{Draws: 1}},
		"needs":      {fitted(t, obs, fixed(gp.Options{Resources: gp.Resources{MaxMemory: 1 << 26}}, kernel, 0.01)), gp.SampleOptions{Draws: 1e5}},
	} {
		if _, err := c.post.Functions(t.Context(), c.opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
