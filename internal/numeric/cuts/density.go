package cuts

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/numeric/nearby"
)

// Density is a table of how closely a sample's points lie, place by place and at every scale.
type Density struct {
	Tree Tree
	// Centres has a point of each cell, and Radii for each those of the balls around it that hold ballPoints, 4 times as many, and so on.
	Centres nearby.Points
	Radii   [][]float64
	// Dimension is the power of the radius with which the count grows, at the smallest scale.
	Dimension float64
}

// NewDensity takes points in random order.
func NewDensity(points nearby.Points) Density {
	tree, cells := New(points, points.Len()/cellPoints)
	d := Density{Tree: tree, Centres: nearby.Points{Dims: points.Dims}, Radii: make([][]float64, len(cells)), Dimension: float64(points.Dims)}
	for _, members := range cells {
		d.Centres.X = append(d.Centres.X, points.At(central(points, members))...)
	}
	var s nearby.Searcher
	var found []int32
	for count := points.Len(); count >= ballPoints; count /= 4 {
		thinned := nearby.NewTree(points.Prefix(count))
		for cell, radii := range d.Radii {
			var r2 float64
			found, r2 = s.Nearest(found[:0], thinned, nearby.Query{Point: d.Centres.At(int32(cell)), K: ballPoints, Below: int32(count)})
			d.Radii[cell] = append(radii, math.Sqrt(r2))
		}
	}
	var growth []float64
	for _, radii := range d.Radii {
		if len(radii) > 1 && radii[0] > 0 {
			growth = append(growth, radii[1]/radii[0])
		}
	}
	if slices.Sort(growth); growth != nil && growth[len(growth)/2] > 1 {
		d.Dimension = min(max(2/math.Log2(growth[len(growth)/2]), 1), d.Dimension)
	}
	return d
}

// central returns the member that is nearest to the others in all.
func central(points nearby.Points, members []int32) (best int32) {
	members = members[:min(len(members), 2*cellPoints)]
	least := math.Inf(1)
	for _, i := range members {
		sum := 0.0
		for _, j := range members {
			sum += floats.Distance(points.At(i), points.At(j), 1)
		}
		if sum < least {
			best, least = i, sum
		}
	}
	return best
}

// Radius is about that of the ball around a point which holds so many of the sample's. The count may be far below one.
// Where the sample has too few, the radius is infinite.
func (d *Density) Radius(point []float64, count float64) float64 {
	cell := d.Tree.Find(point)
	radii, scale := d.Radii[cell], math.Log2(count/ballPoints)/2
	if len(radii) == 0 || scale >= float64(len(radii)-1) {
		return math.Inf(1)
	}
	r2 := 0.0
	for axis, x := range d.Centres.At(int32(cell)) {
		r2 += (x - point[axis]) * (x - point[axis])
	}
	stray := max(math.Sqrt(r2)-cellRadii*radii[0], 0)
	if scale < 0 {
		return stray + radii[0]*math.Exp2(2*scale/d.Dimension)
	}
	step, rest := math.Modf(scale)
	inner, outer := radii[int(step)], radii[int(step)+1]
	return stray + inner + max(outer-inner, 0)*(math.Exp2(rest)-1)
}
