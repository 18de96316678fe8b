// Package cuts divides space into cells that hold about equal shares of a sample of points, and says how far around
// a place a ball must reach to hold so many of them.
package cuts

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
)

// A Cut parts a region at a coordinate. Each side is the index of a later Cut, or the complement ^cell of a cell's number.
type Cut struct {
	Axis         int
	At           float64
	Below, Above int
}

// A Tree divides all of space, by its first Cut and those that it leads to. An empty one has one cell.
type Tree []Cut

// New returns up to so many cells, and the points in each. Points at one place stay together, and no cell is empty.
func New(points nearby.Points, cells int) (Tree, [][]int32) {
	b := builder{points: points}
	b.divide(arrays.Sequence[int32](points.Len()), cells)
	return b.tree, b.members
}

type builder struct {
	points  nearby.Points
	tree    Tree
	members [][]int32
}

func (b *builder) divide(members []int32, cells int) (side int) {
	if cells = min(cells, len(members)); cells > 1 {
		for _, axis := range b.byWidth(members) {
			at, count := b.part(members, axis, len(members)*(cells/2)/cells)
			if count == 0 {
				continue
			}
			side, b.tree = len(b.tree), append(b.tree, Cut{})
			lower := min(max((cells*count+len(members)/2)/len(members), 1), cells-1)
			cut := Cut{axis, at, b.divide(members[:count], lower), b.divide(members[count:], cells-lower)}
			b.tree[side] = cut
			return side
		}
	}
	b.members = append(b.members, members)
	return ^(len(b.members) - 1)
}

// byWidth lists the axes from the widest down. A width leaves out the outer tenths, so that strays make no slivers.
func (b *builder) byWidth(members []int32) []int {
	widths, x := make([]float64, b.points.Dims), make([]float64, min(len(members), widthSample))
	for axis := range widths {
		for i := range x {
			x[i] = b.points.At(members[i*len(members)/len(x)])[axis]
		}
		slices.Sort(x)
		widths[axis] = x[len(x)-1-len(x)/10] - x[len(x)/10]
	}
	axes := arrays.Sequence[int](len(widths))
	slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(widths[b], widths[a]) })
	return axes
}

// part sorts the members along an axis, and cuts between two values so as to leave nearest to wanted of them below.
// The count is zero if all have one value.
func (b *builder) part(members []int32, axis, wanted int) (at float64, count int) {
	x := func(i int) float64 { return b.points.At(members[i])[axis] }
	slices.SortFunc(members, func(i, j int32) int {
		return cmp.Or(cmp.Compare(b.points.At(i)[axis], b.points.At(j)[axis]), cmp.Compare(i, j))
	})
	for away := range len(members) {
		for _, count := range [...]int{wanted - away, wanted + away} {
			if count > 0 && count < len(members) && x(count-1) < x(count) {
				return max(x(count-1)/2+x(count)/2, math.Nextafter(x(count-1), x(count))), count
			}
		}
	}
	return 0, 0
}

// Cells counts them.
func (t Tree) Cells() int { return len(t) + 1 }

// Valid reports whether a tree from a file can be searched, for points of so many coordinates.
func (t Tree) Valid(dims int) bool {
	for i, c := range t {
		leads := func(side int) bool { return side > i && side < len(t) || side < 0 && ^side < t.Cells() }
		if c.Axis < 0 || c.Axis >= dims || !leads(c.Below) || !leads(c.Above) {
			return false
		}
	}
	return true
}

func (t Tree) root() int { return min(len(t)-1, 0) }

// sides returns that of a point, and then the other.
func (c *Cut) sides(point []float64) (own, other int) {
	if point[c.Axis] < c.At {
		return c.Below, c.Above
	}
	return c.Above, c.Below
}

// Find returns the cell that holds a point.
func (t Tree) Find(point []float64) int {
	side := t.root()
	for side >= 0 {
		side, _ = t[side].sides(point)
	}
	return ^side
}

// Touched appends the cells that come within a radius of a point, starting with its own. gaps has a zero
// for each coordinate, and is left so.
func (t Tree) Touched(cells []int, point []float64, radius float64, gaps []float64) []int {
	return t.touched(cells, t.root(), point, radius*radius, gaps)
}

// touched takes what is left of the squared radius, and the squared gap to the side's region along each axis.
func (t Tree) touched(cells []int, side int, point []float64, left float64, gaps []float64) []int {
	if side < 0 {
		return append(cells, ^side)
	}
	c := &t[side]
	own, other := c.sides(point)
	cells = t.touched(cells, own, point, left, gaps)
	before, gap := gaps[c.Axis], (point[c.Axis]-c.At)*(point[c.Axis]-c.At)
	if left += before - gap; left > 0 {
		gaps[c.Axis] = gap
		cells = t.touched(cells, other, point, left, gaps)
		gaps[c.Axis] = before
	}
	return cells
}
