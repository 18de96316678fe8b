package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

// The truth is a Matérn 3/2 process about a constant, on the unit interval or square.
const (
	level    = 5.0
	variance = 2.0
	length   = 0.2
	noiseSD  = 0.3
	queries  = 40
)

// design draws data sets at fixed random sites, of which the last are the queries.
// It owes nothing to gpfit's kernels or solvers.
type design struct {
	sites table.Table
	root  mat.TriDense // L·Lᵀ = K
}

func newDesign(rng *rand.Rand, rows, inputs int) *design {
	n, d := rows+queries, new(design)
	x := mat.NewDense(n, inputs, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return rng.Float64() }, x)
	for j := range inputs {
		d.sites = append(d.sites, table.Numbers(fmt.Sprint("x", j), mat.Col(nil, j, x)))
	}
	k := mat.NewSymDense(n, nil)
	for i := range n {
		// The addition keeps K regular where two sites nearly coincide, and is far too small to show.
		k.SetSym(i, i, variance*(1+1e-10))
		for j := range i {
			z := math.Sqrt(3) * floats.Distance(x.RawRowView(i), x.RawRowView(j), 2) / length
			k.SetSym(i, j, variance*(1+z)*math.Exp(-z))
		}
	}
	var factor mat.Cholesky
	if !factor.Factorize(k) {
		panic("the true covariance is singular")
	}
	factor.LTo(&d.root)
	return d
}

// dataSet has measurements to fit, and the true f and a new measurement y at each query.
type dataSet struct {
	observed gp.Observations
	at       table.Table
	f, y     []float64
}

func (d *design) draw(rng *rand.Rand) dataSet {
	root := d.root.RawTriangular()
	n, rows := root.N, root.N-queries
	sources, f, y := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		sources[i] = rng.NormFloat64()
		f[i] = level + floats.Dot(root.Data[i*root.Stride:][:i+1], sources[:i+1])
		y[i] = f[i] + noiseSD*rng.NormFloat64()
	}
	observed := gp.Observations{
		Table:   append(d.sites.Slice(0, rows), table.Numbers("y", y[:rows])),
		Columns: gp.Columns{X: d.sites.Names(), Y: []string{"y"}},
	}
	return dataSet{observed, d.sites.Slice(rows, n), f[rows:], y[rows:]}
}
