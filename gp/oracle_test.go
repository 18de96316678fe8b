package gp_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

func rbfMatrix(a, b []float64) *mat.Dense {
	k := mat.NewDense(len(a), len(b), nil)
	k.Apply(func(i, j int, _ float64) float64 { return math.Exp(-(a[i] - b[j]) * (a[i] - b[j]) / 2) }, k)
	return k
}

// correlatedReadings share a bias, as the readings of one instrument do.
func correlatedReadings(n int) (x []float64, y []randvec.Vector, bias randvec.Vector) {
	x, values := noisySine(3, n)
	bias = randvec.Normal(0, 0.3)
	for i, v := range values {
		y = append(y, randvec.Normal(v, 0.1).Add(bias.Scale(float64(1+i%2))))
	}
	return x, y, bias
}

func vectorObservations(x []float64, y []randvec.Vector) gp.Observations {
	return gp.Observations{Table: xs(x...), Columns: gp.Columns{X: []string{"x"}}, Vectors: y}
}

// The paper's (8) is Σ‖y_i − f(x_i)‖² + λ‖f‖², where both norms are expectations.
func TestFitMinimisesThePapersObjective(t *testing.T) {
	const lambda, n = 0.3, 9
	x, y, _ := correlatedReadings(n)
	post := fitted(t, vectorObservations(x, y), fixed(gp.Options{Mean: gp.ZeroMean, Lambda: lambda}, "rbf(variance=1, length=1)", 0))
	k, all, best := rbfMatrix(x, x), randvec.Stack(y...), ok(post.Z(t.Context()))(t)
	objective := func(z randvec.Vector) float64 {
		return math.Pow(all.Sub(z.Map(k)).Norm(), 2) + lambda*z.Inner(z.Map(k))
	}
	if !best.Map(k).Add(best.Scale(lambda)).Equal(all) {
		t.Error("(λI+K)z is not y, as random vectors")
	}
	rng := seeded(1)
	for range 20 {
		// A step changes the mean, the loadings on the data, and those on a new source.
		sources := randvec.Stack(all, randvec.Standard(1), randvec.Constant(1))
		step := sources.Map(mat.NewDense(n, n+2, tabulate(n*(n+2), func(int) float64 { return 0.01 * rng.NormFloat64() })))
		up, down := objective(best.Add(step))-objective(best), objective(best.Sub(step))-objective(best)
		if up <= 0 || math.Abs(up-down) > 1e-7*up {
			t.Fatalf("steps either way change the objective by %g and %g", up, down)
		}
	}
}

func TestCorrelatedObservationsMatchConditioning(t *testing.T) {
	x, y, bias := correlatedReadings(12)
	opts := fixed(gp.Options{Mean: gp.ZeroMean}, "rbf(variance=1, length=1)", 0.01)
	post := fitted(t, vectorObservations(x, y), opts)

	everywhere := append(slices.Clone(x), 4.2)
	prior := ok(randvec.New(make([]float64, 13), mat.NewSymDense(13, flat(rbfMatrix(everywhere, everywhere)))))(t)
	seen := randvec.Stack(y...)
	measured := prior.Slice(0, 12).Add(seen.Sub(randvec.Constant(seen.Mean()...))).Add(randvec.Standard(12).Scale(0.1))
	want, got := ok(prior.Component(12).Given(measured, seen.Mean()))(t), ok(post.At(4.2))(t)
	closeTo(t, "mean and sd", append(got.Mean(), got.SD()...), append(want.Mean(), want.SD()...), 1e-9)
	law, _ := distmv.NewNormal(make([]float64, 12), measured.Cov(), nil)
	nearly(t, "evidence", post.Summary().LogEvidence, law.LogProb(seen.Mean()), 1e-9)

	// The estimate wᵀy inherits the bias through its weights w = (K+N)⁻¹k.
	var w mat.Dense
	if err := w.Solve(measured.Cov(), rbfMatrix(x, []float64{4.2})); err != nil {
		t.Fatal(err)
	}
	estimate := ok(post.Estimate(t.Context(), covariance.Value(4.2)))(t)
	closeTo(t, "covariance with the bias", flat(estimate.CrossCov(bias)), flat(seen.Map(w.T()).CrossCov(bias)), 1e-9)

	grown := ok(fitted(t, vectorObservations(x[:8], y[:8]), opts).Update(t.Context(), vectorObservations(x[8:], y[8:]), gp.UpdateOptions{}))(t)
	sameTables(t, bandsAt(t, grown, xs(4.2)).Table(), bandsAt(t, post, xs(4.2)).Table(), 1e-9)
	sameTables(t, bandsAt(t, restored(t, post), xs(4.2)).Table(), bandsAt(t, post, xs(4.2)).Table(), 0)
	opts.Solver = gp.StateSpace
	if _, err := gp.Fit(t.Context(), vectorObservations(x, y), opts); err == nil {
		t.Error("the state-space solver took correlated rows")
	}
}

// models are settings under which every solver must agree with the dense one.
func models() map[string]gp.Options {
	return map[string]gp.Options{
		"plain":  fixed(gp.Options{}, planarKernel, 0.01, 0.02),
		"ridge":  fixed(gp.Options{Lambda: 0.2, Mean: gp.LinearMean}, planarKernel, 0.01),
		"zero":   fixed(gp.Options{Mean: gp.ZeroMean, ErrorScale: []float64{2, 0.5}}, planarKernel, 0),
		"shared": fixed(gp.Options{Outputs: gp.Shared, Mean: gp.QuadraticMean, Lambda: 0.1}, "matern32(variance=1, length=2)", 0.01),
		"apart": fixed(gp.Options{Outputs: gp.Independent, Lambda: 0.05, Seasons: []gp.Season{{Period: 3}}, Steps: []gp.Step{{Input: "x", At: 5}}},
			"a: matern32(variance=1, length=2); b: matern12(variance=2, length=4)", 0.01, 0.03),
	}
}

// eachModel runs a test on planar data for every model and solver.
func eachModel(t *testing.T, test func(t *testing.T, obs gp.Observations, opts gp.Options)) {
	eachSolver(t, func(t *testing.T, with gp.Options) {
		for name, opts := range models() {
			obs := planar(5, 24)
			if opts.Outputs == gp.Independent {
				obs.Columns.Corr = nil
			}
			opts.Solver, opts.Neighbors, opts.Inducing = with.Solver, with.Neighbors, with.Inducing
			t.Run(name, func(t *testing.T) { test(t, obs, opts) })
		}
	})
}

func TestSolversAgreeWithOneDenseSystem(t *testing.T) {
	eachModel(t, func(t *testing.T, obs gp.Observations, opts gp.Options) {
		post := fitted(t, obs, opts)
		// A vanishing correlation keeps the oracle from taking the outputs apart.
		if opts.Solver = gp.Dense; obs.Columns.Corr == nil {
			obs.Table, obs.Columns.Corr = changed(obs.Table, func(float64) float64 { return 1e-30 }, "r"), []string{"r"}
		}
		oracle, at := fitted(t, obs, opts), xs(7.7, -2, 3.1, obs.Table[0].Floats[4], 30)
		ask := gp.BandOptions{Bands: allBands, Components: true, Exceed: []float64{0.5, 4}}
		sameTables(t, ok(post.Predict(t.Context(), at, ask))(t).Table(), ok(oracle.Predict(t.Context(), at, ask))(t).Table(), 1e-8)
		got, want := post.Summary(), oracle.Summary()
		nearly(t, "evidence", got.LogEvidence, want.LogEvidence, 1e-9)
		closeTo(t, "trend covariance", slices.Concat(got.TrendCov...), slices.Concat(want.TrendCov...), 1e-8)
		closeTo(t, "joint", flat(ok(post.Joint(t.Context(), at))(t).Cov()), flat(ok(oracle.Joint(t.Context(), at))(t).Cov()), 1e-8)
		z, _, err := post.Coefficients(t.Context())
		wantZ, _, wantErr := oracle.Coefficients(t.Context())
		sameTables(t, ok(z, err)(t), ok(wantZ, wantErr)(t), 1e-5)
	})
}

func TestMissingCellIsARowOfInfiniteNoise(t *testing.T) {
	obs := planar(2, 20)
	opts, vague := fixed(gp.Options{Mean: gp.LinearMean}, planarKernel, 0.01), obs
	obs.Columns.Corr, vague.Columns.Corr, vague.Table = nil, nil, slices.Clone(obs.Table)
	b, sd := slices.Clone(obs.Table[2].Floats), slices.Clone(obs.Table[4].Floats)
	for i := range b {
		if math.IsNaN(b[i]) {
			b[i], sd[i] = 0, 1e6
		}
	}
	vague.Table[2].Floats, vague.Table[4].Floats = b, sd
	post := fitted(t, obs, opts)
	sameTables(t, bandsAt(t, post, xs(1, 5)).Table(), bandsAt(t, fitted(t, vague, opts), xs(1, 5)).Table(), 1e-8)
	if s := post.Summary(); s.MissingCells != 3 || s.Rows != 20 || !hasWarning(s.Warnings, "missing-cells") {
		t.Errorf("%d rows, %d missing cells, warnings %v", s.Rows, s.MissingCells, s.Warnings)
	}
}

func TestLogModelIsLogNormal(t *testing.T) {
	obs := planar(4, 21)
	obs.Table = changed(obs.Table, math.Exp, "a", "b")
	logs := obs
	logs.Table = changed(obs.Table, math.Log, "a", "b")
	var jacobian float64
	for o := 1; o <= 2; o++ {
		logs.Table[o+2].Floats = tabulate(21, func(i int) float64 { return obs.Table[o+2].Floats[i] / obs.Table[o].Floats[i] })
		for _, v := range slices.DeleteFunc(slices.Clone(logs.Table[o].Floats), math.IsNaN) {
			jacobian -= v
		}
	}
	post, plain := fitted(t, obs, fixed(gp.Options{Log: true}, planarKernel, 0.05)), fitted(t, logs, fixed(gp.Options{}, planarKernel, 0.05))
	nearly(t, "evidence", post.Summary().LogEvidence, plain.Summary().LogEvidence+jacobian, 1e-10)
	got := ok(post.Predict(t.Context(), xs(12), gp.BandOptions{Exceed: []float64{2}}))(t).Outputs
	want := ok(plain.Predict(t.Context(), xs(12), gp.BandOptions{Exceed: []float64{math.Log(2)}}))(t).Outputs
	moment := func(o int, s *gp.Spread, k float64) float64 {
		return math.Exp(k*want[o].Mean[0] + k*k*s.SD[0]*s.SD[0]/2)
	}
	a, b := moment(0, want[0].Latent, 1), moment(1, want[1].Latent, 1)
	closeTo(t, "median, mean, limit, sd, covariance, chance",
		[]float64{got[0].Median[0], got[0].Mean[0], got[0].Predictive.Upper[0], got[0].Latent.SD[0], got[0].Latent.Cov[1][0], got[0].Exceed[0]},
		[]float64{math.Exp(want[0].Mean[0]), moment(0, want[0].Predictive, 1), math.Exp(want[0].Predictive.Upper[0]),
			math.Sqrt(moment(0, want[0].Latent, 2) - a*a), a * b * math.Expm1(want[0].Latent.Cov[1][0]), want[0].Exceed[0]}, 1e-10)
}

func TestTrendTermsAreRecoveredInTheirUnits(t *testing.T) {
	const n = 60
	x, rng, soil := evenly(0, 29.5, n), seeded(8), make([]string, n)
	dose := tabulate(n, func(int) float64 { return 1000 * rng.Float64() })
	y := tabulate(n, func(i int) float64 {
		soil[i] = []string{"sand", "clay", "peat"}[i%3]
		v := 0.5*x[i] + 0.002*dose[i] + 1.5*math.Cos(2*math.Pi*x[i]/7-0.4) + []float64{4, 0, -1}[i%3]
		if x[i] >= 12 {
			v += 3
		}
		return v + 1e-6*rng.NormFloat64()
	})
	obs := gp.Observations{
		Table:   table.Table{col("x", x...), col("y", y...), col("dose", dose...), table.Text("soil", soil)},
		Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}, Covariates: []string{"dose", "soil"}},
	}
	eachSolver(t, func(t *testing.T, with gp.Options) {
		with.Mean, with.Seasons, with.Steps = gp.LinearMean, []gp.Season{{Period: 7}}, []gp.Step{{Input: "x", At: 12}, {Input: "x", At: 99}}
		post := fitted(t, obs, fixed(with, "matern12(variance=1e-12, length=1)", 1e-12))
		s, got := post.Summary(), map[string]float64{}
		for _, c := range s.Trend {
			got[c.Term+" "+c.Unit] = c.Estimate
		}
		for term, want := range map[string]float64{"x y/x": 0.5, "dose y/dose": 0.002, "step:x=12 y": 3, "soil=sand y": 4, "soil=peat y": -1} {
			nearly(t, term, got[term], want, 1e-5)
		}
		closeTo(t, "season", []float64{s.Seasons[0].Amplitude, s.Seasons[0].Phase}, []float64{1.5, 0.4}, 1e-5)
		wantMessage(t, fmt.Errorf("%v", s.Warnings), "step:x=99", "outside the data")
		_, err := post.Predict(t.Context(), table.Table{col("x", 1), col("dose", 1), table.Text("soil", []string{"chalk"})}, gp.BandOptions{})
		wantMessage(t, err, "chalk", "soil")
	})
}
