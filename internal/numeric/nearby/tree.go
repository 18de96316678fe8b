// Package nearby orders points from coarse to fine and finds their nearest neighbours.
//
// Ties go to the point with the lower number, so results depend on the points and their numbering
// alone. In many dimensions, where no tree prunes, searches grow approximate to stay O(log n).
package nearby

import (
	"context"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/parallel"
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
	return p.SelectInto(make([]float64, len(which)*p.Dims), which)
}

// SelectInto is Select in the given memory, on all processors.
func (p Points) SelectInto(x []float64, which []int32) Points {
	_ = parallel.Chunks(context.Background(), len(which), taskPoints, func(_, lo, hi int) error {
		for i, id := range which[lo:hi] {
			for d, v := range p.At(id) {
				x[(lo+i)*p.Dims+d] = v
			}
		}
		return nil
	})
	return Points{p.Dims, x}
}

// Box returns the least box around some of the points, in the memory of an earlier one.
func (p Points) Box(reuse Box, which []int32) Box {
	b := Box{arrays.Resized(reuse.Centre, p.Dims), arrays.Resized(reuse.Half, p.Dims)}
	for d := range p.Dims {
		lo, hi := math.Inf(1), math.Inf(-1)
		for _, i := range which {
			x := p.X[int(i)*p.Dims+d]
			if x < lo {
				lo = x
			}
			if x > hi {
				hi = x
			}
		}
		b.Centre[d], b.Half[d] = (lo+hi)/2, (hi-lo)/2
	}
	return b
}

// A Box reaches Half on each side of its Centre, along each coordinate.
type Box struct{ Centre, Half []float64 }

// Tree is a k-d tree whose leaves are all full but the last. It is immutable.
//
// A node is a range of leaves [lo, hi), which is split at its middle.
type Tree struct {
	dims   int
	ids    []int32   // the points, leaf by leaf
	turns  []int32   // theirs, which are their numbers unless InTurns gave others
	blocks []float64 // for each leaf, leafSize values of each coordinate; NaN pads the last leaf
	splits []split   // by the first leaf to the right of the split
	later  *Tree     // the points that With added, in leaves that have no splits, or nil
}

type split struct {
	dim         int
	left, right float64 // the largest coordinate on the left, and the smallest on the right
}

// NewTree takes O(n log n) time, on all processors. There must be a point.
func NewTree(p Points) *Tree {
	t, items := emptyTree(p.Len(), p.Dims), memory.Zeros[item](p.Len())
	for i := range items {
		items[i].id = int32(i)
	}
	t.divide(p, items, 0, len(t.splits))
	return t
}

func emptyTree(n, dims int) *Tree {
	leaves := arith.CeilDiv(n, leafSize)
	t := &Tree{dims: dims, ids: memory.Zeros[int32](n), splits: make([]split, leaves), blocks: memory.Floats(leaves * leafSize * dims)}
	t.turns = t.ids
	for i, last := 0, t.block(leaves-1); i < len(last); i++ {
		last[i] = math.NaN()
	}
	return t
}

// With returns a tree for searches among all of p, whose first points are those that t was built of. Every search
// scans the rest, so they should be few.
func (t *Tree) With(p Points) *Tree {
	first, grown := len(t.ids), *t
	if p.Len() == first {
		return t
	}
	grown.later = emptyTree(p.Len()-first, t.dims)
	for i := range grown.later.ids {
		grown.later.put(i/leafSize, i%leafSize, p, int32(first+i))
	}
	return &grown
}

// InTurns returns the tree with a turn for each point, by its number. It keeps them leaf by leaf, as a search reads them.
func (t *Tree) InTurns(turns []int32) *Tree {
	turned := *t
	if turned.turns = arrays.Gather(turns, t.ids); t.later != nil {
		turned.later = t.later.InTurns(turns)
	}
	return &turned
}

func (t *Tree) put(leaf, i int, p Points, id int32) {
	block := t.block(leaf)
	t.ids[leaf*leafSize+i] = id
	for d, x := range p.At(id) {
		block[d*leafSize+i] = x
	}
}

// Len is the number of points.
func (t *Tree) Len() int {
	if t.later != nil {
		return len(t.ids) + len(t.later.ids)
	}
	return len(t.ids)
}

// Walk lists the points so that those near in the list are near in space. Do not change it.
func (t *Tree) Walk() []int32 { return t.ids }

// Leaves cuts the Walk into compact clusters.
func (t *Tree) Leaves() iter.Seq[[]int32] { return slices.Chunk(t.ids, leafSize) }

func (t *Tree) block(leaf int) []float64 {
	size := leafSize * t.dims
	return t.blocks[leaf*size:][:size]
}

func (t *Tree) divide(p Points, items []item, lo, hi int) {
	if hi-lo == 1 {
		for i, it := range items {
			t.put(lo, i, p, it.id)
		}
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
	if hi-lo < sharedLeaves {
		t.divide(p, items[:count], lo, mid)
		t.divide(p, items[count:], mid, hi)
		return
	}
	var other sync.WaitGroup
	other.Go(func() { t.divide(p, items[:count], lo, mid) })
	t.divide(p, items[count:], mid, hi)
	other.Wait()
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
func scanGo(r2, leaf, point []float64, bound float64) uint32 {
	sums := (*[leafSize]float64)(r2)
	clear(sums[:])
	for d, x := range point {
		for i, y := range (*[leafSize]float64)(leaf[d*leafSize:]) {
			sums[i] += float64((x - y) * (x - y))
		}
	}
	return atMost(sums, bound)
}

// scanBoxGo is scanGo for the box that reaches half on each side of the point.
func scanBoxGo(r2, leaf, point, half []float64, bound float64) uint32 {
	sums := (*[leafSize]float64)(r2)
	clear(sums[:])
	for d, x := range point {
		for i, y := range (*[leafSize]float64)(leaf[d*leafSize:]) {
			beyond := max(math.Abs(x-y)-half[d], 0)
			sums[i] += float64(beyond * beyond)
		}
	}
	return atMost(sums, bound)
}

func atMost(sums *[leafSize]float64, bound float64) (within uint32) {
	for i, sum := range sums {
		if sum <= bound {
			within |= 1 << i
		}
	}
	return within
}

// probe is the state of a descent from one point or box.
type probe struct {
	point   []float64
	half    []float64 // nil for a point
	offsets []float64 // by coordinate, the squared distance to the present node
	r2      [leafSize]float64
	// After exactLeaves leaves, distances to nodes are exaggerated more and more.
	scanned, exactLeaves int
	slack                float64
}

func (p *probe) start(point, half []float64, exactLeaves int) {
	if len(p.offsets) != len(point) {
		p.offsets = make([]float64, len(point))
	}
	p.point, p.half, p.scanned, p.exactLeaves, p.slack = point, half, 0, exactLeaves, exactSlack
}

func (p *probe) countLeaf() {
	if p.scanned++; p.scanned > p.exactLeaves {
		excess := float64(p.scanned) / float64(p.exactLeaves)
		p.slack = excess * excess
	}
}

func (p *probe) scan(t *Tree, leaf int, bound float64) uint32 {
	p.countLeaf()
	if p.half != nil {
		return scanBox(p.r2[:], t.block(leaf), p.point, p.half, bound)
	}
	return scan(p.r2[:], t.block(leaf), p.point, bound)
}

func (p *probe) exhausted() bool { return p.scanned >= 2*p.exactLeaves }

// sides returns the halves of a node, the nearer first, and the squared offset of the farther.
func (p *probe) sides(s *split, lo, hi int) (nearLo, nearHi, farLo, farHi int, offset float64) {
	mid, x := (lo+hi)/2, p.point[s.dim]
	nearLo, nearHi, farLo, farHi, offset = mid, hi, lo, mid, x-s.left
	if offset <= s.right-x {
		nearLo, nearHi, farLo, farHi, offset = lo, mid, mid, hi, s.right-x
	}
	if p.half != nil {
		offset = max(offset-p.half[s.dim], 0)
	}
	return nearLo, nearHi, farLo, farHi, offset * offset
}
