package vecchia

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/solver"
)

// One distance cannot serve every summand: one may learn from the same day at any place, and another from the same
// place on any day. Each such summand has a view, which is the same ranks in a frame of its own.

// views take a share of each neighbourhood, in equal parts.
type views struct {
	main  *ordering
	all   []*ordering
	share float64
}

func (v views) equal(other views) bool {
	return slices.Equal(v.all, other.all) && (v.all == nil || v.share == other.share)
}

func (o *ordering) viewsFor(m *kernel.Model, rule solver.Rule) views {
	return views{o, arrays.Map(o.summandFrames(m, rule), o.seenIn), rule.SummandShare}
}

// summandFrames returns the frames that differ from this one and from each other, of the summands that are not carried.
func (f *frame) summandFrames(m *kernel.Model, rule solver.Rule) []*frame {
	frames, others := []*frame{f}, ^subset(rule.Carried)
	if rule.SummandShare == 0 || len(among(m, others)) < 2 {
		return nil
	}
	for c, summand := range m.Summands()[:min(len(m.Summands()), mostCarried)] {
		if !others.has(c) || summand.Idle() || len(summand.Coords()) == 0 || len(frames) > mostViews {
			continue
		}
		own := f.frame(metricAmong(m, 1<<c), rule)
		alike := func(seen *frame) bool {
			return sameFrame(seen, own) || len(summand.Labels()) == 0 && similarFrame(seen, own)
		}
		if !slices.ContainsFunc(frames, alike) {
			frames = append(frames, own)
		}
	}
	return frames[1:]
}

// metricAmong puts other labels beyond any row of the same, where all of the summands compare them.
func metricAmong(m *kernel.Model, summands subset) [][]float64 {
	metric, sum := m.Without(func(c int) bool { return !summands.has(c) }).Metric(), among(m, summands)
	for _, row := range metric {
		for coord := range row {
			if !slices.ContainsFunc(sum, func(c kernel.Summand) bool { return !slices.Contains(c.Labels(), coord) }) {
				row[coord] *= labelDistance
			}
		}
	}
	return metric
}

// seenIn returns the same ranks in a frame that sees nothing which the order's own does not.
func (o *ordering) seenIn(f *frame) *ordering {
	o.mu.Lock()
	defer o.mu.Unlock()
	if at := slices.IndexFunc(o.seen, func(seen *ordering) bool { return sameFrame(seen.frame, f) }); at >= 0 {
		return o.seen[at]
	}
	image := o.mapTo(f)
	points := nearby.Points{Dims: len(image), X: arrays.Roomy[float64](len(image) * len(o.rows))[:0]}
	for point := range slices.Chunk(o.points.X, o.points.Dims) {
		points.X = append(points.X, image.apply(point)...)
	}
	seen := newOrdering(f, o.rows, points)
	o.seen = append(o.seen[max(len(o.seen)-mostViews, 0):], seen)
	return seen
}

// A linearMap takes points of one frame to another.
type linearMap [][]float64

// mapTo solves S·T = T′, where the rows of T start further and further to the right.
func (f *frame) mapTo(other *frame) linearMap {
	s := arrays.Zeros(len(other.t), len(f.t))
	for i, row := range other.t {
		rest := slices.Clone(row)
		for j, own := range f.t {
			if lead := leading(own); lead >= 0 {
				s[i][j] = rest[lead] / own[lead]
				for c, v := range own {
					rest[c] -= float64(s[i][j] * v)
				}
			}
		}
	}
	return s
}

func (s linearMap) apply(point []float64) []float64 {
	out := make([]float64, len(s))
	for i, row := range s {
		for j, v := range row {
			out[i] += float64(v * point[j])
		}
	}
	return out
}

// around returns the least box that holds the image of a box.
func (s linearMap) around(b nearby.Box) nearby.Box {
	out := nearby.Box{Centre: s.apply(b.Centre), Half: make([]float64, len(s))}
	for i, row := range s {
		for j, half := range b.Half {
			out.Half[i] += float64(math.Abs(row[j]) * half)
		}
	}
	return out
}

// spreadNear returns the ranks that a query for a box finds, nearest first, in a level no finer than the given one.
// It takes a level in which the box holds no more than are wanted, so that they are spread over it.
func (o *ordering) spreadNear(s *nearby.Searcher, level int, q nearby.Query, turns *turns) []int32 {
	for len(o.rows)>>(level+levelStep) >= q.K && s.CrowdedBox(o.tree(level), nearby.Box{Centre: q.Point, Half: q.Half}, 0, q.K) {
		level += levelStep
	}
	q.K, q.Sorted, q.Guess = min(q.K, o.tree(level).Len()), true, 0
	found, _ := s.Nearest(nil, turns.of(o.tree(level)), q)
	return found
}

// mixInto replaces the furthest of a block's neighbours, which q found, by the nearest in each view.
func (v views) mixInto(found []int32, s *nearby.Searcher, b block, q nearby.Query, turns *turns) {
	if len(v.all) == 0 {
		return
	}
	each := int(v.share * float64(len(found)) / float64(len(v.all)))
	kept := len(found) - each*len(v.all)
	spare, mixed := slices.Clone(found[kept:]), found[:kept]
	take := func(from []int32, count int) {
		for _, rank := range from {
			if count > 0 && !slices.Contains(mixed, rank) {
				mixed, count = append(mixed, rank), count-1
			}
		}
	}
	for _, other := range v.all {
		box := other.points.Box(nearby.Box{}, b.ranks)
		q.Point, q.Half = box.Centre, box.Half
		take(other.spreadNear(s, b.level, q, turns), each)
	}
	take(spare, len(found)-len(mixed))
}

// addAround appends the ranks that each view has for a tile of the order's own frame, beside so many of its nearest.
// Those come on top, and so can be twice the share.
func (v views) addAround(ranks []int32, s *nearby.Searcher, tile nearby.Box, near int) []int32 {
	for _, other := range v.all {
		box := v.main.mapTo(other.frame).around(tile)
		each := max(int(2*v.share*float64(near)/math.Sqrt(float64(len(v.all)))), 1)
		ranks = append(ranks, other.spreadNear(s, 0, nearby.Query{Point: box.Centre, Half: box.Half, K: each, Below: int32(len(other.rows))}, nil)...)
	}
	return ranks
}
