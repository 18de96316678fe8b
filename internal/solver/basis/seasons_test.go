package basis

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
	"github.com/gpfit/gpfit/internal/solver/statespace"
	"github.com/gpfit/gpfit/internal/solver/vecchia"
)

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// days returns a noisy wave of period 24 at uneven times about one apart, with a level for its trend. A second
// input, if there is one, labels the days in turn.
func days(n, labels int) *solver.Data {
	rng := rand.New(rand.NewPCG(1, 2))
	d := &solver.Data{Sites: &kernel.Sites{X: make([][]float64, 1+min(labels, 1))}, Q: 1, H: [][]float64{slices.Repeat([]float64{1}, n)}}
	for i := range n {
		t := float64(i) + 0.9*rng.Float64()
		d.Sites.X[0], d.Y = append(d.Sites.X[0], t), append(d.Y, math.Sin(math.Pi*t/12)+0.3*rng.NormFloat64())
		if labels > 0 {
			d.Sites.X[1] = append(d.Sites.X[1], float64(i/24%labels))
		}
	}
	return d
}

func bind(t *testing.T, text string, d *solver.Data) *kernel.Model {
	inputs := []kernel.Input{{Name: "t"}, {Name: "day", Label: true}}[:len(d.Sites.X)]
	setting := kernel.Setting{Space: kernel.Space{Inputs: inputs}, Outputs: []string{"y"}, Unit: 1, Variance: []float64{1}, Sites: d.Sites}
	return must(kernel.Bind(must(kernel.Parse(text))(t), setting))(t)
}

var noise = solver.Identity(1, 0.09)

func condition(t *testing.T, method solver.Method, d *solver.Data, m *kernel.Model) solver.Conditional {
	return must(method.New(d, solver.Options{}).Condition(t.Context(), m, noise))(t)
}

func bands(t *testing.T, c solver.Conditional, at *kernel.Sites) []float64 {
	m := must(must(c.Predictor(t.Context(), nil, nil))(t).Predict(t.Context(), solver.Query{Sites: at, Summand: solver.All, Variance: true}))(t)
	return slices.Concat(m.Means[0], m.Means[1], m.V)
}

// evidence returns a stage's, followed by its gradient.
func evidence(t *testing.T, stage solver.Stage, m *kernel.Model, noise *solver.Noise) []float64 {
	grad := &solver.Gradient{Kernel: make([]float64, len(m.Theta())), Noise: make([]float64, len(noise.Blocks))}
	value := must(stage.Evidence(t.Context(), m, noise, grad))(t)
	return slices.Concat([]float64{value}, grad.Kernel, grad.Noise)
}

func near(t *testing.T, name string, got, want []float64, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*max(math.Abs(want[i]), 1)) {
			t.Fatalf("%s[%d] = %.12g, want %.12g", name, i, got[i], want[i])
		}
	}
}

// The features know only the rows' labels and extent, and the rest of the prior must not be lost.
func TestNewLabelsAndFarTimes(t *testing.T) {
	const text = "matern32(length~5) + periodic(period=24, length~2) * category + cosine(period=24) * rbf(length=15)"
	all := days(130, 6)
	first := &solver.Data{Sites: all.Sites.Slice(0, 100), Q: 1, Y: all.Y[:100], H: [][]float64{all.H[0][:100]}}
	m, at := bind(t, text, first), &kernel.Sites{X: [][]float64{{3, 50, 104, 125, 160, -1e4}, {0, 5, 4, 9, 1, 1}}}
	got, want := condition(t, exact, first, m), condition(t, dense.Method, first, m)
	near(t, "bands", bands(t, got, at), bands(t, want, at), 1e-9)
	near(t, "joint", must(got.Joint(t.Context(), at, at))(t).RawMatrix().Data, must(want.Joint(t.Context(), at, at))(t).RawMatrix().Data, 1e-9)
	extended := must(got.(solver.Extender).Extend(t.Context(), all, noise))(t)
	near(t, "extended", bands(t, extended, at), bands(t, condition(t, dense.Method, all, m), at), 1e-9)
}

func TestSampleAndChunksAgreeWithTheFilter(t *testing.T) {
	d := days(13_000, 0)
	m, byRow := bind(t, "matern12(length~5) + cosine(period~24) + periodic(period=168, length~20)", d), &solver.Noise{Q: 1, Blocks: make([]float64, 13_000)}
	floats.Span(byRow.Blocks, 0.05, 0.2)
	got, want := must(exact.New(d, solver.Options{}).Stage(t.Context(), 0, m))(t), must(statespace.Method.New(d, solver.Options{}).Stage(t.Context(), 0, m))(t)
	if got.Last {
		t.Fatal("the first stage is no sample")
	}
	// Each leaves its own few harmonics out of a sample.
	near(t, "sample", evidence(t, got, m, byRow), evidence(t, want, m, byRow), 2e-2)

	c, at := condition(t, exact, d, m), &kernel.Sites{X: make([][]float64, 1)}
	for i := range 2 * c.(*extender).chunk(2*c.(*extender).rank) {
		at.X[0] = append(at.X[0], math.Mod(float64(i)*7919.3, 13_100))
	}
	near(t, "bands", bands(t, c, at), bands(t, condition(t, statespace.Method, d, m), at), 1e-8)
}

// Thirty neighbours screen a rough series all but perfectly, and show nothing of a season.
func TestBesideVecchiaOnALongSeries(t *testing.T) {
	d, method := days(3000, 0), Method("basis-vecchia", vecchia.Method)
	m := bind(t, "matern12(variance~0.1, length~2) + periodic(period=168, length~1)", d)
	var got solver.Stage
	for s, level := method.New(d, solver.Options{}), 0; !got.Last; level++ {
		got = must(s.Stage(t.Context(), level, m))(t)
	}
	want := must(statespace.Method.New(d, solver.Options{}).Stage(t.Context(), 0, m))(t)
	near(t, "evidence", evidence(t, got, m, noise), evidence(t, want, m, noise), 2e-3)

	z, residual, err := condition(t, method, d, m).(solver.Refiner).Refine(t.Context(), d.Y)
	if err != nil || residual > 1e-5 {
		t.Fatalf("Refine leaves %g: %v", residual, err)
	}
	near(t, "z", z, must(condition(t, statespace.Method, d, m).Solve(t.Context(), [][]float64{d.Y}))(t)[0], 1e-4)
}

func TestRefusals(t *testing.T) {
	few, many := days(200, 3), days(2000, 80)
	for text, d := range map[string]*solver.Data{
		"matern32": few, "rbf(length=100)": few, "periodic(period=24) * rbf": few, "periodic(period=24) + rq": few, "periodic(period=24) * category": many,
		"periodic(period=24) * periodic(period=168)": few,
	} {
		if exact.Check(d, bind(t, text, d)) == nil {
			t.Errorf("%s is taken", text)
		}
	}
	m := bind(t, "periodic(variance=1, period=24, length~1[0.001:9])", few)
	stage := must(exact.New(few, solver.Options{}).Stage(t.Context(), 0, m))(t)
	if _, err := stage.Evidence(t.Context(), m.With([]float64{math.Log(0.002)}), noise, nil); !errors.Is(err, solver.ErrSingular) {
		t.Errorf("thousands of harmonics give %v", err)
	}
}

// By the log of a summand's variance, Fisher's information is ½tr(AKAK).
func TestInformationOfASeason(t *testing.T) {
	const n = 150
	d := days(n, 0)
	m := bind(t, "periodic(period=24, length=0.7) + matern12(variance=0.3, length=4)", d)
	k := make([]float64, n*n)
	kernel.Sum(m.Summands()[:1]).Block(k, n, kernel.Cells{Sites: d.Sites}, kernel.Cells{Sites: d.Sites}, &kernel.Workspace{})
	ak, want := must(condition(t, dense.Method, d, m).Solve(t.Context(), slices.Collect(slices.Chunk(k, n))))(t), 0.0
	for i := range n * n {
		want += ak[i/n][i%n] * ak[i%n][i/n] / 2
	}
	grad := &solver.Gradient{Kernel: make([]float64, 1), Noise: make([]float64, 1), Information: &solver.Information{Matrix: make([]float64, 1)}}
	must(must(exact.New(d, solver.Options{}).Stage(t.Context(), 0, m))(t).Evidence(t.Context(), m, noise, grad))(t)
	near(t, "information", grad.Information.Matrix, []float64{want}, 1e-6)
}

// With no other summand the filter has no state, and all its pivots are the noise.
func TestSeasonsAloneMatchTheDenseSolver(t *testing.T) {
	d := days(1200, 0)
	m := bind(t, "periodic(period=24, length~1) + periodic(period=168, length~2)", d)
	got, want := must(exact.New(d, solver.Options{}).Stage(t.Context(), 0, m))(t), must(dense.Method.New(d, solver.Options{}).Stage(t.Context(), math.MaxInt, m))(t)
	near(t, "evidence", evidence(t, got, m, noise), evidence(t, want, m, noise), 1e-6)
}
