package gp_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

var allSolvers = []gp.Solver{gp.Dense, gp.StateSpace, gp.Vecchia}

const allBands = gp.Latent | gp.Predictive | gp.Propagated

// eachSolver runs a test with every solver. On few rows Vecchia conditions on all, and is exact.
func eachSolver(t *testing.T, test func(t *testing.T, with gp.Options)) {
	for _, s := range allSolvers {
		t.Run(string(s), func(t *testing.T) {
			t.Parallel()
			test(t, gp.Options{Solver: s, Neighbors: 64, Inducing: -1})
		})
	}
}

// fixed returns the options with a kernel and a noise variance.
func fixed(with gp.Options, kernel string, noiseVar ...float64) gp.Options {
	with.Kernel, with.NoiseVar = covariance.MustParse(kernel), noiseVar
	return with
}

// ok returns a check that ends the test on an error: ok(f())(t).
func ok[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func fitted(tb testing.TB, obs gp.Observations, opts gp.Options) *gp.Posterior {
	tb.Helper()
	return ok(gp.Fit(tb.Context(), obs, opts))(tb)
}

func bandsAt(tb testing.TB, post *gp.Posterior, at table.Table) *gp.Bands {
	tb.Helper()
	return ok(post.Predict(tb.Context(), at, gp.BandOptions{Bands: allBands}))(tb)
}

func col(name string, values ...float64) table.Column { return table.Numbers(name, values) }

func xs(values ...float64) table.Table { return table.Table{col("x", values...)} }

func tabulate(n int, f func(i int) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

func mapped(x []float64, f func(float64) float64) []float64 {
	return tabulate(len(x), func(i int) float64 { return f(x[i]) })
}

func square(v float64) float64 { return v * v }

func evenly(from, to float64, n int) []float64 {
	return tabulate(n, func(i int) float64 { return from + (to-from)*float64(i)/float64(n-1) })
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0x9e3779b97f4a7c15)) }

// noisySine is sin x at n unsorted points of [0, 10], with noise of sd 0.1.
func noisySine(seed uint64, n int) (x, y []float64) {
	rng := seeded(seed)
	x = tabulate(n, func(int) float64 { return 10 * rng.Float64() })
	return x, mapped(x, func(x float64) float64 { return math.Sin(x) + 0.1*rng.NormFloat64() })
}

// planar has two outputs, each row with its own covariance, and a few missing cells.
func planar(seed uint64, n int) gp.Observations {
	rng := seeded(seed)
	x, a := noisySine(seed, n)
	b := mapped(x, func(x float64) float64 { return 3 + 0.2*x + math.Cos(x) + 0.2*rng.NormFloat64() })
	for i := 3; i < n; i += 7 {
		b[i] = math.NaN()
	}
	uniform := func(lo, hi float64) []float64 {
		return tabulate(n, func(int) float64 { return lo + (hi-lo)*rng.Float64() })
	}
	return gp.Observations{
		Table: table.Table{
			col("x", x...), col("a", a...), col("b", b...),
			col("sa", uniform(0.05, 0.1)...), col("sb", uniform(0.1, 0.2)...), col("r", uniform(-0.8, 0.8)...),
		},
		Columns: gp.Columns{X: []string{"x"}, Y: []string{"a", "b"}, SD: []string{"sa", "sb"}, Corr: []string{"r"}},
	}
}

const planarKernel = "matern52(cov=[[1,0.3],[0.3,2]], length=2) + matern12(variance=0.02, length=1)"

func rowsOf(obs gp.Observations, lo, hi int) gp.Observations {
	obs.Table = obs.Table.Slice(lo, hi)
	return obs
}

// changed returns the table with a function applied to the named columns.
func changed(t table.Table, f func(float64) float64, names ...string) table.Table {
	t = slices.Clone(t)
	for j, c := range t {
		if slices.Contains(names, c.Name) {
			t[j].Floats = mapped(c.Floats, f)
		}
	}
	return t
}

// closeTo compares to within tol·(1 + |want|). NaN matches only NaN.
func closeTo(tb testing.TB, what string, got, want []float64, tol float64) {
	tb.Helper()
	if len(got) != len(want) {
		tb.Fatalf("%s has %d values, want %d", what, len(got), len(want))
	}
	for i, w := range want {
		if bothNaN := math.IsNaN(w) && math.IsNaN(got[i]); !bothNaN && !(math.Abs(got[i]-w) <= tol*(1+math.Abs(w))) {
			tb.Errorf("%s[%d] = %.12g, want %.12g", what, i, got[i], w)
			return
		}
	}
}

func nearly(tb testing.TB, what string, got, want, tol float64) {
	tb.Helper()
	closeTo(tb, what, []float64{got}, []float64{want}, tol)
}

func sameTables(tb testing.TB, got, want table.Table, tol float64) {
	tb.Helper()
	if !slices.Equal(got.Names(), want.Names()) {
		tb.Fatalf("columns %v, want %v", got.Names(), want.Names())
	}
	for j, c := range want {
		closeTo(tb, c.Name, got[j].Floats, c.Floats, tol)
	}
}

func flat(m mat.Matrix) []float64 { return mat.DenseCopyOf(m).RawMatrix().Data }

func hasWarning(warnings []gp.Warning, code string) bool {
	return slices.ContainsFunc(warnings, func(w gp.Warning) bool { return w.Code == code })
}

func wantWarning(tb testing.TB, warnings []gp.Warning, code string) {
	tb.Helper()
	if !hasWarning(warnings, code) {
		tb.Errorf("no %s warning among %v", code, warnings)
	}
}
