package gp_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/randvec"
)

func TestTheTrendKeepsItsCorrelations(t *testing.T) {
	obs := gp.Series(noisySine(4, 30))
	check := func(t *testing.T, opts gp.Options) {
		post := streamed(t, fitted(t, rowsOf(obs, 0, 27), opts), obs, 27, 30, 3)
		trend := post.Trend()
		closeTo(t, "sd of the trend less itself", trend.Sub(post.Trend()).SD(), make([]float64, trend.Len()), 0)
		closeTo(t, "covariance", flat(trend.Cov()), flat(mat.NewDense(2, 2, append(post.Summary().TrendCov[0], post.Summary().TrendCov[1]...))), 1e-12)

		// Far from the rows f is the trend plus an independent prior.
		far := ok(post.At(1e4))(t)
		offset := (far.Mean()[0] - trend.Mean()[0]) / trend.Mean()[1]
		line := trend.Map(mat.NewDense(1, 2, []float64{1, offset}))
		closeTo(t, "Cov(f, β)", flat(far.CrossCov(trend)), flat(line.CrossCov(trend)), 1e-7)
		closeTo(t, "Cov(β, f)", flat(trend.CrossCov(far)), flat(far.CrossCov(trend)), 1e-12)

		// So its covariance with a value among the rows is all through the trend.
		near := ok(post.At(3.3))(t)
		both := randvec.Stack(far, trend, near).Cov()
		nearly(t, "Cov(far, near)", both.At(0, 3), line.CrossCov(near).At(0, 0), 1e-7)
		nearly(t, "Cov(β, near)", both.At(2, 3), trend.CrossCov(near).At(1, 0), 1e-12)
	}
	eachSolver(t, func(t *testing.T, with gp.Options) {
		with.Mean = gp.LinearMean
		check(t, fixed(with, "matern32(variance=1, length=2)", 0.01))
		with.Lambda = 0.3
		check(t, fixed(with, "matern32(variance=1, length=2)", 0.01))
	})
	t.Run("averaged", func(t *testing.T) {
		check(t, gp.Options{Mean: gp.LinearMean, Kernel: covariance.MustParse("matern32(length~2[1:3])")})
	})
}

func TestZHasTheCovarianceOfItsFormula(t *testing.T) {
	const n, noise = 12, 0.04
	obs := slowSine(n)
	// With a free level z = P·y, where P is the limit of the inverse as the level's prior widens.
	x, bordered := obs.Table[0].Floats, mat.NewDense(n+1, n+1, nil)
	for i := range n {
		for j := range n {
			bordered.Set(i, j, math.Exp(-math.Abs(x[i]-x[j])/3))
		}
		bordered.Set(i, i, 1+noise)
		bordered.Set(i, n, 1)
		bordered.Set(n, i, 1)
	}
	var inverse, want mat.Dense
	if err := inverse.Inverse(bordered); err != nil {
		t.Fatal(err)
	}
	want.Mul(inverse.Slice(0, n, 0, n), inverse.Slice(0, n, 0, n))
	want.Scale(noise, &want)
	eachSolver(t, func(t *testing.T, with gp.Options) {
		post := fitted(t, obs, fixed(with, "matern12(variance=1, length=3)", noise))
		z := ok(post.Z(t.Context()))(t)
		closeTo(t, "C_z", flat(z.Cov()), flat(&want), 1e-9)
		closeTo(t, "a part of it", flat(z.Slice(2, 5).Scale(2).CrossCov(z.Component(7).Scale(0.5))), flat(want.Slice(2, 5, 7, 8)), 1e-9)
		estimate := ok(post.Estimate(t.Context(), covariance.Value(2.5)))(t)
		closeTo(t, "with an estimate", flat(estimate.CrossCov(z)), flat(z.CrossCov(estimate)), 1e-9)
	})
}

func TestASumOfValuesIsTheValueOfTheirSum(t *testing.T) {
	post := fitted(t, slowSine(100), fixed(gp.Options{}, "matern32(variance=1, length=10)", 0.01))
	sum, ops := randvec.Constant(0), []covariance.Operator(nil)
	for i := range 40 {
		sum, ops = sum.Add(ok(post.At(2.7*float64(i)))(t).Scale(0.5)), append(ops, covariance.Value(2.7*float64(i)))
	}
	nearly(t, "sd", sum.SD()[0], math.Sqrt(mat.Sum(ok(post.Apply(t.Context(), ops...))(t).Cov()))/2, 1e-9)
}

// registerRBF has a gradient that is right if factor is one.
func registerRBF(name string, factor float64) {
	each := func(a, b, values [][]float64, visit func(at int, r2 float64)) {
		for i, x := range a[0] {
			for j, y := range b[0] {
				visit(i*len(b[0])+j, square((x-y)/values[0][0]))
			}
		}
	}
	covariance.Register(name, covariance.Definition{
		Parameters: []covariance.Parameter{covariance.LengthParameter("length")}, Stationary: true,
		Block: func(k []float64, a, b, values [][]float64) {
			each(a, b, values, func(at int, r2 float64) { k[at] = math.Exp(-r2 / 2) })
		},
		Gradient: func(grad [][]float64, w []float64, a, b, values [][]float64) {
			each(a, b, values, func(at int, r2 float64) { grad[0][0] += factor * w[at] * math.Exp(-r2/2) * r2 / values[0][0] })
		},
	})
}

func init() {
	registerRBF("right_rbf", 1)
	registerRBF("reversed_rbf", -1)
	registerRBF("halved_rbf", 0.5)
	registerRBF("flat_rbf", 0)
}

func TestAWrongGradientIsReported(t *testing.T) {
	for kernel, wrong := range map[string]bool{
		"right_rbf": false, "reversed_rbf": true, "halved_rbf * constant": true, "matern12 + flat_rbf": true, "reversed_rbf(length=20)": false,
	} {
		post := fitted(t, slowSine(60), gp.Options{Kernel: covariance.MustParse(kernel), Parameters: gp.Best})
		if got := hasWarning(restored(t, post).Summary().Warnings, "wrong-gradient"); got != wrong {
			t.Errorf("%s: the warnings are %v", kernel, post.Summary().Warnings)
		}
	}
}
