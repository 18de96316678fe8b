// Package lattice spreads points evenly over the unit cube, in any number of dimensions, for integrals.
package lattice

import (
	"math"
	"math/rand/v2"
	"slices"
)

// tried is the number of steps from which each dimension takes the best.
const tried = 48

// Lattice has the points i·z/n modulo 1, for i below n.
type Lattice struct {
	n     int
	steps []int
}

// New returns a lattice of n points, where n is a power of two. It chooses z one entry at a time, for the least worst-case
// error on smooth periodic functions, and weighs a joint effect of several dimensions the less the more there are.
func New(n, dimensions int) Lattice {
	l, rng, weight := Lattice{n: n}, rand.New(rand.NewPCG(uint64(n), 1)), min(0.5, 1/float64(dimensions))
	// The squared error is the mean over the points of Π(1 + weight·2π²·B₂(x)), less 1.
	factors, products := make([]float64, n), slices.Repeat([]float64{1}, n/2+1)
	for i := range factors {
		x := float64(i) / float64(n)
		factors[i] = 1 + weight*2*math.Pi*math.Pi*(x*x-x+1.0/6)
	}
	for range dimensions {
		best, least := 1, math.Inf(1)
		for range tried {
			step, sum := rng.IntN(n)|1, 0.0
			for i, product := range products { // point n − i mirrors point i
				sum += product * factors[i*step&(n-1)]
			}
			if sum < least {
				best, least = step, sum
			}
		}
		for i := range products {
			products[i] *= factors[i*best&(n-1)]
		}
		l.steps = append(l.steps, best)
	}
	return l
}

// Shifted returns a column for each dimension, with all points moved by one random vector. A mean over them is then
// unbiased. None lies on a face of the cube, or halfway between two.
func (l Lattice) Shifted(rng *rand.Rand) [][]float64 {
	const fractions = 1 << 20
	columns := make([][]float64, len(l.steps))
	for d, step := range l.steps {
		first, fraction := rng.IntN(l.n), (float64(rng.IntN(fractions))+0.5)/fractions
		columns[d] = make([]float64, l.n)
		for i := range columns[d] {
			columns[d][i] = (float64((first+i*step)&(l.n-1)) + fraction) / float64(l.n)
		}
	}
	return columns
}

// Folded is Shifted with each coordinate run up and down again, which suits functions that are not periodic.
func (l Lattice) Folded(rng *rand.Rand) [][]float64 {
	columns := l.Shifted(rng)
	for _, column := range columns {
		for i, u := range column {
			column[i] = 1 - math.Abs(2*u-1)
		}
	}
	return columns
}
