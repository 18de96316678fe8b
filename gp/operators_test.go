package gp_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

func TestSlopesGiveTheParabolaBack(t *testing.T) {
	x, along := append(evenly(-2, 2, 41), 0), make([]string, 42)
	y := mapped(x, func(x float64) float64 { return 2 * x })
	for i := range 41 {
		along[i] = "x"
	}
	y[41] = 1
	obs := gp.Observations{
		Table:   table.Table{col("x", x...), col("y", y...), table.Text("d", along)},
		Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}, Derivative: "d"},
	}
	eachSolver(t, func(t *testing.T, with gp.Options) {
		opts := fixed(with, "matern52(variance=25, length=4)", 1e-8)
		closeTo(t, "1 + x²", bandsAt(t, fitted(t, obs, opts), xs(-1.5, 0.7, 2)).Outputs[0].Mean, []float64{3.25, 1.49, 5}, 1e-4)

		slopesAlone := fitted(t, rowsOf(obs, 0, 41), opts)
		wantWarning(t, slopesAlone.Summary().Warnings, "dropped-term")
		rise := ok(slopesAlone.At(2))(t).Sub(ok(slopesAlone.At(1))(t))
		nearly(t, "f(2) − f(1)", rise.Mean()[0], 3, 1e-4)
	})
}

func TestMeanOfTheDerivativeIsTheDifferenceQuotient(t *testing.T) {
	const a, b = 2.0, 5.5
	x, y := noisySine(1, 25)
	eachSolver(t, func(t *testing.T, with gp.Options) {
		with.Mean, with.Seasons = gp.QuadraticMean, []gp.Season{{Period: 4}}
		post := fitted(t, gp.Series(x, y), fixed(with, "matern52(variance=1, length=2) * cosine(period=9) + matern32(variance=0.1, length=1)", 0.01))
		meanSlope := ok(post.Apply(t.Context(), covariance.Operator{{Weight: 1, X: []float64{a}, To: []float64{b}, Derivative: true}}))(t)
		quotient := ok(post.At(b))(t).Sub(ok(post.At(a))(t)).Scale(1 / (b - a))
		if gap := meanSlope.Sub(quotient).Norm(); gap > 1e-6 || quotient.SD()[0] < 0.01 {
			t.Errorf("%v and %v are %g apart", meanSlope, quotient, gap)
		}

		const h = 1e-4
		slope := ok(post.Predict(t.Context(), xs(b), gp.BandOptions{Derivative: "x"}))(t).Outputs[0]
		difference := ok(post.Apply(t.Context(), covariance.Value(b+h).Sub(covariance.Value(b-h)).Scale(0.5/h)))(t)
		closeTo(t, "slope", []float64{slope.Mean[0], slope.Latent.SD[0]}, append(difference.Mean(), difference.SD()...), 1e-3)
	})
}

func intervalsOf(x, y []float64, width float64) gp.Observations {
	shifted := func(by float64) []float64 { return mapped(x, func(v float64) float64 { return v + by }) }
	return gp.Observations{
		Table:   table.Table{col("from", shifted(-width/2)...), col("to", shifted(width/2)...), col("y", y...)},
		Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}, Intervals: []gp.Interval{{Input: "x", From: "from", To: "to"}}},
	}
}

func TestIntervalMeansShrinkToValues(t *testing.T) {
	x, y := noisySine(2, 20)
	for _, s := range []gp.Solver{gp.Auto, gp.Dense, gp.Vecchia} {
		opts := fixed(gp.Options{Solver: s, Mean: gp.QuadraticMean, Neighbors: 20}, "matern32(variance=1, length=2)", 0.01)
		want := bandsAt(t, fitted(t, gp.Series(x, y), opts), xs(3, 8)).Table()
		for width, tol := range map[float64]float64{0.1: 1e-2, 1e-3: 1e-6, 0: 1e-10} {
			sameTables(t, bandsAt(t, fitted(t, intervalsOf(x, y, width), opts), xs(3, 8)).Table(), want, tol)
		}
	}
}

func TestIntervalMeanIsTheMeanOfValues(t *testing.T) {
	x, y := noisySine(2, 20)
	eachSolver(t, func(t *testing.T, with gp.Options) {
		with.Steps, with.Seasons, with.Mean = []gp.Step{{Input: "x", At: 4}}, []gp.Season{{Period: 5, Harmonics: 2}}, gp.QuadraticMean
		post := fitted(t, gp.Series(x, y), fixed(with, "matern12(variance=1, length=2)", 0.01))
		var midpoints covariance.Operator
		for _, at := range evenly(3.005, 5.995, 300) {
			midpoints = midpoints.Add(covariance.Value(at).Scale(1.0 / 300))
		}
		got, want := ok(post.Apply(t.Context(), covariance.Mean([]float64{3}, []float64{6})))(t), ok(post.Apply(t.Context(), midpoints))(t)
		closeTo(t, "mean and sd", append(got.Mean(), got.SD()...), append(want.Mean(), want.SD()...), 1e-4)

		ask := gp.BandOptions{Intervals: []gp.Interval{{Input: "x", From: "a", To: "b"}}}
		out := ok(post.Predict(t.Context(), table.Table{col("x", 0), col("a", 3), col("b", 6)}, ask))(t).Outputs[0]
		closeTo(t, "from a table", append(out.Mean, out.Latent.SD...), append(want.Mean(), want.SD()...), 1e-4)
	})
}

func TestCombinationsCanBeObserved(t *testing.T) {
	ops := []covariance.Operator{
		covariance.Value(0), covariance.Value(2).Sub(covariance.Value(0)), covariance.Derivative(0, 1),
		covariance.Mean([]float64{3}, []float64{4}).Add(covariance.Derivative(0, 5).Scale(2)),
	}
	y := []float64{1, 0.5, -0.25, 2}
	obs := gp.Observations{Table: table.Table{col("y", y...)}, Columns: gp.Columns{Y: []string{"y"}}, Operators: ops}
	post := restored(t, fitted(t, obs, fixed(gp.Options{}, "rbf(variance=1, length=1)", 0)))
	closeTo(t, "the operators", ok(post.Apply(t.Context(), ops...))(t).Mean(), y, 1e-9)
	nearly(t, "f(2)", ok(post.At(2))(t).Mean()[0], 1.5, 1e-9)
}

func TestDerivativeOfARoughKernelIsRefusedByName(t *testing.T) {
	obs, opts := gp.Series(noisySine(1, 10)), fixed(gp.Options{}, "matern12(variance=1, length=1)", 0.1)
	_, err := fitted(t, obs, opts).Predict(t.Context(), xs(1), gp.BandOptions{Derivative: "x"})
	wantMessage(t, err, "matern12")
	wantMessage(t, gp.CheckQuery(obs, opts, xs(1), gp.BandOptions{Derivative: "x"}), "matern12")
}

func TestComponentsAddUp(t *testing.T) {
	eachModel(t, func(t *testing.T, obs gp.Observations, opts gp.Options) {
		for _, out := range ok(fitted(t, obs, opts).Predict(t.Context(), xs(0.5, 6, 14), gp.BandOptions{Components: true}))(t).Outputs {
			total := make([]float64, 3)
			for _, c := range out.Components {
				floats.Add(total, c.Mean)
			}
			closeTo(t, "sum of components", total, out.Mean, 1e-9)
		}
	})
}

func TestExceedIsTheVectorsProbability(t *testing.T) {
	post := fitted(t, gp.Series(noisySine(1, 20)), fixed(gp.Options{}, "rbf(variance=1, length=2)", 0.04))
	out, f := ok(post.Predict(t.Context(), xs(1.2), gp.BandOptions{Exceed: []float64{1}}))(t).Outputs[0], ok(post.At(1.2))(t)
	sd := math.Hypot(f.SD()[0], 0.2)
	closeTo(t, "chances", []float64{out.Exceed[0], out.PredictiveExceed[0]}, []float64{f.ProbAbove(1), math.Erfc((1-f.Mean()[0])/sd/math.Sqrt2) / 2}, 1e-12)
}

func TestACovariateThatIsAnInputHasASlope(t *testing.T) {
	x, y := noisySine(1, 30)
	obs, opts := gp.Series(x, tabulate(30, func(i int) float64 { return 10*x[i] + y[i] })), fixed(gp.Options{}, "rbf(variance=1, length=2)", 0.01)
	slopes := func() table.Table {
		return ok(fitted(t, obs, opts).Predict(t.Context(), xs(3, 50), gp.BandOptions{Derivative: "x"}))(t).Table()
	}
	opts.Mean = gp.LinearMean
	want := slopes()
	opts.Mean, obs.Columns.Covariates = gp.ConstantMean, []string{"x"}
	sameTables(t, slopes(), want, 1e-10)
}
