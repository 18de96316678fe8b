package noise

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Curve is the smooth part of log σ²: quadratic B-splines, as a surface over two inputs and
// otherwise as a sum over the inputs. Beyond the training data it keeps its value at the edge.
type Curve struct {
	// Knots has the increasing knots of each input, with both ends three times over.
	Knots [][]float64
	// Coefficients are by output.
	Coefficients [][]float64
}

// term is a basis function that is not zero at some row.
type term struct {
	index int
	value float64
}

func newCurve(columns [][]float64, q int) *Curve {
	intervals := min(max(len(columns[0])/rowsPerInterval, leastIntervals), mostIntervals)
	if len(columns) > 1 {
		intervals = min(intervals, surfaceIntervals)
	}
	c := &Curve{Coefficients: make([][]float64, q)}
	for _, column := range columns {
		c.Knots = append(c.Knots, knots(column, intervals))
	}
	for o := range c.Coefficients {
		c.Coefficients[o] = make([]float64, c.size())
	}
	return c
}

// knots lie between the quantiles and an even grid: they follow the data, and never coincide.
func knots(column []float64, intervals int) []float64 {
	sorted := slices.Clone(column)
	slices.Sort(sorted)
	lo, hi := sorted[0], sorted[len(sorted)-1]
	if hi-lo <= 1e-12*math.Abs(lo) {
		hi = lo + max(1, math.Abs(lo))
	}
	out := []float64{lo, lo, lo}
	for k := 1; k < intervals; k++ {
		quantile := sorted[k*(len(sorted)-1)/intervals]
		out = append(out, lo+quantileShare*(quantile-lo)+(1-quantileShare)*(hi-lo)*float64(k)/float64(intervals))
	}
	return append(out, hi, hi, hi)
}

// width is the number of splines along each input.
func (c *Curve) width() int { return len(c.Knots[0]) - 3 }

func (c *Curve) surface() bool { return len(c.Knots) == 2 }

func (c *Curve) size() int {
	if c.surface() {
		return c.width() * c.width()
	}
	return c.width() * len(c.Knots)
}

// splines returns the three B-splines that are not zero at x, and the index of the first.
func splines(t []float64, x float64) (first int, b [3]float64) {
	x = min(max(x, t[0]), t[len(t)-1])
	first, _ = slices.BinarySearch(t[3:len(t)-3], x)
	k := first + 2 // t[k] ≤ x ≤ t[k+1]
	left, right, gap := x-t[k], t[k+1]-x, t[k+1]-t[k]
	b[0] = right / gap * right / (t[k+1] - t[k-1])
	b[2] = left / gap * left / (t[k+2] - t[k])
	b[1] = 1 - b[0] - b[2]
	return first, b
}

// basis appends the terms at row i.
func (c *Curve) basis(terms []term, columns [][]float64, i int) []term {
	if c.surface() {
		row, u := splines(c.Knots[0], columns[0][i])
		column, v := splines(c.Knots[1], columns[1][i])
		for a := range u {
			for b := range v {
				terms = append(terms, term{(row+a)*c.width() + column + b, u[a] * v[b]})
			}
		}
		return terms
	}
	for d, t := range c.Knots {
		first, b := splines(t, columns[d][i])
		for a, value := range b {
			terms = append(terms, term{d*c.width() + first + a, value})
		}
	}
	return terms
}

func (c *Curve) at(o int, terms []term) float64 {
	sum := 0.0
	for _, t := range terms {
		sum += t.value * c.Coefficients[o][t.index]
	}
	return min(max(sum, -maxLogFactor), maxLogFactor)
}

// roughness returns P, for which βᵀPβ sums the squared differences of neighbouring coefficients,
// and the squared sum of those of each additive part, whose level belongs to White.
func (c *Curve) roughness() *mat.SymDense {
	size, width := c.size(), c.width()
	part := width
	if c.surface() {
		part = size
	}
	p := mat.NewSymDense(size, nil)
	link := func(a, b int) {
		p.SetSym(a, a, p.At(a, a)+1)
		p.SetSym(b, b, p.At(b, b)+1)
		p.SetSym(a, b, p.At(a, b)-1)
	}
	for a := range size {
		for b := a / part * part; b <= a; b++ {
			p.SetSym(a, b, p.At(a, b)+1)
		}
		if a%width > 0 {
			link(a, a-1)
		}
		if c.surface() && a >= width {
			link(a, a-width)
		}
	}
	return p
}
