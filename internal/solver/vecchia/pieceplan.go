package vecchia

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/lanes"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/solver"
)

// piecePlan gives a neighbourhood to the rows that a piece owns, in blocks. Its levels are those of the whole problem,
// and so the pieces' plans together condition each row once, on earlier rows alone.
func (e *engine) piecePlan(ctx context.Context, p solver.Piece, counts solver.Neighbourhood, m *kernel.Model, carried subset) (plan, error) {
	f, err := e.frame(ctx, m, carried)
	if err != nil {
		return nil, err
	}
	ranks, rule, size := arrays.Sequence[int32](p.Rows()), defaultRule, counts.Neighbors+1
	o := newOrdering(f, ranks, f.place(p.Sites, ranks))
	rule.Carried = int(carried)
	others, most := o.viewsFor(m, rule), min(max(counts.BlockRows, 1), max(2*counts.Neighbors/3, 1))
	if len(others.all) > 0 {
		most = min(most, viewBlockRows)
	}
	end := func(level int) int {
		if level/levelStep >= len(p.Levels) {
			return size
		}
		return max(p.Levels[level/levelStep], size)
	}
	var levels []int // those with rows of the piece's own
	for level := 0; end(level) > size; level += levelStep {
		if slices.Contains(p.Owner[end(level+levelStep):end(level)], 0) {
			levels = append(levels, level)
		}
	}
	for _, seen := range append(slices.Clip(others.all), o) {
		seen.trees = make([]lazy.Value[*nearby.Tree], max(len(seen.trees), levelStep*len(p.Levels)))
		for level := 0; level < len(seen.trees); level += levelStep {
			if seen != o || slices.Contains(levels, level) { // a view may look to any coarser level
				seen.trees[level].Offer(func() (*nearby.Tree, error) { return nearby.NewTree(seen.points.Prefix(end(level))), nil })
			}
		}
	}
	turn := slices.Clone(ranks)
	var blocks []block
	for _, level := range levels {
		blocks = append(blocks, o.ownBlocks(level, int32(end(level+levelStep)), p.Owner, most, turn)...)
	}
	each := min(mostChunkBlocks, math.MaxUint16/size) / lanes.Width * lanes.Width
	chunks := append(plan{o.head(size)}, make(plan, arith.CeilDiv(len(blocks), each))...)
	chunks[0].weights[0] = float64(arith.Bit(p.First))
	planners, turns := make([]planner, parallel.Workers(len(chunks))), &turns{byRank: turn}
	return chunks, parallel.Chunks(ctx, len(blocks), each, func(worker, lo, hi int) error {
		chunks[1+lo/each] = planners[worker].blockChunk(o, blocks[lo:hi], size, turns, others)
		return nil
	})
}

// ownBlocks returns those of a piece's rows in a level, which starts at the rank first. It sets the turns of the level:
// earlier pieces, then the blocks at random, then later pieces.
func (o *ordering) ownBlocks(level int, first int32, owner []int8, most int, turn []int32) (blocks []block) {
	t := o.tree(level)
	var earlier, later []int32
	own := make([]int32, 0, t.Len())
	var leaves [][]int32
	for leaf := range t.Leaves() {
		start := len(own)
		for _, rank := range leaf {
			switch {
			case rank < first:
			case owner[rank] < 0:
				earlier = append(earlier, rank)
			case owner[rank] > 0:
				later = append(later, rank)
			default:
				own = append(own, rank)
			}
		}
		if len(own) > start {
			leaves = append(leaves, own[start:])
			o.halve(own[start:], most, func(part []int32) { blocks = append(blocks, block{ranks: part, level: level, weight: 1}) })
		}
	}
	rand.New(rand.NewPCG(uint64(level), 0)).Shuffle(len(leaves), func(i, j int) { leaves[i], leaves[j] = leaves[j], leaves[i] })
	for i, rank := range slices.Concat(earlier, slices.Concat(leaves...), later) {
		turn[rank] = first + int32(i)
	}
	return blocks
}
