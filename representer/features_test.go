package representer_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

func integerData(x []int, y ...[]float64) representer.Data {
	d := representer.Data{Table: table.Table{table.Numbers("n", x)}, X: []string{"n"}, Y: []string{"u", "v"}[:len(y)]}
	for o, values := range y {
		d.Table = append(d.Table, table.Numbers(d.Y[o], values))
	}
	return d
}

// With τ = λ‖f‖₁ = 2, the targets 5 and −3 shrink to 3 and −1, and 1 to nothing.
func TestSquaredL1OnTheIntegers(t *testing.T) {
	m := learn(t, integerData([]int{1e9, -4, 7}, []float64{5, -3, 1}),
		representer.Options{Features: representer.Integers(), Penalty: representer.L1Squared, Lambda: 0.5})
	want := []representer.Weight{{"u", "-4", -1}, {"u", "7", 0}, {"u", "1000000000", 3}}
	if !slices.Equal(m.Weights(), want) || m.Summary().Objective != 4+4+1+0.5*16 {
		t.Errorf("weights %v, objective %v", m.Weights(), m.Summary().Objective)
	}
	allNear(t, "f", predict(t, m, table.Table{table.Numbers("n", []int{-5, -4, 7, 1e9, 1e9 + 1})})[0].Floats, []float64{0, -1, 0, 3, 0}, 0)
}

func TestTheIntegersAgreeWithAWindowOfThem(t *testing.T) {
	d := integerData([]int{0, 2, 2, 5, 5, 5, 3}, []float64{1, 4, 3, -2, -3, math.NaN(), 0.1}, []float64{2, 0.3, 0, 1, 2, 3, -5})
	window := representer.Basis([]string{"0", "1", "2", "3", "4", "5", "6"}, func(dst, x []float64) { dst[int(x[0])] = 1 })
	at := table.Table{table.Numbers("n", []int{0, 1, 2, 3, 4, 5, 6})}
	for _, penalty := range []representer.Penalty{representer.L2, representer.L1, representer.L1Squared} {
		got := learn(t, d, representer.Options{Features: representer.Integers(), Penalty: penalty, Lambda: 0.3})
		want := learn(t, d, representer.Options{Features: window, Penalty: penalty, Lambda: 0.3, NoIntercept: true, NoStandardize: true})
		near(t, "the objective", got.Summary().Objective, want.Summary().Objective, 1e-9)
		for o := range d.Y {
			allNear(t, string(penalty), predict(t, got, at)[o].Floats, predict(t, want, at)[o].Floats, 1e-6)
		}
	}
}

// Problem (9): a force in the plane is a sparse sum of vector fields, each with one weight.
func TestSquaredL1WithASharedBasis(t *testing.T) {
	fields := func(dst, x []float64) { copy(dst, []float64{x[0], x[1], -x[1], x[0], 1, 0, 0, 0, x[0] * x[1], 0}) }
	d := sample(40, 2, "u", "v")
	x, u, v := points(d), column(d.Table, "u"), column(d.Table, "v")
	for i := range x {
		u[i], v[i] = 2*x[i][0]+x[i][1], 2*x[i][1]-x[i][0]
	}
	const lambda = 0.5
	m := learn(t, d, representer.Options{Penalty: representer.L1Squared, Lambda: lambda, NoIntercept: true, NoStandardize: true,
		Features: representer.SharedBasis([]string{"source", "whirl", "wind", "nothing", "shear"}, fields)})
	// The two true fields are orthogonal and of one length, so each weight shrinks by the same amount.
	squares := floats.Dot(slices.Concat(x...), slices.Concat(x...))
	shrink := 3 * lambda / (squares + 2*lambda)
	allNear(t, "weight", weightValues(m), []float64{2 - shrink, shrink - 1, 0, 0, 0}, 1e-9)
	if s := m.Summary(); s.NonZero != 2 || s.Dimension != 4 || s.Subspace != "S_proj" {
		t.Errorf("%d of %d weights in %s are not zero", s.NonZero, s.Dimension, s.Subspace)
	}
}

// Values, slopes, means and differences of 1 + 2a − 3b + a·b + b²/2 give back its coefficients.
func TestPolynomialsUnderOperators(t *testing.T) {
	f := func(a, b float64) float64 { return 1 + 2*a - 3*b + a*b + b*b/2 }
	var ops []covariance.Operator
	var y []float64
	for _, x := range points(sample(4, 2)) {
		a, b := x[0], x[1]
		ops = append(ops, covariance.Value(a, b), covariance.Derivative(0, a, b), covariance.Derivative(1, a, b),
			covariance.Mean([]float64{a, b}, []float64{a + 1, b + 2}), covariance.Value(a, 0).Sub(covariance.Value(0, b)))
		y = append(y, f(a, b), 2+b, -3+a+b, f(a+0.5, b+1)+1.0/6, f(a, 0)-f(0, b))
	}
	m := learn(t, representer.Data{Table: table.Table{table.Numbers("y", y)}, X: []string{"a", "b"}, Y: []string{"y"}, Operators: ops},
		representer.Options{Features: representer.Polynomial(2), Lambda: 1e-9})
	for k, want := range []representer.Weight{{"y", "a", 2}, {"y", "b", -3}, {"y", "a^2", 0}, {"y", "a*b", 1}, {"y", "b^2", 0.5}} {
		if got := m.Weights()[k]; got.Term != want.Term || math.Abs(got.Value-want.Value) > 1e-6 {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	near(t, "the intercept", m.Summary().Intercept[0], 1, 1e-6)
	allNear(t, "L f", slices.Concat(must(m.Apply(t.Context(), ops...))...), y, 1e-6)
}

func TestTextTimesAndLargeIntegersAsInputs(t *testing.T) {
	const rows = 12
	start := time.Date(2020, 2, 27, 0, 0, 0, 0, time.UTC)
	times, counts, y := make([]time.Time, rows), make([]int64, rows), make([]float64, rows)
	for i := range rows {
		times[i], counts[i] = start.Add(time.Duration(i)*12*time.Hour), 1<<60+int64(i*i)
		y[i] = 0.25*float64(i) + 0.125*float64(i*i) + 3*float64(i%2)
	}
	d := representer.Data{X: []string{"when", "count", "site", "same"}, Y: []string{"y"}, Table: table.Table{
		table.Times("when", times), table.Numbers("count", counts), table.Text("site", slices.Repeat([]string{"west", "east"}, rows/2)),
		table.Numbers("same", slices.Repeat([]float64{0.1}, rows)), table.Numbers("y", y)}}
	m := learn(t, d, representer.Options{Features: representer.Polynomial(1), Lambda: 1e-8})
	allNear(t, "weight", weightValues(m), []float64{0.5, 0.125, 1.5, -1.5, 0}, 1e-5)
	if w := m.Weights(); w[2].Term != "site=east" || m.Summary().Dimension != 4 {
		t.Errorf("weights %v in %d dimensions", w, m.Summary().Dimension)
	}
	allNear(t, "y", predict(t, m, d.Table.Slice(5, 8))[0].Floats, y[5:8], 1e-5)

	d.X = []string{"when", "site"}
	m = learn(t, d, representer.Options{Kernel: covariance.MustParse("matern12(length=2d) * category"), Lambda: 1e-9})
	allNear(t, "y", predict(t, m, d.Table.Slice(5, 8))[0].Floats, y[5:8], 1e-5)
}
