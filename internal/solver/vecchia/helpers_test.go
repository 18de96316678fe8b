package vecchia

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// agree compares within a share of want's largest entry.
func agree(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) || floats.HasNaN(got) {
		t.Fatalf("%s: %d values for %d, or NaN", what, len(got), len(want))
	}
	if off, size := floats.Distance(got, want, math.Inf(1)), floats.Norm(want, math.Inf(1)); off > tolerance*size {
		t.Errorf("%s is off by %.3g, at a size of %.3g", what, off, size)
	}
}

func uniformSites(rng *rand.Rand, n, dims int) *kernel.Sites {
	s := &kernel.Sites{X: arrays.Zeros(dims, n)}
	for _, x := range s.X {
		for i := range x {
			x[i] = rng.Float64()
		}
	}
	return s
}

// gridSites are side×side points in the unit square.
func gridSites(side int) *kernel.Sites {
	s := &kernel.Sites{X: arrays.Zeros(2, side*side)}
	for i := range side * side {
		s.X[0][i], s.X[1][i] = float64(i/side)/float64(side-1), float64(i%side)/float64(side-1)
	}
	return s
}

// bind gives several outputs a correlation.
func bind(text string, sites *kernel.Sites, q int) *kernel.Model {
	setting := kernel.Setting{Unit: 1, Sites: sites, Variance: slices.Repeat([]float64{1}, q)}
	for d := range sites.X {
		setting.Space.Inputs = append(setting.Space.Inputs, kernel.Input{Name: fmt.Sprint("x", d)})
	}
	for o := range q {
		setting.Outputs = append(setting.Outputs, fmt.Sprint("y", o))
	}
	m := must(kernel.Bind(must(kernel.Parse(text)), setting))
	theta := m.Theta()
	for i, p := range m.Params() {
		if p.Role == kernel.Correlation || p.Role == kernel.Rotation {
			theta[i] = 0.5
		}
	}
	return m.With(theta)
}

type problem struct {
	data  *solver.Data
	model *kernel.Model
	noise *solver.Noise
}

// newProblem draws y from the model, and has a constant in the trend.
func newProblem(tb testing.TB, text string, sites *kernel.Sites, q int, noise float64) problem {
	rng := rand.New(rand.NewPCG(7, 7))
	p := problem{data: &solver.Data{Sites: sites, Q: q}, model: bind(text, sites, q), noise: solver.Identity(q, noise)}
	p.data.Y = must(simulate(tb.Context(), p.model, sites, 1, rng))[0]
	for i := range p.data.Y {
		p.data.Y[i] += math.Sqrt(noise) * rng.NormFloat64()
	}
	p.data.H = [][]float64{slices.Repeat([]float64{1}, len(p.data.Y))}
	return p
}

// awkwardProblem has two outputs, missing cells, a noise block per row and two trend columns.
func awkwardProblem(tb testing.TB, text string, n int) problem {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	p := newProblem(tb, text, uniformSites(rng, n, 2), 2, 0.1)
	p.noise.Blocks = nil
	covariate := make([]float64, 2*n)
	fillNormal(covariate, rng)
	p.data.H = append(p.data.H, covariate)
	for i := range n {
		cross := 0.08 * (rng.Float64() - 0.5)
		p.noise.Blocks = append(p.noise.Blocks, 0.05+0.1*rng.Float64(), cross, cross, 0.05+0.1*rng.Float64())
		if cell := 2*i + rng.IntN(2); rng.IntN(4) == 0 {
			p.data.Y[cell], covariate[cell] = math.NaN(), math.NaN()
		}
	}
	return p
}

func (p problem) condition(tb testing.TB, method solver.Method, o solver.Options) solver.Conditional {
	return must(method.New(p.data, o).Condition(tb.Context(), p.model, p.noise))
}

func (p problem) lastStage(tb testing.TB, method solver.Method, o solver.Options) solver.Stage {
	return must(method.New(p.data, o).Stage(tb.Context(), 99, p.model))
}

func (p problem) newGradient() *solver.Gradient {
	return &solver.Gradient{Kernel: make([]float64, len(p.model.Theta())), Noise: make([]float64, len(p.noise.Blocks))}
}

func predict(tb testing.TB, c solver.Conditional, at *kernel.Sites, metrics ...*solver.Noise) *solver.Moments {
	predictor := must(c.Predictor(tb.Context(), nil, metrics))
	return must(predictor.Predict(tb.Context(), solver.Query{Sites: at, Summand: solver.All, Variance: true}))
}

// priorMatrix is K(a, b), straight from the kernel's blocks.
func priorMatrix(m *kernel.Model, a, b *kernel.Sites) *mat.Dense {
	sum := mat.NewDense(a.Len()*m.Q(), b.Len()*m.Q(), nil)
	for _, c := range m.Summands() {
		k := mat.NewDense(a.Len(), b.Len(), nil)
		c.Block(k.RawMatrix().Data, b.Len(), a, b, new(kernel.Workspace))
		scale := func(i, j int, v float64) float64 { return v + k.At(i/m.Q(), j/m.Q())*c.B[i%m.Q()*m.Q()+j%m.Q()] }
		sum.Apply(scale, sum)
	}
	return sum
}

// covariance is K + N over all cells, the missing ones too.
func (p problem) covariance() *mat.Dense {
	k, q := priorMatrix(p.model, p.data.Sites, p.data.Sites), p.data.Q
	for i := range p.data.Y {
		for o := range q {
			k.RawRowView(i)[i/q*q+o] += p.noise.Row(i / q)[i%q*q+o]
		}
	}
	return k
}
