package search

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
	"github.com/gpfit/gpfit/notice"
)

// seasonal has a slow wave, a season of period 0.8, and noise of sd 0.1.
func seasonal(t *testing.T) learn.Problem {
	t.Helper()
	const n = 150
	rng, x, y := rand.New(rand.NewPCG(14, 1)), make([]float64, n), make([]float64, n)
	for i := range x {
		x[i] = 10 * rng.Float64()
	}
	slices.Sort(x)
	for i, x := range x {
		y[i] = math.Sin(0.5*x) + math.Exp(math.Sin(2*math.Pi*x/0.8)) + 0.1*rng.NormFloat64()
	}
	d := &solver.Data{Sites: &kernel.Sites{X: [][]float64{x}}, Q: 1, Y: y, H: [][]float64{slices.Repeat([]float64{1}, n)}}
	setting := kernel.Setting{Space: kernel.Space{Inputs: []kernel.Input{{Name: "x"}}},
		Outputs: []string{"y"}, Variance: []float64{stat.Variance(y, nil)}, Unit: 1, Sites: d.Sites}
	rows := &noise.Rows{N: n}
	start, err := noise.New(noise.Spec{Outputs: setting.Outputs, Unit: 1, Variance: setting.Variance}, rows, y)
	if err != nil {
		t.Fatal(err)
	}
	exact := dense.Method.New(d, solver.Options{})
	return learn.Problem{Data: d, Setting: setting, Noise: start.Family(rows), Exact: dense.Method,
		Choose: func(*kernel.Model) (solver.Solver, error) { return exact, nil }}
}

func TestSearchFindsTheStructure(t *testing.T) {
	p, last := seasonal(t), 0.0
	p.Progress = func(_ string, fraction float64) {
		if fraction < last || fraction > 1 {
			t.Errorf("progress went from %g to %g", last, fraction)
		}
		last = fraction
	}
	r, err := Fit(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	found := slices.ContainsFunc(r.Estimates, func(e learn.Estimate) bool {
		return e.Name == "periodic.period" && math.Abs(e.Value.Value-0.8) < 0.005
	})
	if sd := math.Sqrt(r.Noise.Variances()[0]); !found || math.Abs(sd-0.1) > 0.02 {
		t.Errorf("%s, with noise of sd %g", r.Kernel, sd)
	}
}

func TestRefusalOfEveryKernelKeepsItsCause(t *testing.T) {
	p, cause := seasonal(t), errors.New("no solver")
	p.Choose = func(*kernel.Model) (solver.Solver, error) { return nil, cause }
	if _, err := Fit(t.Context(), p); !errors.Is(err, cause) || notice.Of(err).Code != "no-kernel" {
		t.Errorf("got %v", err)
	}
}

func TestMovesFromOneTerm(t *testing.T) {
	g := newGrammar(seasonal(t))
	g.seasons = []factor{{family: "periodic", period: 2}}
	var got []string
	for _, s := range g.moves(g.plain()) {
		got = append(got, s.String())
	}
	want := []string{
		"matern52 + rbf", "matern52 + matern12", "matern52 + linear",
		"matern52 + matern52 * periodic(period~2)", "matern52 + periodic(period~2)",
		"matern32", "rbf", "matern52 * periodic(period~2)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
