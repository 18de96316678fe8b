package importance

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/simd"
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
func herd(room *arrays.Slab, draws []draw, weights []float64, count int) (points []Point) {
	order := heaviestFirst(weights)
	whole, n := moments(room, draws, weights), len(draws[0].x)
	// Lighter draws still count in the target, though they are not picked.
	candidates := min(len(order), pool)
	z, masses := make([][]float64, n), arrays.GatherRowsInto(room.Take(len(order)), weights, order, 1)
	for j := range z {
		z[j] = room.Take(len(order))
		spread := max(math.Sqrt(float64(n)*whole.Cov.At(j, j)), 1e-300)
		for b, i := range order {
			z[j][b] = (draws[i].x[j] - whole.Centre[j]) / spread
		}
	}
	gram := matrix{room.Take(candidates * len(order)), len(order)}
	setKernelRows(gram, z, room.Take(len(order)))
	target, picked := room.Take(candidates), room.Take(candidates)
	for a := range candidates {
		row := gram.row(a)
		target[a], picked[a] = floats.Dot(masses, row), row[a]/2
	}
	points = make([]Point, 0, count)
	gain := room.Take(candidates)
	for t := 0; t < 2*count && len(points) < count; t++ {
		best := floats.MaxIdx(floats.AddScaledTo(gain, target, -1/float64(t+1), picked))
		floats.Add(picked, gram.row(best)[:candidates])
		k := slices.IndexFunc(points, func(p Point) bool { return p.Index == best })
		if k < 0 {
			k, points = len(points), append(points, Point{Index: best})
		}
		points[k].Weight++
	}
	refine(room, points, gram, target)
	for k := range points {
		points[k].Index = order[points[k].Index]
	}
	return points
}

// heaviestFirst lists the draws that have a weight. Equal ones keep their order.
func heaviestFirst(weights []float64) []int {
	order := make([]int, 0, len(weights))
	for i, w := range weights {
		if !(w > 0) {
			continue
		}
		k := len(order)
		for order = append(order, i); k > 0 && weights[order[k-1]] < w; k-- {
			order[k] = order[k-1]
		}
		order[k] = i
	}
	return order
}

// matrix is row-major.
type matrix struct {
	values []float64
	cols   int
}

func (m matrix) row(i int) []float64 { return m.values[i*m.cols:][:m.cols] }

// setKernelRows turns zeros into the kernel between each of the first points and all. z has a column for each coordinate,
// and products is scratch.
func setKernelRows(gram matrix, z [][]float64, products []float64) {
	for a := range len(gram.values) / gram.cols {
		row := gram.row(a)
		for b := range a {
			row[b] = gram.values[b*gram.cols+a]
		}
		row, products := row[a:], products[a:]
		clear(products)
		for _, column := range z {
			own := column[a]
			for b, v := range column[a:] {
				row[b] -= (own - v) * (own - v)
				products[b] += own * v
			}
		}
		simd.Exp(row, row)
		for b, product := range products {
			square := (1 + product/2) * (1 + product/2)
			row[b] = square*square + 4*row[b]
		}
	}
}

// refine moves the weights towards the solution of gram·w = target by multiplicative steps, which keep them
// positive since the kernel is, and makes them sum to one.
func refine(room *arrays.Slab, points []Point, gram matrix, target []float64) {
	n := len(points)
	among, starts, weights, embedded := room.Take(n*padded(n)), make([]int, n), room.Take(n), room.Take(padded(n))
	for k, p := range points {
		starts[k], weights[k] = k*padded(n), p.Weight
		for j, other := range points {
			among[starts[k]+j] = -gram.row(p.Index)[other.Index]
		}
	}
	for range refinements {
		clear(embedded)
		simd.SubRows(embedded, weights, among, starts)
		for k, p := range points {
			weights[k] *= target[p.Index] / embedded[k]
		}
	}
	total := floats.Sum(weights)
	for k, w := range weights {
		points[k].Weight = w / total
	}
}

// padded rounds a length up to whole vectors.
func padded(n int) int { return arith.CeilDiv(n, simd.Strip) * simd.Strip }
