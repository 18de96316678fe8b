package statespace

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
	"gonum.org/v1/gonum/floats"
)

// shuffled returns the same rows in no order.
func (f fixture) shuffled() fixture {
	order := arrays.Map(seeded().Perm(f.data.Rows()), func(row int) int32 { return int32(row) })
	pick := func(column []float64) []float64 { return arrays.GatherRows(column, order, f.data.Q) }
	f.data = &solver.Data{Sites: f.data.Sites.Select(order), Q: f.data.Q, Y: pick(f.data.Y), H: arrays.Map(f.data.H, pick)}
	return f
}

func TestManyTrendColumns(t *testing.T) {
	for q := 1; q <= 2; q++ {
		f := newFixture(t, "matern32(length~3)", 1300/q, q, 21)
		if q > 1 {
			f.data.Y[7], f.data.Y[90] = math.NaN(), math.NaN()
			f = f.shuffled()
		}
		at := points(3.3, 700, 2000)
		want := f.results(t, dense.Method, at)
		for name, got := range f.results(t, Method, at) {
			near(t, fmt.Sprint(q, " outputs: ", name), got, want[name], 1e-9)
		}
		extended := must(f.head(f.data.Rows()-1).condition(t).(solver.Extender).Extend(t.Context(), f.data, f.noise))(t)
		got, _, _ := extended.Gram(t.Context())
		whole, _, _ := must(dense.Method.New(f.data, solver.Options{}).Condition(t.Context(), f.model, f.noise))(t).Gram(t.Context())
		near(t, "extended", []float64{got.At(0, 0), got.At(3, 20)}, []float64{whole.At(0, 0), whole.At(3, 20)}, 1e-9)
	}
}

// Reversed, a query is no run of the rows, and takes the way that the conformance suite checks.
func TestQueriesAtRunsOfTheRows(t *testing.T) {
	sorted := newFixture(t, "matern32(length~30) + matern12(length~2)", 5000, 2, 2)
	sorted.data.Y[2400] = math.NaN()
	for _, f := range []fixture{sorted, sorted.shuffled()} {
		p := must(f.condition(t).Predictor(t.Context(), nil, []*solver.Noise{f.noise}))(t).(*predictor)
		for _, run := range [][2]int{{1100, 2200}, {2200, 3500}, {0, 5000}} {
			rows := arrays.Sequence[int32](run[1])[run[0]:]
			query := whole(f.data.Sites.Select(rows))
			if first, ok := p.runOf(query); !ok || first != run[0] {
				t.Fatalf("rows %v are not seen as a run", run)
			}
			got := must(p.Predict(t.Context(), query))(t)
			slices.Reverse(rows)
			want := must(p.Predict(t.Context(), whole(f.data.Sites.Select(rows))))(t)
			back := arrays.Map(rows, func(row int32) int { return int(row) - run[0] })
			near(t, "means", slices.Concat(got.Means...), slices.Concat(arrays.Map(want.Means, func(m []float64) []float64 { return arrays.GatherRows(m, back, 2) })...), 1e-10)
			near(t, "V", got.V, arrays.GatherRows(want.V, back, 4), 1e-10)
			near(t, "form", got.Forms[0], arrays.GatherRows(want.Forms[0], back, 4), 1e-10)
		}
	}
}

func TestReobservedKeepsTheOrder(t *testing.T) {
	f := newFixture(t, matern32, 300, 1, 1).shuffled()
	first, other := newProblem(f.data), *f.data
	other.Y = arrays.Map(f.data.Y, math.Exp)
	next := first.Reobserved(&other).(*problem)
	got, _, _ := must(next.Condition(t.Context(), f.model, f.noise))(t).Gram(t.Context())
	want, _, _ := must(dense.Method.New(&other, solver.Options{}).Condition(t.Context(), f.model, f.noise))(t).Gram(t.Context())
	near(t, "Gram", []float64{got.At(0, 0), got.At(0, 1)}, []float64{want.At(0, 0), want.At(0, 1)}, 1e-10)
	if first.sorted[0]() != next.sorted[0]() {
		t.Error("the rows were sorted again")
	}
}

// Where the model is true, the information is the curvature of the evidence, to within sampling error.
func TestInformationIsTheCurvature(t *testing.T) {
	for _, q := range []int{1, 3} {
		f := newFixture(t, "matern32(length~8)", 40_000, q, 1)
		f.data.Y = must(simulate(t.Context(), f.model, f.data.Sites, 1, seeded()))(t)[0]
		for i, rng := 0, rand.New(rand.NewPCG(5, 6)); i < len(f.data.Y); i++ {
			f.data.Y[i] += 0.3 * rng.NormFloat64()
		}
		f = f.shuffled()
		o, kernels := f.objective(), len(f.model.Theta())
		count := kernels + q
		// The last parameters are the logs of each output's noise.
		gradient := func(step []float64, information *solver.Information) []float64 {
			theta, noise, grad := f.model.Theta(), solver.Identity(q, 0.09), f.gradient()
			floats.Add(theta, step[:kernels])
			for k, by := range step[kernels:] {
				noise.Blocks[k*(q+1)] *= math.Exp(by)
			}
			grad.Information = information
			must(o.Evidence(t.Context(), f.model.With(theta), noise, grad))(t)
			for k := range q {
				grad.Kernel = append(grad.Kernel, grad.Noise[k*(q+1)]*noise.Blocks[k*(q+1)])
			}
			return grad.Kernel
		}
		information := &solver.Information{Slopes: arrays.Zeros(q, q*q), Matrix: make([]float64, count*count)}
		for k, slope := range information.Slopes {
			slope[k*(q+1)] = 0.09
		}
		here := gradient(make([]float64, count), information)
		for i := range count {
			step := make([]float64, count)
			step[i] = 1e-4
			curvature := gradient(step, nil)
			for j := range curvature {
				curvature[j] = (here[j] - curvature[j]) / step[i]
			}
			near(t, fmt.Sprint(q, " outputs, row ", i), information.Matrix[count*i:], curvature, 0.15)
		}
	}
}

// At the first rows the variance falls from the prior's to about the noise's, and must not be their difference.
func TestRunsKeepTheirDigitsUnderLittleNoise(t *testing.T) {
	f := newFixture(t, "matern52(variance=1, length=30)", 1500, 1, 0)
	f.noise = solver.Identity(1, 1e-5)
	p := must(f.condition(t).Predictor(t.Context(), nil, nil))(t)
	got, want := must(p.Predict(t.Context(), whole(f.data.Sites)))(t), must(p.Predict(t.Context(), whole(f.data.Sites.Slice(0, 50))))(t)
	near(t, "V", got.V, want.V, 1e-9)
}

// Three quarters of a sample lie in unbroken runs. Information from the rest alone says far too little of the noise.
func TestInformingRowsStandForTheWholeSample(t *testing.T) {
	times := arrays.Map(arrays.Sequence[int](1_000_000), func(i int) float64 { return float64(i) })
	some, adjacent := newSeries(times, 0).sample(50_000).runs(5000), 0
	for i := 1; i < some.n; i++ {
		if some.times[i] == some.times[i-1]+1 {
			adjacent++
		}
	}
	if share := float64(adjacent) / float64(some.n); share < 0.6 || share > 0.9 {
		t.Errorf("%.2f of the rows are in runs", share)
	}
}
