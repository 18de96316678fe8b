package kernel

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

const (
	checkedSites = 24   // at each of two spacings
	checkedStep  = 1e-5 // in a parameter's logarithm
	// A slope is wrong if it is off by checkedShare of the sum of its terms' sizes, and by more than checkedRounding
	// of the sum of the kernel's own, which is far above what the differences lose.
	checkedShare, checkedRounding = 1e-3, 1e-7
)

// HasRegistered reports whether a factor is a user's own kernel.
func (m *Model) HasRegistered() bool {
	return slices.ContainsFunc(m.summands, func(c Summand) bool {
		return slices.ContainsFunc(c.factors, func(f factor) bool { _, own := f.(*custom); return own })
	})
}

// A WrongSlope is a learned parameter of a registered kernel, along which its Gradient is not the slope of its Block.
type WrongSlope struct {
	Kernel, Parameter string
	// Given and Found are the two slopes of one weighted sum of covariances, by the parameter's logarithm.
	Given, Found float64
}

// WrongSlopes holds each registered kernel's Gradient against central differences, on sites from all over the data and on
// adjacent ones.
func (m *Model) WrongSlopes(sites *Sites) (wrong []WrongSlope) {
	for _, c := range m.summands {
		for i, f := range c.factors {
			if own, ok := f.(*custom); ok && c.leaves[i].shapeLearned() {
				wrong = append(wrong, own.wrongSlopes(c.leaves[i].kind.name, sites)...)
			}
		}
	}
	return wrong
}

func (f *custom) wrongSlopes(name string, sites *Sites) (wrong []WrongSlope) {
	n := len(sites.X[0])
	var points [][]float64
	for c, d := range f.coords {
		var x []float64
		for i := range min(checkedSites, n) {
			x = append(x, sites.X[d][i]+f.origins[c], sites.X[d][i*n/min(checkedSites, n)]+f.origins[c])
		}
		points = append(points, x)
	}
	rng, copied := rand.New(rand.NewPCG(1, 1)), func(of [][]float64) [][]float64 { return arrays.Map(of, slices.Clone) }
	w := make([]float64, len(points[0])*len(points[0]))
	for i := range w {
		w[i] = 1 + rng.Float64()
	}
	block := func(p, c int, step float64) []float64 {
		k, values := make([]float64, len(w)), copied(f.values)
		values[p][c] *= math.Exp(step)
		f.Block(k, copied(points), copied(points), values)
		floats.Mul(k, w)
		return k
	}
	grad := arrays.Map(f.values, func(v []float64) []float64 { return make([]float64, len(v)) })
	f.Gradient(grad, slices.Clone(w), copied(points), copied(points), copied(f.values))
	for p, scalars := range f.scalars {
		for c, s := range scalars {
			if !s.learned() {
				continue
			}
			up, down := block(p, c, checkedStep), block(p, c, -checkedStep)
			size := floats.Norm(up, 1)
			floats.Sub(up, down)
			floats.Scale(0.5/checkedStep, up)
			given, found := grad[p][c]*f.values[p][c], floats.Sum(up)
			if !(math.Abs(given-found) <= checkedShare*floats.Norm(up, 1)+checkedRounding*size) {
				wrong = append(wrong, WrongSlope{name, f.Parameters[p].Name, given, found})
				break
			}
		}
	}
	return wrong
}
