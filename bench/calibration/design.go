package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

// The known truth is a Matérn 3/2 process about a constant, on the unit interval or square.
const (
	level    = 5.0
	variance = 2.0
	length   = 0.2
	noiseSD  = 0.3
	queries  = 40
)

// truth is a process of that level and variance, and the sd of its measurements.
type truth struct {
	// correlation takes the distance in lengths.
	correlation func(r float64) float64
	lengths     []float64
	noiseSD     float64
}

func matern32(r float64) float64 { z := math.Sqrt(3) * r; return (1 + z) * math.Exp(-z) }
func matern52(r float64) float64 { z := math.Sqrt(5) * r; return (1 + z + z*z/3) * math.Exp(-z) }

func knownTruth(inputs int) truth {
	return truth{matern32, slices.Repeat([]float64{length}, inputs), noiseSD}
}

// randomTruth is of the default model. Each length is 0.1 to 0.6 of the cube's diagonal, and the noise is
// 0.05 to 0.5 of f's sd, evenly in their logs.
func randomTruth(rng *rand.Rand, inputs int) truth {
	between := func(low, high float64) float64 { return low * math.Pow(high/low, rng.Float64()) }
	t := truth{correlation: matern52, noiseSD: math.Sqrt(variance) * between(0.05, 0.5)}
	for range inputs {
		t.lengths = append(t.lengths, math.Sqrt(float64(inputs))*between(0.1, 0.6))
	}
	return t
}

// design draws data sets at fixed random sites, of which the last are the queries.
// It owes nothing to gpfit's kernels or solvers.
type design struct {
	noiseSD float64
	sites   table.Table
	root    mat.TriDense // L·Lᵀ = K
}

func newDesign(rng *rand.Rand, rows int, t truth) *design {
	n, inputs, d := rows+queries, len(t.lengths), &design{noiseSD: t.noiseSD}
	x := mat.NewDense(n, inputs, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return rng.Float64() }, x)
	for j := range inputs {
		d.sites = append(d.sites, table.Numbers(fmt.Sprint("x", j), mat.Col(nil, j, x)))
	}
	x.Apply(func(_, j int, v float64) float64 { return v / t.lengths[j] }, x)
	k := mat.NewSymDense(n, nil)
	for i := range n {
		// The addition keeps K regular where two sites nearly coincide, and is far too small to show.
		k.SetSym(i, i, variance*(1+1e-10))
		for j := range i {
			k.SetSym(i, j, variance*t.correlation(floats.Distance(x.RawRowView(i), x.RawRowView(j), 2)))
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
		y[i] = f[i] + d.noiseSD*rng.NormFloat64()
	}
	observed := gp.Observations{
		Table:   append(d.sites.Slice(0, rows), table.Numbers("y", y[:rows])),
		Columns: gp.Columns{X: d.sites.Names(), Y: []string{"y"}},
	}
	return dataSet{observed, d.sites.Slice(rows, n), f[rows:], y[rows:]}
}
