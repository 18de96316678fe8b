package learn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
	"github.com/gpfit/gpfit/internal/solver/statespace"
	"github.com/gpfit/gpfit/notice"
)

// example is a problem with a constant mean for each output, in the data's own units.
type example struct {
	x, y     [][]float64 // by column
	kernel   string
	coupling kernel.Coupling
	spec     noise.Spec
	rows     noise.Rows
	method   *solver.Method
}

func (e example) problem(tb testing.TB) learn.Problem {
	tb.Helper()
	n, q := len(e.x[0]), len(e.y)
	d := &solver.Data{Sites: &kernel.Sites{X: e.x}, Q: q, Y: make([]float64, n*q)}
	setting := kernel.Setting{Coupling: e.coupling, Unit: 1, Sites: d.Sites}
	for j := range e.x {
		setting.Space.Inputs = append(setting.Space.Inputs, kernel.Input{Name: "x" + strconv.Itoa(j)})
	}
	for o, y := range e.y {
		mean, variance := stat.PopMeanVariance(y, nil)
		if variance == 0 {
			variance = 1
		}
		constant := make([]float64, n*q)
		for i, v := range y {
			d.Y[i*q+o], constant[i*q+o] = v-mean, 1
		}
		d.H = append(d.H, constant)
		setting.Outputs, setting.Variance = append(setting.Outputs, "y"+strconv.Itoa(o)), append(setting.Variance, variance)
	}
	e.spec.Outputs, e.spec.Unit, e.spec.Variance, e.rows.N = setting.Outputs, 1, setting.Variance, n
	start, err := noise.New(e.spec, &e.rows, d.Y)
	if err != nil {
		tb.Fatal(err)
	}
	p := learn.Problem{Data: d, Setting: setting, Noise: start.Family(&e.rows), Exact: dense.Method}
	expr, err := kernel.Parse(e.kernel)
	if err != nil {
		tb.Fatal(err)
	}
	if p.Kernel, err = kernel.Bind(expr, setting); err != nil {
		tb.Fatal(err)
	}
	if e.method == nil {
		e.method = &dense.Method
		if n >= 100 && e.kernel == "" && len(e.x) == 1 {
			e.method = &statespace.Method
		}
	}
	s := e.method.New(d, solver.Options{})
	p.Choose = func(m *kernel.Model) (solver.Solver, error) { return s, e.method.Check(d, m) }
	return p
}

func (e example) fit(tb testing.TB) result {
	tb.Helper()
	return mustFit(tb, e.problem(tb))
}

func mustFit(tb testing.TB, p learn.Problem) result {
	tb.Helper()
	r, err := learn.Fit(tb.Context(), p)
	if err != nil {
		tb.Fatal(err)
	}
	return result{r}
}

// result adds look-ups to a learn.Result.
type result struct{ *learn.Result }

func (r result) estimate(tb testing.TB, name string) learn.Estimate {
	tb.Helper()
	i := slices.IndexFunc(r.Estimates, func(e learn.Estimate) bool { return e.Name == name })
	if i < 0 {
		tb.Fatalf("no %s among %v", name, r.Estimates)
	}
	return r.Estimates[i]
}

func (r result) warns(code string) bool {
	return slices.ContainsFunc(r.Warnings, func(w notice.Notice) bool { return w.Code == code })
}

func generate(n int, f func(i int) float64) []float64 {
	out := make([]float64, n)
	for i := range out {
		out[i] = f(i)
	}
	return out
}

// noisy returns n sorted random inputs in [0,10], and f there plus Gaussian noise.
func noisy(seed uint64, n int, sd float64, f func(x float64) float64) example {
	rng := rand.New(rand.NewPCG(seed, 1))
	x := generate(n, func(int) float64 { return 10 * rng.Float64() })
	slices.Sort(x)
	y := generate(n, func(i int) float64 { return f(x[i]) + sd*rng.NormFloat64() })
	return example{x: [][]float64{x}, y: [][]float64{y}}
}

func within(tb testing.TB, what string, got, want, tolerance float64) {
	tb.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		tb.Errorf("%s = %.10g, want %.10g ± %.3g", what, got, want, tolerance)
	}
}
