package representer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

var unitRBF = covariance.MustParse("rbf(length=1)")

// sample has correlated inputs x0, x1, …, the outputs u and v, and the classes "two" and "three".
func sample(rows, inputs int, y ...string) representer.Data {
	random := rand.New(rand.NewPCG(uint64(rows), uint64(inputs)))
	x := make(table.Table, inputs)
	for j := range x {
		x[j] = table.Column{Name: fmt.Sprint("x", j), Floats: make([]float64, rows)}
		for i := range rows {
			if x[j].Floats[i] = random.NormFloat64(); j > 0 {
				x[j].Floats[i] += 0.7 * x[j-1].Floats[i]
			}
		}
	}
	u, v, two, three := make([]float64, rows), make([]float64, rows), make([]string, rows), make([]string, rows)
	for i := range rows {
		a, b := x[0].Floats[i], x[inputs-1].Floats[i]
		u[i], v[i] = 2+math.Sin(2*a)+b+0.3*random.NormFloat64(), a*b+0.3*random.NormFloat64()
		two[i], three[i] = "low", "low"
		if u[i] > 2 {
			two[i], three[i] = "high", "high"
		}
		if v[i] > 1 {
			three[i] = "wide"
		}
	}
	all := append(x, table.Numbers("u", u), table.Numbers("v", v), table.Text("two", two), table.Text("three", three))
	return representer.Data{Table: all, X: x.Names(), Y: y}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// learn wants a model that has converged.
func learn(t *testing.T, data representer.Data, opts representer.Options) *representer.Model {
	t.Helper()
	m, err := representer.Learn(t.Context(), data, opts)
	if err != nil {
		t.Fatal(err)
	}
	if s := m.Summary(); !s.Converged {
		t.Fatalf("not converged: %v", s.Warnings)
	}
	return m
}

func predict(t *testing.T, m *representer.Model, at table.Table) table.Table {
	t.Helper()
	return must(m.Predict(t.Context(), at, representer.PredictOptions{}))
}

func column(t table.Table, name string) []float64 { return must(must(t.Column(name)).Reals()) }

// points returns the inputs of each row.
func points(d representer.Data) [][]float64 {
	out := make([][]float64, d.Table.Rows())
	for _, name := range d.X {
		for i, v := range column(d.Table, name) {
			out[i] = append(out[i], v)
		}
	}
	return out
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s = %.12g, want %.12g ± %.2g", what, got, want, tolerance)
	}
}

func allNear(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%s has %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		near(t, fmt.Sprint(what, " ", i), got[i], want[i], tolerance)
	}
}

func weightValues(m *representer.Model) (values []float64) {
	for _, w := range m.Weights() {
		values = append(values, w.Value)
	}
	return values
}

func warned(m *representer.Model, code string) bool {
	return slices.ContainsFunc(m.Summary().Warnings, func(w representer.Warning) bool { return w.Code == code })
}
