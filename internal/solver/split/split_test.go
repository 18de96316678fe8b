package split

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
	"github.com/gpfit/gpfit/internal/solver/solvertest"
	"github.com/gpfit/gpfit/internal/solver/statespace"
	"github.com/gpfit/gpfit/internal/solver/vecchia"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// inTurn splits base for any trend whose columns belong to the outputs in turn.
func inTurn(base solver.Method) solver.Method {
	method := func(d *solver.Data) solver.Method {
		output := make([]int, len(d.H))
		for j := range output {
			output[j] = j % d.Q
		}
		return Method(base, output)
	}
	m := base
	m.New = func(d *solver.Data, o solver.Options) solver.Solver { return method(d).New(d, o) }
	m.Check = func(d *solver.Data, model *kernel.Model) error {
		if d.Y == nil { // the question is for Simulate, which is base's own
			return base.Check(d, model)
		}
		return method(d).Check(d, model)
	}
	return m
}

func TestConformance(t *testing.T) {
	for name, suite := range map[string]solvertest.Suite{
		"dense":      {Method: dense.Method, Observed: solvertest.AllOperators, Queried: solvertest.AllOperators},
		"statespace": {Method: statespace.Method, Observed: solvertest.Derivatives},
		"vecchia":    {Method: vecchia.Method, Options: solver.Options{Neighbors: 40}},
	} {
		suite.Method, suite.Reference, suite.Decoupled = inTurn(suite.Method), solvertest.Textbook, true
		suite.Kernels, suite.Problems, suite.ThreadRows = []string{"matern52(length~2) + matern32(length~1)"}, 10, 100
		t.Run(name, suite.Run)
	}
}

type problem struct {
	data  *solver.Data
	model *kernel.Model
	noise *solver.Noise
}

// newProblem has two independent outputs with a constant each, and noise by row. The second output
// is missing in every third row from firstGap on.
func newProblem(rows, firstGap int, seed uint64) problem {
	rng := rand.New(rand.NewPCG(seed, 0))
	d := &solver.Data{Sites: &kernel.Sites{X: make([][]float64, 1)}, Q: 2}
	d.H = [][]float64{slices.Repeat([]float64{1, 0}, rows), slices.Repeat([]float64{0, 1}, rows)}
	noise := &solver.Noise{Q: 2}
	for i := range rows {
		d.Sites.X[0], d.Y = append(d.Sites.X[0], 10*rng.Float64()), append(d.Y, rng.NormFloat64(), rng.NormFloat64())
		noise.Blocks = append(noise.Blocks, 0.1+rng.Float64(), 0, 0, 0.1+rng.Float64())
		if i >= firstGap && i%3 == 0 {
			d.Y[2*i+1] = math.NaN()
		}
	}
	setting := kernel.Setting{Unit: 1, Sites: d.Sites, Outputs: []string{"a", "b"}, Variance: []float64{1, 2}, Coupling: kernel.Independent}
	setting.Space.Inputs = []kernel.Input{{Name: "x"}}
	return problem{d, must(kernel.Bind(must(kernel.Parse("matern12(length=2)")), setting)), noise}
}

// head returns the first rows, which keep the spare capacity behind them.
func (p problem) head(n int) problem {
	d := &solver.Data{Sites: p.data.Sites.Slice(0, n), Q: 2, Y: p.data.Y[:2*n], H: [][]float64{p.data.H[0][:2*n], p.data.H[1][:2*n]}}
	return problem{d, p.model, &solver.Noise{Q: 2, Blocks: p.noise.Blocks[:4*n]}}
}

func (p problem) condition(t *testing.T, m solver.Method, o solver.Options) solver.Conditional {
	return must(m.New(p.data, o).Condition(t.Context(), p.model, p.noise))
}

// predictions are the means of the data's columns at three sites, and then their variances.
func predictions(t *testing.T, c solver.Conditional) []float64 {
	at := &kernel.Sites{X: [][]float64{{1, 4.5, 11}}}
	m := must(must(c.Predictor(t.Context(), nil, nil)).Predict(t.Context(), solver.Query{Sites: at, Summand: solver.All, Variance: true}))
	return slices.Concat(append(m.Means, m.V)...)
}

// A model that is extended twice must not let one branch write over the other's rows.
func TestExtendingInBranches(t *testing.T) {
	for _, base := range []solver.Method{dense.Method, statespace.Method} {
		// The second output first has every row, and then gets none from the step to 22.
		one, other := newProblem(30, 21, 1), newProblem(30, 21, 1)
		for i := 24; i < 30; i++ {
			other.data.Sites.X[0][i], other.data.Y[2*i], other.noise.Blocks[4*i] = float64(i)/7, 3, 0.05
		}
		extend := func(c solver.Conditional, p problem) solver.Conditional {
			return must(c.(solver.Extender).Extend(t.Context(), p.data, p.noise))
		}
		trunk := one.head(20).condition(t, inTurn(base), solver.Options{})
		for rows := 21; rows <= 24; rows++ {
			trunk = extend(trunk, one.head(rows))
		}
		first, second := extend(trunk, one.head(25)), extend(trunk, other.head(25))
		for name, c := range map[string]struct {
			got solver.Conditional
			problem
		}{
			"trunk": {trunk, one.head(24)}, "first": {first, one.head(25)}, "second": {second, other.head(25)},
			"first, further": {extend(first, one), one}, "second, further": {extend(second, other), other},
		} {
			got, want := predictions(t, c.got), predictions(t, c.condition(t, solvertest.Textbook, solver.Options{}))
			if !floats.EqualApprox(got, want, 1e-10) {
				t.Errorf("%s, %s: got %v, want %v", base.Name, name, got, want)
			}
		}
	}
}

func TestEachOutputKeepsItsOwnLayout(t *testing.T) {
	p, method := newProblem(900, 0, 2), inTurn(vecchia.Method)
	fresh := p.condition(t, method, solver.Options{Neighbors: 3, Inducing: -1, Seed: 9})
	layout := fresh.(solver.Refiner).Layout()
	if len(layout.Parts) != 2 || len(layout.Parts[0].Order) != 900 || len(layout.Parts[1].Order) != 600 {
		t.Fatalf("the layout is not one of 900 rows and one of 600: %d parts", len(layout.Parts))
	}
	loaded := p.condition(t, method, solver.Options{Layout: layout})
	if !reflect.DeepEqual(loaded.(solver.Refiner).Layout(), layout) || !slices.Equal(predictions(t, loaded), predictions(t, fresh)) {
		t.Error("a layout that is given back is not obeyed")
	}
	layout.Parts[1].Rule.Near, layout.Parts[1].Rule.Coarse = 12, 0
	got, want := predictions(t, p.condition(t, method, solver.Options{Layout: layout})), predictions(t, fresh)
	if got[0] != want[0] || got[1] == want[1] {
		t.Errorf("the second output's rule turns the means %v into %v", want[:2], got[:2])
	}
}

func TestRefineSolvesEveryOutput(t *testing.T) {
	p := newProblem(90, 0, 3)
	z, residual, err := p.condition(t, inTurn(vecchia.Method), solver.Options{Neighbors: 3}).(solver.Refiner).Refine(t.Context(), p.data.Y)
	want := must(p.condition(t, solvertest.Textbook, solver.Options{}).Solve(t.Context(), [][]float64{p.data.Y}))[0]
	if err != nil || residual > 1e-9 || !floats.EqualApprox(z, want, 1e-7) {
		t.Errorf("the residual is %g, with %v; got %v, want %v", residual, err, z, want)
	}
}

func TestTheCostIsThatOfThePartsAlone(t *testing.T) {
	p, base := newProblem(30, 0, 4), dense.Method
	base.Cost = func(d *solver.Data, m *kernel.Model, _ solver.Options) (bytes, operations float64) {
		return float64(len(d.Y)), float64(m.Q() * len(d.H))
	}
	if bytes, operations := Method(base, []int{0, 1}).Cost(p.data, p.model, solver.Options{}); bytes != 30+20 || operations != 2 {
		t.Errorf("the parts have %v cells and %v trend columns", bytes, operations)
	}
}
