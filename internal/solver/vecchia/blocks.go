package vecchia

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/lanes"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
)

// A block is rows of one level of the order that lie close together. They share a neighbourhood, and so
// one factorisation, which makes each far cheaper than a row on its own.
//
// The levels are the first n, n/4, n/16, … ranks, each less the next. They take their turns from coarse
// to fine, and the blocks of a level take theirs at random.
type block struct {
	ranks  []int32
	level  int
	weight float64
}

// turns say which rows are earlier than a block.
type turns struct {
	byRank []int32
	trees  sync.Map // from a tree to the lazy one in these turns
}

// of returns t itself if there are no turns.
func (u *turns) of(t *nearby.Tree) *nearby.Tree {
	if u == nil {
		return t
	}
	turned, ok := u.trees.Load(t)
	if !ok {
		turned, _ = u.trees.LoadOrStore(t, sync.OnceValue(func() *nearby.Tree { return t.InTurns(u.byRank) }))
	}
	return turned.(func() *nearby.Tree)()
}

// blockPlan gives about at.sample of the rows a neighbourhood, in blocks.
func (o *ordering) blockPlan(ctx context.Context, at stageSize, others views) (plan, error) {
	n, size := len(o.rows), at.neighbours+1
	var levels []int
	for level := 0; n>>level > size; level += levelStep {
		levels = append(levels, level)
	}
	turn, byLevel, roots := arrays.Sequence[int32](n), make([][]block, len(levels)), 0.0
	for _, level := range levels {
		roots += math.Sqrt(float64(o.levelRows(level, size)))
	}
	err := parallel.For(ctx, len(levels), func(_, i int) error {
		share := 1.0
		if at.sample < n { // as in stratify
			share = min(1, float64(at.sample)/roots/math.Sqrt(float64(o.levelRows(levels[i], size))))
		}
		byLevel[i] = o.blocksOf(levels[i], at, share, turn)
		return nil
	})
	if err != nil {
		return nil, err
	}
	blocks, turns := slices.Concat(byLevel...), &turns{byRank: turn}
	each := min(max(len(blocks)/chunksWanted, lanes.Width), mostChunkBlocks, math.MaxUint16/size) / lanes.Width * lanes.Width
	p := append(plan{o.head(size)}, make(plan, arith.CeilDiv(len(blocks), each))...)
	planners := make([]planner, parallel.Workers(len(p)))
	return p, parallel.Chunks(ctx, len(blocks), each, func(worker, lo, hi int) error {
		p[1+lo/each] = planners[worker].blockChunk(o, blocks[lo:hi], size, turns, others)
		return nil
	})
}

// levelRows counts the ranks that are in a level, and not in the head.
func (o *ordering) levelRows(level, head int) int {
	return len(o.rows)>>level - max(len(o.rows)>>(level+levelStep), head)
}

// blocksOf sets the turn of each rank in a level, and returns an even share of its blocks.
func (o *ordering) blocksOf(level int, at stageSize, share float64, turn []int32) (blocks []block) {
	t, count := o.tree(level), o.levelRows(level, at.neighbours+1)
	next, all := int32(t.Len()-count), make([]int32, 0, count)
	var leaves [][]int32
	for leaf := range t.Leaves() {
		start := len(all)
		for _, rank := range leaf {
			if rank >= next {
				all = append(all, rank)
			}
		}
		if len(all) > start {
			leaves = append(leaves, all[start:])
		}
	}
	taken, rows := int(math.Ceil(share*float64(len(leaves)))), 0
	for i := range taken {
		leaf := leaves[(2*i+1)*len(leaves)/(2*taken)]
		rows += len(leaf)
		o.halve(leaf, min(at.block, max(2*at.neighbours/3, 1)), func(part []int32) { blocks = append(blocks, block{ranks: part, level: level}) })
	}
	for i := range blocks {
		blocks[i].weight = float64(count) / float64(rows)
	}
	rand.New(rand.NewPCG(uint64(level), 0)).Shuffle(len(leaves), func(i, j int) { leaves[i], leaves[j] = leaves[j], leaves[i] })
	for _, leaf := range leaves {
		for _, rank := range leaf {
			turn[rank] = next
			next++
		}
	}
	return blocks
}

// halve sorts ranks into compact parts of at most so many, and visits those in order.
func (o *ordering) halve(ranks []int32, most int, visit func([]int32)) {
	if len(ranks) <= most {
		visit(ranks)
		return
	}
	o.sortAlong(ranks, floats.MaxIdx(o.points.Box(nearby.Box{}, ranks).Half))
	o.halve(ranks[:len(ranks)/2], most, visit)
	o.halve(ranks[len(ranks)/2:], most, visit)
}

func (o *ordering) sortAlong(ranks []int32, coordinate int) {
	slices.SortFunc(ranks, func(a, b int32) int {
		return cmp.Or(cmp.Compare(o.points.At(a)[coordinate], o.points.At(b)[coordinate]), cmp.Compare(a, b))
	})
}

// blockChunk fills each block's neighbourhood with the earlier rows nearest to the box around it. It reorders the blocks.
func (p *planner) blockChunk(o *ordering, blocks []block, size int, turns *turns, others views) *chunk {
	// Lanes work for as long as the largest of their blocks needs.
	slices.SortStableFunc(blocks, func(a, b block) int { return len(b.ranks) - len(a.ranks) })
	c := p.start(len(blocks), size, len(blocks[0].ranks))
	c.own = make([]uint8, len(blocks))
	var reach [32]float64 // by level, that of the last search
	for i, b := range blocks {
		p.box = o.points.Box(p.box, b.ranks)
		q := nearby.Query{
			Point: p.box.Centre, Half: p.box.Half, K: size - len(b.ranks), Below: turns.byRank[b.ranks[0]],
			Guess: blockGuessMargin * reach[b.level], Sorted: len(others.all) > 0,
		}
		p.found, reach[b.level] = p.Nearest(p.found[:0], turns.of(o.tree(b.level)), q)
		others.mixInto(p.found, &p.Searcher, b, q, turns)
		for _, rank := range append(p.found, b.ranks...) {
			c.members = append(c.members, p.place(rank))
		}
		c.own[i], c.weights[i] = uint8(len(b.ranks)), b.weight
	}
	c.rows = o.rowsAt(p.ranks)
	return c
}
