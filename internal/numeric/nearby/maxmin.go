package nearby

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// MaxMin orders the points of a tree so that each is about as far as any from those before it,
// starting near the middle. Repeats of a point come last.
//
// It takes the points level by level: a sweep picks those whose squared distance from all picked
// so far is within levelRatio of the largest. Sweeping walks memory in order, which a strict
// farthest-first choice would not. Each level is then shuffled, so that every prefix is even.
// No level is begun once enough points are picked, and the others then follow at random.
func MaxMin(ctx context.Context, t *Tree, enough int, seed uint64) ([]int32, error) {
	leaves := len(t.splits)
	m := maxMin{
		tree: t, order: make([]int32, 0, t.Len()), centre: make([]float64, t.dims),
		gaps: slices.Repeat([]float64{math.Inf(1)}, leaves*leafSize), widest: slices.Repeat([]float64{math.Inf(1)}, 2*leaves),
	}
	for i := t.Len(); i < len(m.gaps); i++ {
		m.gaps[i] = picked
	}
	m.pick(t.central())
	rng := rand.New(rand.NewPCG(seed, 0))
	for root := &m.widest[node(0, leaves)]; *root > 0 && len(m.order) < enough; {
		start := len(m.order)
		if err := m.sweep(ctx, 0, leaves, levelRatio**root); err != nil {
			return nil, err
		}
		shuffle(m.order[start:], rng)
	}
	for _, repeats := range []bool{false, true} {
		start := len(m.order)
		for slot, id := range t.ids {
			if gap := m.gaps[slot]; gap != picked && (gap == 0) == repeats {
				m.order = append(m.order, id)
			}
		}
		shuffle(m.order[start:], rng)
	}
	return m.order, nil
}

func shuffle(x []int32, rng *rand.Rand) {
	rng.Shuffle(len(x), func(i, j int) { x[i], x[j] = x[j], x[i] })
}

// central returns the slot of the point nearest to the mean.
func (t *Tree) central() int {
	mean := make([]float64, t.dims)
	for slot := range t.ids {
		for d, block := 0, t.block(slot/leafSize); d < t.dims; d++ {
			mean[d] += block[d*leafSize+slot%leafSize] / float64(t.Len())
		}
	}
	nearest, _ := new(Searcher).Nearest(nil, t, Query{Point: mean, K: 1, Below: int32(t.Len())})
	return slices.Index(t.ids, nearest[0])
}

const picked = -1

type maxMin struct {
	probe
	tree   *Tree
	order  []int32
	centre []float64
	gaps   []float64 // by slot in the tree, the squared distance to the picked points
	widest []float64 // by node, its largest gap
}

// node numbers leaves and splits alternately from left to right.
func node(lo, hi int) int {
	if hi-lo == 1 {
		return 2*lo + 1
	}
	return (lo + hi) / 2 * 2
}

func (m *maxMin) sweep(ctx context.Context, lo, hi int, least float64) error {
	widest := &m.widest[node(lo, hi)]
	if *widest < least {
		return nil
	}
	if mid := (lo + hi) / 2; hi-lo > 1 {
		if err := m.sweep(ctx, lo, mid, least); err != nil {
			return err
		}
		return m.sweep(ctx, mid, hi, least)
	}
	for *widest >= least {
		m.pick(lo*leafSize + slices.Index(m.gaps[lo*leafSize:], *widest))
	}
	return ctx.Err()
}

func (m *maxMin) pick(slot int) {
	for d, block := 0, m.tree.block(slot/leafSize); d < len(m.centre); d++ {
		m.centre[d] = block[d*leafSize+slot%leafSize]
	}
	m.order, m.gaps[slot] = append(m.order, m.tree.ids[slot]), picked
	m.start(m.centre, nil, max(fewestOrderLeaves, orderLeaves/m.tree.dims, earlyLeaves*len(m.tree.splits)/len(m.order)))
	m.narrow(0, len(m.tree.splits), 0, slot/leafSize)
}

// narrow updates the gaps in a node, whose squared distance from the new point is at least r2,
// and reports whether its widest gap changed. home is the leaf of that point.
func (m *maxMin) narrow(lo, hi int, r2 float64, home int) bool {
	widest := &m.widest[node(lo, hi)]
	if (home < lo || home >= hi) && (r2*m.slack >= *widest || m.exhausted()) {
		return false
	}
	before := *widest
	if hi-lo == 1 {
		m.countLeaf()
		*widest = narrow(m.gaps[lo*leafSize:], m.tree.block(lo), m.point)
		return *widest != before
	}
	split := &m.tree.splits[(lo+hi)/2]
	nearLo, nearHi, farLo, farHi, offset := m.sides(split, lo, hi)
	changed := m.narrow(nearLo, nearHi, r2, home)
	old := m.offsets[split.dim]
	m.offsets[split.dim] = offset
	changed = m.narrow(farLo, farHi, r2+offset-old, home) || changed
	m.offsets[split.dim] = old
	if changed {
		*widest = max(m.widest[node(nearLo, nearHi)], m.widest[node(farLo, farHi)])
	}
	return *widest != before
}

// narrowGo lowers each gap of a leaf to its squared distance from a point, and returns the widest.
func narrowGo(gaps, leaf, point []float64) float64 {
	var r2 [leafSize]float64
	scanGo(r2[:], leaf, point, 0)
	widest := float64(picked)
	for i, gap := range gaps[:leafSize] {
		if r2[i] < gap {
			gaps[i], gap = r2[i], r2[i]
		}
		if gap > widest {
			widest = gap
		}
	}
	return widest
}
