package kriging

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
)

// This file states universal kriging with whole matrices, and shares no arithmetic with the package.

const q, length, missingCell = 2, 1.5, 7

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// An example has two correlated outputs, a noise block for each row, and one missing cell.
type example struct {
	Parts
	x []float64
	// trend gives each column's value at a site.
	trend []func(x float64) float64
}

func newExample(lambda float64, withTrend bool) example {
	const rows = 11
	rng := rand.New(rand.NewPCG(1, 1))
	e := example{Parts: Parts{Data: &solver.Data{Q: q}, Noise: &solver.Noise{Q: q}}}
	for range rows {
		e.x, e.Data.Y = append(e.x, 10*rng.Float64()), append(e.Data.Y, rng.NormFloat64(), 3+rng.NormFloat64())
		cross := 0.1 * (rng.Float64() - 0.5)
		e.Noise.Blocks = append(e.Noise.Blocks, 0.1+rng.Float64()/2, cross, cross, 0.1+rng.Float64()/2)
	}
	e.Data.Sites, e.Data.Y[missingCell] = &kernel.Sites{X: [][]float64{e.x}}, math.NaN()
	if lambda > 0 {
		e.Ridge = solver.Identity(q, lambda)
	}
	if withTrend {
		one, slope := func(float64) float64 { return 1 }, func(x float64) float64 { return x / 5 }
		e = e.withColumn(0, one).withColumn(1, one).withColumn(1, slope)
	}
	setting := kernel.Setting{Unit: 1, Sites: e.Data.Sites, Outputs: []string{"a", "b"}, Variance: []float64{1, 2}, Coupling: kernel.Correlated}
	setting.Space.Inputs = []kernel.Input{{Name: "x"}}
	m := must(kernel.Bind(must(kernel.Parse("matern32(length=1.5)")), setting))
	theta := m.Theta()
	for i, p := range m.Params() {
		if p.Role == kernel.Correlation {
			theta[i] = 0.6
		}
	}
	e.Model = m.With(theta)
	return e
}

func (e example) withColumn(output int, f func(float64) float64) example {
	column := make([]float64, len(e.Data.Y))
	for i, x := range e.x {
		column[i*q+output] = f(x)
	}
	e.trend, e.Output, e.Data.H = append(e.trend, f), append(e.Output, output), append(e.Data.H, column)
	return e
}

func (e example) system(t *testing.T) (*System, error) {
	ridge := e.Noise
	if e.Ridge != nil {
		ridge = e.Ridge
	}
	e.Conditional = must(dense.Method.New(e.Data, solver.Options{}).Condition(t.Context(), e.Model, ridge))
	var err error
	if e.Gram, _, err = e.Conditional.Gram(t.Context()); err != nil {
		return nil, err
	}
	return New(e.Parts)
}

func (e example) query(x ...float64) Query {
	query := Query{Sites: &kernel.Sites{X: [][]float64{x}}, Summand: solver.All, H: make([][]float64, len(e.trend))}
	for j, f := range e.trend {
		for _, v := range x {
			query.H[j] = append(query.H[j], f(v))
		}
	}
	return query
}

type cell struct {
	x      float64
	output int
	index  int // among all the cells of its sites
}

func cellsAt(x ...float64) (cells []cell) {
	for i := range len(x) * q {
		cells = append(cells, cell{x[i/q], i % q, i})
	}
	return cells
}

// observed lists the cells that have a value, but for those of one row.
func (e example) observed(without int) []cell {
	return slices.DeleteFunc(cellsAt(e.x...), func(c cell) bool { return c.index == missingCell || c.index/q == without })
}

func build(rows, cols int, entry func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(i, j int, _ float64) float64 { return entry(i, j) }, m)
	return m
}

func (e example) prior(a, b []cell) *mat.Dense {
	return build(len(a), len(b), func(i, j int) float64 {
		r := math.Sqrt(3) * math.Abs(a[i].x-b[j].x) / length
		return e.Model.Summands()[0].B[a[i].output*q+b[j].output] * (1 + r) * math.Exp(-r)
	})
}

func (e example) basis(at []cell) *mat.Dense {
	return build(len(at), len(e.trend), func(i, j int) float64 {
		if at[i].output != e.Output[j] {
			return 0
		}
		return e.trend[j](at[i].x)
	})
}

func expand(noise *solver.Noise, at []cell) *mat.Dense {
	return build(len(at), len(at), func(i, j int) float64 {
		if at[i].index/q != at[j].index/q {
			return 0
		}
		return noise.Row(at[i].index / q)[at[i].output*q+at[j].output]
	})
}

func times(factors ...mat.Matrix) *mat.Dense {
	var out mat.Dense
	out.Product(factors...)
	return &out
}

func plus(a mat.Matrix, sign float64, b mat.Matrix) *mat.Dense {
	rows, cols := a.Dims()
	return build(rows, cols, func(i, j int) float64 { return a.At(i, j) + sign*b.At(i, j) })
}

func inverse(a mat.Matrix) *mat.Dense {
	var out mat.Dense
	return must(&out, out.Inverse(a))
}

// formulas are the answers at some cells, from some rows.
type formulas struct {
	w, mean, latent, propagated *mat.Dense
	p, z                        *mat.Dense
	beta, trendCov              *mat.Dense // nil without a trend
}

func (e example) formulas(rows, at []cell) (f formulas) {
	y := build(len(rows), 1, func(i, _ int) float64 { return e.Data.Y[rows[i].index] })
	K, k, N := e.prior(rows, rows), e.prior(rows, at), expand(e.Noise, rows)
	A := inverse(plus(K, 1, N))
	if e.Ridge != nil {
		A = inverse(plus(K, 1, expand(e.Ridge, rows)))
	}
	f.p, f.w = A, times(A, k)
	if len(e.trend) > 0 {
		H := e.basis(rows)
		G := inverse(times(H.T(), A, H))
		r := plus(e.basis(at).T(), -1, times(H.T(), A, k))
		f.beta, f.trendCov = times(G, H.T(), A, y), times(G, H.T(), A, plus(K, 1, N), A, H, G)
		f.p, f.w = plus(A, -1, times(A, H, G, H.T(), A)), plus(f.w, 1, times(A, H, G, r))
	}
	f.z, f.mean, f.propagated = times(f.p, y), times(f.w.T(), y), times(f.w.T(), N, f.w)
	// The covariance of f − wᵀy, from its definition.
	cross := times(f.w.T(), k)
	f.latent = plus(plus(e.prior(at, at), 1, times(f.w.T(), plus(K, 1, N), f.w)), -1, plus(cross, 1, cross.T()))
	return f
}
