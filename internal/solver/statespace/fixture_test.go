package statespace

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// A fixture is a noisy wave at uneven times about one apart, with a constant and waves as its trend.
type fixture struct {
	data  *solver.Data
	model *kernel.Model
	noise *solver.Noise
}

func newFixture(tb testing.TB, text string, n, q, trends int) fixture {
	rng := seeded()
	times := make([]float64, n)
	d := &solver.Data{Sites: &kernel.Sites{X: [][]float64{times}}, Q: q, H: arrays.Zeros(trends, n*q), Y: make([]float64, n*q)}
	for i := range times {
		times[i] = float64(i) + 0.9*rng.Float64()
		for o := range q {
			d.Y[i*q+o] = math.Sin(times[i]/20+float64(o)) + 0.3*rng.NormFloat64()
		}
		for j, h := range d.H {
			h[i*q+j%q] = math.Cos(float64(j/q) * times[i] / 58)
		}
	}
	return fixture{d, bind(tb, text, d.Sites, q), solver.Identity(q, 0.09)}
}

func bind(tb testing.TB, text string, sites *kernel.Sites, q int) *kernel.Model {
	setting := kernel.Setting{Space: kernel.Space{Inputs: []kernel.Input{{Name: "t"}}}, Unit: 1, Sites: sites}
	for o := range q {
		setting.Outputs, setting.Variance = append(setting.Outputs, fmt.Sprint("y", o)), append(setting.Variance, 1)
	}
	return must(kernel.Bind(must(kernel.Parse(text))(tb), setting))(tb)
}

// must unwraps a result, as in must(f())(t).
func must[T any](v T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return v
	}
}

func (f fixture) objective() *objective { return newObjective(f.data, newSeries(f.data.Sites.X[0], 0)) }

func (f fixture) gradient() *solver.Gradient {
	return &solver.Gradient{Kernel: make([]float64, len(f.model.Theta())), Noise: make([]float64, len(f.noise.Blocks))}
}

func (f fixture) condition(tb testing.TB) solver.Conditional {
	return must(newProblem(f.data).Condition(tb.Context(), f.model, f.noise))(tb)
}

// head returns the first n rows, without copying them.
func (f fixture) head(n int) fixture {
	d := solver.Data{Sites: f.data.Sites.Slice(0, n), Q: f.data.Q, Y: f.data.Y[:n*f.data.Q]}
	for _, h := range f.data.H {
		d.H = append(d.H, h[:len(d.Y)])
	}
	f.data = &d
	return f
}

func points(times ...float64) *kernel.Sites { return &kernel.Sites{X: [][]float64{times}} }

func whole(at *kernel.Sites) solver.Query {
	return solver.Query{Sites: at, Summand: solver.All, Variance: true}
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 7)) }
