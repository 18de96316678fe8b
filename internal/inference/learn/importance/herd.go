package importance

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"gonum.org/v1/gonum/floats"
)

const (
	// pool is the number of heaviest draws that may be picked, each at the cost of a comparison with all.
	pool = 128
	// refinements of the weights remove most of the error that equal ones leave.
	refinements = 40
)

// herd picks draws one at a time, each to bring the picks' mean embedding nearest to that of the weighted
// draws. The kernel has a quartic part, which matches moments and so the tails, and a Gaussian part, which
// matches the shape. The picks' weights then bring it nearer still.
func herd(draws []draw, weights []float64, count int) (points []Point) {
	order := arrays.Where(len(draws), func(i int) bool { return weights[i] > 0 })
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	whole, n := moments(draws, weights), len(draws[0].x)
	// Lighter draws still count in the target, though they are not picked.
	candidates := min(len(order), pool)
	z := arrays.Map(order, func(i int) []float64 {
		z := floats.SubTo(make([]float64, n), draws[i].x, whole.Centre)
		for j := range z {
			z[j] /= max(math.Sqrt(float64(n)*whole.Cov.At(j, j)), 1e-300)
		}
		return z
	})
	kernel := func(a, b int) float64 {
		product, distance := 1+floats.Dot(z[a], z[b])/2, 0.0
		for j, v := range z[a] {
			distance += (v - z[b][j]) * (v - z[b][j])
		}
		return product*product*product*product + 4*math.Exp(-distance)
	}
	gram, target, picked := make([][]float64, candidates), make([]float64, candidates), make([]float64, candidates)
	for a := range gram {
		gram[a] = make([]float64, len(order))
		for b, i := range order {
			if b < a {
				gram[a][b] = gram[b][a]
			} else {
				gram[a][b] = kernel(a, b)
			}
			target[a] += weights[i] * gram[a][b]
		}
		picked[a] = gram[a][a] / 2
	}
	gain := make([]float64, candidates)
	for t := 0; t < 2*count && len(points) < count; t++ {
		best := floats.MaxIdx(floats.AddScaledTo(gain, target, -1/float64(t+1), picked))
		floats.Add(picked, gram[best][:candidates])
		k := slices.IndexFunc(points, func(p Point) bool { return p.Index == best })
		if k < 0 {
			k, points = len(points), append(points, Point{Index: best})
		}
		points[k].Weight++
	}
	refine(points, gram, target)
	for k := range points {
		points[k].Index = order[points[k].Index]
	}
	return points
}

// refine moves the weights towards the solution of gram·w = target by multiplicative steps, which keep them
// positive since the kernel is, and makes them sum to one.
func refine(points []Point, gram [][]float64, target []float64) {
	embedded := make([]float64, len(points))
	var total float64
	for range refinements {
		clear(embedded)
		for k, p := range points {
			for _, other := range points {
				embedded[k] += gram[p.Index][other.Index] * other.Weight
			}
		}
		total = 0
		for k, p := range points {
			points[k].Weight *= target[p.Index] / embedded[k]
			total += points[k].Weight
		}
	}
	for k := range points {
		points[k].Weight /= total
	}
}
