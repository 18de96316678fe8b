package vecchia

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/lanes"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
)

// A plan lists neighbourhoods, in chunks. The first chunk is the head of the order: the rows that
// condition on all before them, and so share one neighbourhood.
type plan []*chunk

// A chunk is neighbourhoods that lie near each other, and so have most of their rows in common.
type chunk struct {
	rows []int32 // each row once
	// members holds size places in rows for each neighbourhood. Its last targets rows are those
	// whose densities it gives, each conditioned on the members before it.
	members       []uint16
	size, targets int
	weights       []float64 // by neighbourhood, how many of its like it stands for
}

func (c *chunk) count() int { return len(c.weights) }

func (c *chunk) neighbourhood(i int) []uint16 { return c.members[i*c.size:][:c.size] }

// plan conditions on m neighbours about sample of the rows, or all of them if sample is n.
func (o *ordering) plan(ctx context.Context, m, sample int) (plan, error) {
	n := len(o.rows)
	head := &chunk{rows: o.rows[: m+1 : m+1], size: m + 1, targets: m + 1, weights: []float64{1}}
	for i := range head.rows {
		head.members = append(head.members, uint16(i))
	}
	if m+1 == n {
		return plan{head}, nil
	}
	if err := parallel.For(ctx, o.levelOf(int32(m+1))+1, func(_, level int) error { o.tree(level); return nil }); err != nil {
		return nil, err
	}
	weights := stratify(m+1, n, sample)
	ranks := slices.DeleteFunc(slices.Clone(o.tree(0).Walk()), func(rank int32) bool { return weights[rank] == 0 })

	size := min(max(len(ranks)/chunksWanted, shortestChunk), longestChunk, math.MaxUint16/(m+1)) / lanes.Width * lanes.Width
	p := append(plan{head}, make(plan, arith.CeilDiv(len(ranks), size))...)
	planners := make([]planner, parallel.Workers(len(p)))
	return p, parallel.Chunks(ctx, len(ranks), size, func(worker, lo, hi int) error {
		p[1+lo/size] = planners[worker].chunk(o, ranks[lo:hi], m, weights)
		return nil
	})
}

// stratify returns a weight by rank, which is zero for ranks left out and for those below first.
// Each doubling of the rank is a stratum, sampled in proportion to the root of its size: the few
// coarse rows are what tells of long lengths and of the trend.
func stratify(first, n, sample int) []float64 {
	weights := make([]float64, n)
	roots := 0.0
	for hi := n; hi > first; hi /= 2 {
		roots += math.Sqrt(float64(hi - max(hi/2, first)))
	}
	for hi := n; hi > first; hi /= 2 {
		size := hi - max(hi/2, first)
		taken := size
		if sample < n {
			taken = min(size, int(math.Ceil(float64(sample)*math.Sqrt(float64(size))/roots)))
		}
		for i := range taken {
			weights[hi-1-i*size/taken] = float64(size) / float64(taken)
		}
	}
	return weights
}

// share is the effective number of sampled rows, as a fraction of all.
func (p plan) share() float64 {
	var sum, squares float64
	for _, c := range p {
		for _, w := range c.weights {
			sum, squares = sum+w*float64(c.targets), squares+w*w*float64(c.targets)
		}
	}
	return min(1, sum/squares)
}

// rows lists, in ascending order, those of the n rows that are in any neighbourhood.
func (p plan) rows(n int) []int32 {
	used := make([]bool, n)
	for _, c := range p {
		for _, row := range c.rows {
			used[row] = true
		}
	}
	return slices.Clone(slices.DeleteFunc(arrays.Sequence[int32](n), func(row int32) bool { return !used[row] }))
}

type planner struct {
	nearby.Searcher
	found []int32
	ranks []int32  // of the chunk's rows
	table []uint16 // open addressing, from a rank to one more than its place in ranks
}

func (p *planner) chunk(o *ordering, ranks []int32, m int, weights []float64) *chunk {
	c := &chunk{size: m + 1, targets: 1, members: make([]uint16, 0, len(ranks)*(m+1)), weights: make([]float64, len(ranks))}
	p.ranks, p.table = p.ranks[:0], arrays.Zeroed(p.table, 2<<bits.Len(uint(cap(c.members))))
	// Within a level, the last search tells the radius of the next: its volume goes as 1/rank.
	var last [32]struct {
		tree     *nearby.Tree
		r2, rank float64
	}
	dimension := o.intrinsicDimension()
	for i, rank := range ranks {
		level := o.levelOf(rank)
		l := &last[level]
		if l.tree == nil {
			l.tree = o.tree(level)
		}
		guess := l.r2 * math.Exp(math.Log(guessMargin*l.rank/float64(rank))*2/dimension)
		p.found, l.r2 = p.Nearest(p.found[:0], l.tree, nearby.Query{Point: o.points.At(rank), K: m, Below: rank, Guess: guess})
		l.rank, c.weights[i] = float64(rank), weights[rank]
		for _, neighbour := range p.found {
			c.members = append(c.members, p.place(neighbour))
		}
		c.members = append(c.members, p.place(rank))
	}
	c.rows = o.rowsAt(p.ranks)
	return c
}

// place returns where a rank is in the chunk's list, and adds it if it is new.
func (p *planner) place(rank int32) uint16 {
	mask := len(p.table) - 1
	for at := int(uint32(rank)*2654435761>>12) & mask; ; at = (at + 1) & mask {
		if p.table[at] == 0 {
			p.ranks = append(p.ranks, rank)
			p.table[at] = uint16(len(p.ranks))
		}
		if place := p.table[at] - 1; p.ranks[place] == rank {
			return place
		}
	}
}
