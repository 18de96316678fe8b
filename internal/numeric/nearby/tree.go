// Package nearby orders points from coarse to fine and finds their nearest neighbours.
//
// Ties go to the point with the lower number, so results depend on the points and their numbering
// alone. In many dimensions, where no tree prunes, searches grow approximate to stay O(log n).
package nearby

import (
	"math"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
)

// Points holds the coordinates of one point after another.
type Points struct {
	Dims int
	X    []float64
}

// Len is the number of points.
func (p Points) Len() int { return len(p.X) / p.Dims }

// At returns point i.
func (p Points) At(i int32) []float64 { return p.X[int(i)*p.Dims:][:p.Dims] }

// Prefix returns the first n points.
func (p Points) Prefix(n int) Points { return Points{p.Dims, p.X[:n*p.Dims]} }

// Select returns a copy of the given points.
func (p Points) Select(which []int32) Points {
	return Points{p.Dims, arrays.GatherRows(p.X, which, p.Dims)}
}

// Tree is a k-d tree whose leaves are all full but the last. It is immutable.
//
// A node is a range of leaves [lo, hi), which is split at its middle.
type Tree struct {
	dims   int
	ids    []int32   // the points, leaf by leaf
	blocks []float64 // for each leaf, leafSize values of each coordinate; NaN pads the last leaf
	splits []split   // by the first leaf to the right of the split
}

type split struct {
	dim         int
	left, right float64 // the largest coordinate on the left, and the smallest on the right
}

// NewTree takes O(n log n) time. There must be a point.
func NewTree(p Points) *Tree {
	n := p.Len()
	leaves := arith.CeilDiv(n, leafSize)
	t := &Tree{dims: p.Dims, ids: make([]int32, n), splits: make([]split, leaves)}
	items := make([]item, n)
	for i := range items {
		items[i].id = int32(i)
	}
	t.divide(p, items, 0, leaves)
	t.blocks = make([]float64, leaves*leafSize*p.Dims)
	for i, last := 0, t.block(leaves-1); i < len(last); i++ {
		last[i] = math.NaN()
	}
	for i, it := range items {
		t.ids[i] = it.id
		block := t.block(i / leafSize)
		for d, x := range p.At(it.id) {
			block[d*leafSize+i%leafSize] = x
		}
	}
	return t
}

// Len is the number of points.
func (t *Tree) Len() int { return len(t.ids) }

// Walk lists the points so that those near in the list are near in space. Do not change it.
func (t *Tree) Walk() []int32 { return t.ids }

func (t *Tree) block(leaf int) []float64 {
	size := leafSize * t.dims
	return t.blocks[leaf*size:][:size]
}

func (t *Tree) divide(p Points, items []item, lo, hi int) {
	if hi-lo == 1 {
		return
	}
	mid, dim := (lo+hi)/2, widest(p, items)
	for i := range items {
		items[i].key = p.X[int(items[i].id)*p.Dims+dim]
	}
	count := (mid - lo) * leafSize
	selectNth(items, count)
	left := items[0].key
	for _, it := range items[:count] {
		if it.key > left {
			left = it.key
		}
	}
	t.splits[mid] = split{dim, left, items[count].key}
	t.divide(p, items[:count], lo, mid)
	t.divide(p, items[count:], mid, hi)
}

// widest returns the coordinate with the largest variance over a sample of the items.
func widest(p Points, items []item) (dim int) {
	step, largest := len(items)/varianceSample+1, 0.0
	for d, first := range p.At(items[0].id) {
		var count, sum, squares float64
		for i := 0; i < len(items); i += step {
			x := p.X[int(items[i].id)*p.Dims+d] - first
			count, sum, squares = count+1, sum+x, squares+x*x
		}
		if spread := squares - sum*sum/count; spread > largest {
			dim, largest = d, spread
		}
	}
	return dim
}

// scanGo sets r2 to the squared distances from a point to a leaf's, and returns a bit for each that
// is at most bound.
func scanGo(r2, leaf, point []float64, bound float64) (within uint32) {
	sums := (*[leafSize]float64)(r2)
	clear(sums[:])
	for d, x := range point {
		for i, y := range (*[leafSize]float64)(leaf[d*leafSize:]) {
			sums[i] += float64((x - y) * (x - y))
		}
	}
	for i, sum := range sums {
		if sum <= bound {
			within |= 1 << i
		}
	}
	return within
}

// probe is the state of a descent from one point.
type probe struct {
	point   []float64
	offsets []float64 // by coordinate, the squared distance to the present node
	r2      [leafSize]float64
	// After exactLeaves leaves, distances to nodes are exaggerated more and more.
	scanned, exactLeaves int
	slack                float64
}

func (p *probe) start(point []float64, exactLeaves int) {
	if len(p.offsets) != len(point) {
		p.offsets = make([]float64, len(point))
	}
	p.point, p.scanned, p.exactLeaves, p.slack = point, 0, exactLeaves, exactSlack
}

func (p *probe) scan(t *Tree, leaf int, bound float64) uint32 {
	if p.scanned++; p.scanned > p.exactLeaves {
		excess := float64(p.scanned) / float64(p.exactLeaves)
		p.slack = excess * excess
	}
	return scan(p.r2[:], t.block(leaf), p.point, bound)
}

func (p *probe) exhausted() bool { return p.scanned >= 2*p.exactLeaves }

// sides returns the halves of a node, the nearer first, and the squared offset of the farther.
func (p *probe) sides(s *split, lo, hi int) (nearLo, nearHi, farLo, farHi int, offset float64) {
	mid, x := (lo+hi)/2, p.point[s.dim]
	if x-s.left <= s.right-x {
		return lo, mid, mid, hi, (s.right - x) * (s.right - x)
	}
	return mid, hi, lo, mid, (x - s.left) * (x - s.left)
}
