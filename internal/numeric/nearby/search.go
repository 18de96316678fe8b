package nearby

import (
	"math"
	"math/bits"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
)

// Searcher finds neighbours for one goroutine. Its zero value is ready.
type Searcher struct {
	probe
	tree  *Tree
	k     int
	below int32
	bound float64
	found []item
}

// Query asks for the K points nearest to Point among those whose turn is below Below.
type Query struct {
	Point []float64
	// Half, unless it is nil, has distances measured from the Box with that centre.
	Half  []float64
	K     int
	Below int32
	// Guess, if positive, is likely to be a little above the K-th squared distance. It saves time.
	Guess float64
	// Sorted asks for the nearest first.
	Sorted bool
}

// Nearest appends the answer to dst, and returns the largest squared distance.
// K must be positive, and at most the number of points allowed.
func (s *Searcher) Nearest(dst []int32, t *Tree, q Query) ([]int32, float64) {
	s.tree, s.k, s.below, s.found = t, q.K, q.Below, s.found[:0]
	for _, bound := range [...]float64{q.Guess, 2 * q.Guess, math.Inf(1)} {
		if bound > 0 && len(s.found) < q.K {
			s.start(q.Point, q.Half, searchLeaves/t.dims+q.K)
			s.bound, s.found = bound, s.found[:0]
			s.visit(0, len(t.splits), 0)
			s.eachLater(s.collect)
		}
	}
	if s.shrink(); q.Sorted {
		slices.SortFunc(s.found, compareItems)
	}
	dst = slices.Grow(dst, len(s.found))
	for _, it := range s.found {
		dst = append(dst, it.id)
	}
	return dst, s.bound
}

// eachLater visits the leaves that With added.
func (s *Searcher) eachLater(visit func(leaf int)) {
	if t := s.tree; t.later != nil {
		s.tree = t.later
		for leaf := range t.later.splits {
			visit(leaf)
		}
		s.tree = t
	}
}

// shrink keeps the k best so far, and tightens the bound to the worst of them.
func (s *Searcher) shrink() {
	selectNth(s.found, s.k-1)
	s.found = s.found[:s.k]
	s.bound = s.found[s.k-1].key
}

// visit searches a node whose squared distance is at least r2.
func (s *Searcher) visit(lo, hi int, r2 float64) {
	if hi-lo == 1 {
		s.collect(lo)
		return
	}
	split := &s.tree.splits[(lo+hi)/2]
	nearLo, nearHi, farLo, farHi, offset := s.sides(split, lo, hi)
	s.visit(nearLo, nearHi, r2)
	before := s.offsets[split.dim]
	r2 += offset - before
	if r2*s.slack > s.bound || s.exhausted() && len(s.found) >= s.k {
		return
	}
	s.offsets[split.dim] = offset
	s.visit(farLo, farHi, r2)
	s.offsets[split.dim] = before
}

func (s *Searcher) collect(leaf int) {
	within := s.scan(s.tree, leaf, s.bound)
	if within == 0 {
		return
	}
	ids, turns, n := s.tree.ids[leaf*leafSize:], s.tree.turns[leaf*leafSize:], len(s.found)
	found := slices.Grow(s.found, leafSize)[:n+leafSize]
	for ; within != 0; within &= within - 1 {
		i := bits.TrailingZeros32(within) % leafSize
		found[n] = item{s.r2[i], ids[i]}
		n += arith.Bit(turns[i] < s.below)
	}
	s.found = found[:n]
	if s.bound == 0 && n >= s.k {
		s.scanned = 2 * s.exactLeaves // none can be nearer, and there may be very many repeats
	}
	if n >= 2*s.k || n >= s.k && math.IsInf(s.bound, 1) {
		s.shrink()
	}
}

// Crowded reports whether more than k points lie within a squared distance r2 of a point.
func (s *Searcher) Crowded(t *Tree, point []float64, r2 float64, k int) bool {
	return s.CrowdedBox(t, Box{Centre: point}, r2, k)
}

// CrowdedBox is Crowded for distances from a box.
func (s *Searcher) CrowdedBox(t *Tree, b Box, r2 float64, k int) bool {
	return s.Count(t, b, r2, k) > k
}

// Count returns the number of points within a squared distance r2 of a box, but may stop at any number above k.
func (s *Searcher) Count(t *Tree, b Box, r2 float64, k int) int {
	s.tree, s.k, s.bound = t, k, r2
	s.start(b.Centre, b.Half, math.MaxInt)
	if s.count(0, len(t.splits), 0); s.k >= 0 {
		s.eachLater(func(leaf int) { s.count(leaf, leaf+1, 0) })
	}
	return k - s.k
}

// count takes from k the number of a node's points within the bound, until none is left.
func (s *Searcher) count(lo, hi int, r2 float64) {
	if hi-lo == 1 {
		s.k -= bits.OnesCount32(s.scan(s.tree, lo, s.bound))
		return
	}
	split := &s.tree.splits[(lo+hi)/2]
	nearLo, nearHi, farLo, farHi, offset := s.sides(split, lo, hi)
	s.count(nearLo, nearHi, r2)
	before := s.offsets[split.dim]
	if r2 += offset - before; s.k >= 0 && r2*s.slack <= s.bound {
		s.offsets[split.dim] = offset
		s.count(farLo, farHi, r2)
		s.offsets[split.dim] = before
	}
}
