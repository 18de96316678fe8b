package dense

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/solvertest"
	"github.com/gpfit/gpfit/internal/testenv"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func uniform(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.Float64()
	}
	return x
}

func points(n, inputs int) *kernel.Sites {
	rng, s := rand.New(rand.NewPCG(uint64(n), 1)), new(kernel.Sites)
	for range inputs {
		s.X = append(s.X, uniform(rng, n))
	}
	return s
}

// problem returns random data with one trend column, under a Matérn 5/2 kernel with a length per input.
func problem(t testing.TB, n, inputs, q int, coupling kernel.Coupling) (*solver.Data, *kernel.Model) {
	rng := rand.New(rand.NewPCG(2, 2))
	d := &solver.Data{Sites: points(n, inputs), Q: q, Y: uniform(rng, n*q), H: [][]float64{uniform(rng, n*q)}}
	setting := kernel.Setting{Coupling: coupling, Unit: 1, Sites: d.Sites}
	for i := range inputs {
		setting.Space.Inputs = append(setting.Space.Inputs, kernel.Input{Name: fmt.Sprint("x", i)})
	}
	for o := range q {
		setting.Outputs, setting.Variance = append(setting.Outputs, fmt.Sprint("y", o)), append(setting.Variance, 0.7)
	}
	expr, err := kernel.Parse("matern52")
	must(t, err)
	m, err := kernel.Bind(expr, setting)
	must(t, err)
	return d, m
}

func rowNoise(n, q int) *solver.Noise {
	noise := &solver.Noise{Q: q}
	for i := range n {
		noise.Blocks = append(noise.Blocks, solver.Identity(q, 0.1+float64(i%7)/10).Blocks...)
	}
	return noise
}

func newGradient(m *kernel.Model, noise *solver.Noise) *solver.Gradient {
	return &solver.Gradient{Kernel: m.Theta(), Noise: slices.Clone(noise.Blocks)}
}

func lastStage(t testing.TB, s solver.Solver, m *kernel.Model) solver.Stage {
	for level := 0; ; level++ {
		stage, err := s.Stage(t.Context(), level, m)
		must(t, err)
		if stage.Last {
			return stage
		}
	}
}

func condition(t testing.TB, s solver.Solver, m *kernel.Model, noise *solver.Noise) solver.Conditional {
	c, err := s.Condition(t.Context(), m, noise)
	must(t, err)
	return c
}

// evidence returns the value followed by the whole gradient.
func evidence(t testing.TB, o solver.Objective, m *kernel.Model, noise *solver.Noise) []float64 {
	grad := newGradient(m, noise)
	value, err := o.Evidence(t.Context(), m, noise, grad)
	must(t, err)
	return slices.Concat([]float64{value}, grad.Kernel, grad.Noise)
}

// answers puts every question to a Conditional, and strings the results together.
func answers(t *testing.T, c solver.Conditional, d *solver.Data) []float64 {
	metric := rowNoise(d.Rows(), d.Q)
	metric.Blocks[1], metric.Blocks[d.Q] = 0.05, 0.05
	metrics, at := []*solver.Noise{metric}, points(11, len(d.Sites.X))
	p, err := c.Predictor(t.Context(), nil, metrics)
	must(t, err)
	joint, err := c.Joint(t.Context(), at, at.Slice(2, 5))
	must(t, err)
	weights, err := c.Weights(t.Context(), at)
	must(t, err)
	loo, err := c.LeaveOneOut(t.Context(), d.Columns(), metrics)
	must(t, err)
	all := slices.Concat(weights, loo.Solved, loo.Forms, [][]float64{loo.A, joint.RawMatrix().Data})
	for _, sites := range []*kernel.Sites{at, at.Slice(3, 4)} {
		m, err := p.Predict(t.Context(), solver.Query{Sites: sites, Summand: solver.All, Variance: true})
		must(t, err)
		all = slices.Concat(all, m.Means, m.Forms, [][]float64{m.V})
	}
	return slices.Concat(all...)
}

func expectClose(t *testing.T, what string, got, want []float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= 1e-9*max(1, math.Abs(want[i]))) {
			t.Fatalf("%s: entry %d of %d is %v, want %v", what, i, len(want), got[i], want[i])
		}
	}
}

func expectTextbook(t *testing.T, d *solver.Data, m *kernel.Model, noise *solver.Noise) *conditional {
	got, want := Method.New(d, solver.Options{}), solvertest.Textbook.New(d, solver.Options{})
	expectClose(t, "evidence", evidence(t, lastStage(t, got, m), m, noise), evidence(t, lastStage(t, want, m), m, noise))
	c := condition(t, got, m, noise)
	expectClose(t, "answers", answers(t, c, d), answers(t, condition(t, want, m, noise), d))
	return c.(*conditional)
}

// Past 512 cells, rows straddle the edges of blocks, and the factorisation is threaded.
func TestManyCellsWithSomeMissing(t *testing.T) {
	const n, q = 125, 5
	d, m := problem(t, n, 2, q, kernel.Correlated)
	for cell := 3; cell < n*q; cell += 11 {
		d.Y[cell] = math.NaN()
	}
	theta := m.Theta()
	floats.Add(theta, uniform(rand.New(rand.NewPCG(3, 3)), len(theta)))
	expectTextbook(t, d, m.With(theta), rowNoise(n, q))
}

func TestSharedKernelFactorsOneMatrix(t *testing.T) {
	const n, q = 37, 3
	d, m := problem(t, n, 2, q, kernel.Shared)
	for _, noise := range []*solver.Noise{solver.Identity(q, 0.2), rowNoise(n, q)} {
		if size := expectTextbook(t, d, m, noise).factor.Size(); size != n {
			t.Errorf("the factor has %d rows, want %d", size, n)
		}
	}
}

func TestExtendSharedKernel(t *testing.T) {
	const n, old, q = 30, 21, 2
	d, m := problem(t, n, 2, q, kernel.Shared)
	noise := solver.Identity(q, 0.2)
	head := &solver.Data{Sites: d.Sites.Slice(0, old), Q: q, Y: d.Y[:old*q], H: [][]float64{d.H[0][:old*q]}}
	start := condition(t, Method.New(head, solver.Options{}), m, noise).(solver.Extender)
	for _, last := range []float64{0.5, math.NaN()} { // a missing cell ends the sharing
		d.Y[n*q-1] = last
		got, err := start.Extend(t.Context(), d, noise)
		must(t, err)
		want := condition(t, solvertest.Textbook.New(d, solver.Options{}), m, noise)
		expectClose(t, "answers", answers(t, got, d), answers(t, want, d))
	}
}

func TestSampleIsScaledEvidenceOfItsRows(t *testing.T) {
	const n, q = 320, 2
	d, m := problem(t, n, 1, q, kernel.Correlated)
	noise := rowNoise(n, q)
	noise.Full = mat.NewSymDense(n*q, nil)
	noise.Full.SymRankOne(noise.Full, 0.1, mat.NewVecDense(n*q, d.Y))
	stage, err := Method.New(d, solver.Options{}).Stage(t.Context(), 0, m)
	must(t, err)
	if stage.Last || stage.Share != 1/(n/float64(len(stage.Rows))) {
		t.Fatalf("stage 0 has %d rows and a share of %v", len(stage.Rows), stage.Share)
	}
	sub := subset(d, stage.Rows)
	subNoise := &solver.Noise{Q: q, Blocks: arrays.GatherRows(noise.Blocks, stage.Rows, q*q), Full: mat.NewSymDense(len(sub.Y), nil)}
	subNoise.Full.SymRankOne(subNoise.Full, 0.1, mat.NewVecDense(len(sub.Y), sub.Y))
	want := evidence(t, lastStage(t, solvertest.Textbook.New(sub, solver.Options{}), m), m, subNoise)
	floats.Scale(1/stage.Share, want)
	got, head := evidence(t, stage, m, noise), 1+len(m.Theta())
	expectClose(t, "evidence", slices.Concat(got[:head], arrays.GatherRows(got[head:], stage.Rows, q*q)), want)
}

func TestConditionReusesOnlyTheSameFactor(t *testing.T) {
	d, m := problem(t, 40, 1, 1, kernel.Correlated)
	moved := m.Theta()
	moved[0] += 0.1
	cases := map[string]struct {
		model  *kernel.Model
		noise  float64
		reused bool
	}{
		"same": {m.With(m.Theta()), 0.1, true}, "other θ": {m.With(moved), 0.1, false}, "other noise": {m, 0.2, false},
	}
	for name, c := range cases {
		s, noise := Method.New(d, solver.Options{}), solver.Identity(1, 0.1)
		evidence(t, lastStage(t, s, m), m, noise)
		const mark = 12345 // a new factorisation would overwrite it
		s.(*exact).spare.Load().logDet = mark
		noise.Blocks[0] = c.noise
		_, logDet, err := condition(t, s, c.model, noise).Gram(t.Context())
		must(t, err)
		if reused := logDet == mark; reused != c.reused {
			t.Errorf("%s: reused is %v", name, reused)
		}
	}
}

func allocated(run func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestMemoryIsEstimatedAndReused(t *testing.T) {
	testenv.CountsAllocations(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	d, m := problem(t, 1000, 2, 1, kernel.Correlated)
	noise := solver.Identity(1, 0.1)
	stage := lastStage(t, Method.New(d, solver.Options{}), m)
	first := allocated(func() { evidence(t, stage, m, noise) })
	if estimate, _ := Method.Cost(d, m, solver.Options{}); estimate < 0.8*first || estimate > 1.5*first {
		t.Errorf("%.0f bytes estimated, %.0f allocated", estimate, first)
	}
	// Pools may drop their scratch at any time, but the two triangles must stay.
	if again := allocated(func() { evidence(t, stage, m, noise) }); again > first-packed.Bytes(1000) {
		t.Errorf("%.0f bytes allocated at first, and %.0f again", first, again)
	}
}

func TestConditioningAloneIsEstimatedAtOneTriangle(t *testing.T) {
	testenv.CountsAllocations(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for _, q := range []int{1, 3} {
		d, m := problem(t, 1500, 2, q, kernel.Shared)
		used := allocated(func() { condition(t, Method.New(d, solver.Options{}), m, solver.Identity(q, 0.1)) })
		if estimate, _ := Method.Cost(d, m, solver.Options{Final: true, EqualNoise: true}); estimate < used || estimate > 1.5*used {
			t.Errorf("%d outputs: %.0f bytes estimated, %.0f allocated", q, estimate, used)
		}
	}
}

func TestConcurrentSingleQueries(t *testing.T) {
	d, m := problem(t, 1100, 2, 1, kernel.Correlated)
	noise, at := solver.Identity(1, 0.1), points(16, 2)
	p, err := condition(t, Method.New(d, solver.Options{}), m, noise).Predictor(t.Context(), nil, []*solver.Noise{noise})
	must(t, err)
	want, err := p.Predict(t.Context(), solver.Query{Sites: at, Summand: solver.All, Variance: true})
	must(t, err)
	v, forms := make([]float64, at.Len()), make([]float64, at.Len())
	var wg sync.WaitGroup
	for i := range at.Len() {
		wg.Go(func() {
			if got, err := p.Predict(t.Context(), solver.Query{Sites: at.Slice(i, i+1), Summand: solver.All, Variance: true}); err == nil {
				v[i], forms[i] = got.V[0], got.Forms[0][0]
			}
		})
	}
	wg.Wait()
	expectClose(t, "V", v, want.V)
	expectClose(t, "the form", forms, want.Forms[0])
}
