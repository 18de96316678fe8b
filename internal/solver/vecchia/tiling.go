package vecchia

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/solver"
)

// A tiling says which rows each place is kriged from. That depends on the training sites alone.
//
// In few dimensions, a box around the data is halved again and again, until each tile is small
// beside the ball that holds the rows nearest to its centre. All queries in such a tile share the
// neighbourhood of the centre. In many dimensions, each query has its own.
type tiling struct {
	*ordering
	searchSize
	others           views
	rule             solver.Rule
	levels           []*nearby.Tree // of all rows, then of a quarter of them, and so on
	lo, hi           []float64      // the box; nil if queries share nothing
	correlationRange float64        // rows further apart than this are as good as independent
}

// searchSize says how many rows a query is kriged from.
type searchSize struct {
	near   int // the nearest rows
	coarse int // the nearest of the first n/4, n/16, … in the order
	most   int // the limit for a wide query
}

func newSearchSize(rule solver.Rule, d *solver.Data, m int, dimension float64, fullScale bool) searchSize {
	r := searchSize{near: rule.Near, coarse: rule.Coarse}
	if d.Rows() > rule.HalveCoarseRows || dimension > rule.HalveCoarseDimension {
		r.coarse /= 2
	}
	switch {
	case dimension > rule.ManyDimensions:
		r = searchSize{near: rule.NearManyDimensions}
	case fullScale && m <= rule.FullScaleNeighbors:
		r = searchSize{near: rule.NearFullScale}
	}
	scale := math.Pow(float64(d.Q), -rule.OutputExponent)
	r.near, r.coarse = int(scale*float64(r.near)), int(scale*float64(r.coarse))
	r.near = min(max(r.near, min(rule.NearPerNeighbor*m, rule.QueryCells/d.Q), m+1), d.Rows())
	r.most = max(rule.QueryCells/d.Q, r.near)
	return r
}

func newTiling(ctx context.Context, o *ordering, others views, rule solver.Rule, r searchSize) (*tiling, error) {
	a := &tiling{ordering: o, searchSize: r, others: others, rule: rule, levels: make([]*nearby.Tree, 1)}
	if 2*r.near >= len(o.rows) {
		a.near = len(o.rows)
		return a, nil
	}
	for size := len(o.rows); r.coarse > 0 && size > r.coarse; size >>= levelStep {
		a.levels = append(a.levels, nil)
	}
	if o.intrinsicDimension() <= rule.ManyDimensions {
		a.enclose()
	}
	return a, parallel.For(ctx, len(a.levels), func(_, i int) error {
		a.levels[i] = o.tree(min(levelStep*i, len(o.trees)-1))
		return nil
	})
}

func (a *tiling) enclose() {
	a.lo, a.hi = slices.Clone(a.points.At(0)), slices.Clone(a.points.At(0))
	for point := range slices.Chunk(a.points.X, a.points.Dims) {
		for d, x := range point {
			a.lo[d], a.hi[d] = min(a.lo[d], x), max(a.hi[d], x)
		}
	}
	for d := range a.lo {
		margin := (a.hi[d] - a.lo[d]) / 2
		a.lo[d], a.hi[d] = a.lo[d]-margin, a.hi[d]+margin
	}
}

func (a *tiling) takesAllRows() bool { return a.near == len(a.rows) }

// A group is queries that share the neighbourhood of an anchor, or one wide query and its boxes.
type group struct {
	anchor   nearby.Box // a tile, or a point
	guess    float64    // as in nearby.Query, for the anchor's nearest rows
	boxes    []box
	members  []int32
	required []int32 // ranks that the neighbourhood must hold
}

// groups sorts the listed points into groups of at most limit. It reorders the list.
func (a *tiling) groups(ctx context.Context, points nearby.Points, all []int32, limit int) ([]group, error) {
	d := divider{tiling: a, queries: points, limit: limit}
	switch {
	case len(all) == 0:
	case a.takesAllRows():
		d.emit(group{}, all)
	case a.lo == nil:
		for i := range all {
			d.emit(group{anchor: nearby.Box{Centre: points.At(all[i])}}, all[i:i+1:i+1])
		}
	default:
		d.divide(ctx, slices.Clone(a.lo), slices.Clone(a.hi), all, 0)
	}
	return d.found, ctx.Err()
}

// dividedApart queries on each side of a cut are worth a core each.
const dividedApart = 1 << 13

type divider struct {
	*tiling
	nearby.Searcher
	queries nearby.Points
	limit   int
	found   []group
}

func (d *divider) emit(g group, members []int32) {
	for g.members = range slices.Chunk(members, d.limit) {
		d.found = append(d.found, g)
	}
}

// divide sorts the members of a box. Those outside the first box go with its nearest tile.
func (d *divider) divide(ctx context.Context, lo, hi []float64, members []int32, depth int) {
	if len(members) == 0 || ctx.Err() != nil {
		return
	}
	centre, longest, r2 := make([]float64, len(lo)), 0, 0.0
	for c := range lo {
		centre[c] = (lo[c] + hi[c]) / 2
		r2 += (hi[c] - centre[c]) * (hi[c] - centre[c])
		if hi[c]-lo[c] > hi[longest]-lo[longest] {
			longest = c
		}
	}
	// Only rows that repeat one place can crowd a tile of every size.
	r2 = d.rule.TileMargin * d.rule.TileMargin * r2
	if inside := d.Count(d.levels[0], nearby.Box{Centre: centre}, r2, d.near); inside <= d.near || depth >= mostHalvings*len(lo) {
		tile := nearby.Box{Centre: centre, Half: floats.SubTo(make([]float64, len(hi)), hi, centre)}
		d.emit(group{anchor: tile, guess: d.guess(r2, inside)}, members)
		return
	}
	left, x, dims, middle := 0, d.queries.X[longest:], d.queries.Dims, centre[longest]
	for i, member := range members { // with no branch, which would be mispredicted half of the time
		members[i], members[left] = members[left], member
		left += arith.Bit(x[int(member)*dims] < middle)
	}
	start, end := lo[longest], hi[longest]
	if min(left, len(members)-left) >= dividedApart {
		halves := [2]divider{{tiling: d.tiling, queries: d.queries, limit: d.limit}, {tiling: d.tiling, queries: d.queries, limit: d.limit}}
		_ = parallel.For(uncancelled, 2, func(_, side int) error {
			box := [2][]float64{slices.Clone(lo), slices.Clone(hi)}
			box[1-side][longest] = centre[longest]
			halves[side].divide(ctx, box[0], box[1], [2][]int32{members[:left], members[left:]}[side], depth+1)
			return nil
		})
		d.found = slices.Concat(d.found, halves[0].found, halves[1].found)
		return
	}
	hi[longest] = centre[longest]
	d.divide(ctx, lo, hi, members[:left], depth+1)
	lo[longest], hi[longest] = centre[longest], end
	d.divide(ctx, lo, hi, members[left:], depth+1)
	lo[longest] = start
}

// guess widens a ball that holds some rows until it should hold the nearest. There is none where a search may grow
// approximate, as it would then bear on the rows found.
func (a *tiling) guess(r2 float64, inside int) float64 {
	if inside == 0 || a.points.Dims > fewCoordinates || !a.rule.RoundMetric {
		return 0
	}
	return r2 * math.Pow(tileGuessMargin*float64(a.near)/float64(inside), 2/float64(a.points.Dims))
}

// neighbourhood returns the rows for a group, from coarse to fine.
func (a *tiling) neighbourhood(s *nearby.Searcher, g group) []int32 {
	if a.takesAllRows() {
		return a.rows
	}
	return a.rowsAt(distinct(a.ranksFor(s, g)))
}

// unsortedNeighbourhood is quicker for a tile that takes its nearest rows alone.
func (a *tiling) unsortedNeighbourhood(s *nearby.Searcher, g group) []int32 {
	if a.takesAllRows() {
		return a.rows
	}
	ranks := a.ranksFor(s, g)
	if len(ranks) > a.near {
		ranks = distinct(ranks)
	}
	return a.rowsAt(ranks)
}

func distinct(ranks []int32) []int32 {
	slices.Sort(ranks)
	return slices.Compact(ranks)
}

// ranksFor may give some twice.
func (a *tiling) ranksFor(s *nearby.Searcher, g group) []int32 {
	if g.boxes != nil {
		return append(a.cover(s, g.boxes), g.required...)
	}
	return append(a.others.addAround(a.around(s, g.anchor.Centre, g.guess), s, g.anchor, a.near), g.required...)
}

// around returns the ranks for an anchor, some of them twice. In or beside a gap the nearest rows
// all lie on one edge; the coarse levels reach the others.
func (a *tiling) around(s *nearby.Searcher, anchor []float64, guess float64) []int32 {
	all := a.levels[0].Len()
	ranks, r2 := s.Nearest(nil, a.levels[0], nearby.Query{Point: anchor, K: min(a.near, all), Below: int32(all), Guess: guess})
	if len(a.levels) > 1 && r2 > 0 && a.seesGap(s, anchor, r2) {
		// Deep in a gap the nearest rows span a thin shell. There distant rows matter most, and
		// tiles are so wide that few are needed.
		_, inner := nearest(s, nil, a.levels[0], anchor, 1)
		var coarse []int32
		for _, t := range a.levels[1:] {
			coarse, _ = nearest(s, coarse, t, anchor, a.coarse+int(a.rule.GapGrowth*float64(a.coarse)*inner/r2))
		}
		limit := a.correlationRange + math.Sqrt(r2)/a.rule.TileMargin // from anywhere in the tile
		ranks = append(ranks, slices.DeleteFunc(coarse, func(rank int32) bool {
			return floats.Distance(anchor, a.points.At(rank), 2) > limit
		})...)
	}
	return ranks
}

func nearest(s *nearby.Searcher, dst []int32, t *nearby.Tree, point []float64, k int) ([]int32, float64) {
	return s.Nearest(dst, t, nearby.Query{Point: point, K: min(k, t.Len()), Below: int32(t.Len())})
}

// seesGap looks, at the anchor and around it, for an empty ball in the ball of its nearest rows
// that would hold GapRows of them if they were spread evenly.
func (a *tiling) seesGap(s *nearby.Searcher, anchor []float64, r2 float64) bool {
	hole := r2 * math.Pow(a.rule.GapRows/float64(a.near), 2/a.intrinsicDimension())
	point := slices.Clone(anchor)
	empty := !s.Crowded(a.levels[0], point, hole, 0)
	for d, x := range anchor {
		for _, side := range []float64{-1, 1} {
			point[d] = x + side*math.Sqrt(r2)/a.rule.TileMargin
			empty = empty || !s.Crowded(a.levels[0], point, hole, 0)
		}
		point[d] = x
	}
	return empty
}

// findCorrelationRange returns the distance beyond which no summand correlates two rows. It tries some rows
// against their nearest in each level, which lie at all scales. It is +Inf unless the correlation
// has died out well within the data.
func (a *tiling) findCorrelationRange(sites *kernel.Sites, k *prior) float64 {
	var related, furthest [rangeProbes]float64
	scratch := make([]struct {
		nearby.Searcher
		kernel.Workspace
	}, parallel.Workers(rangeProbes))
	_ = parallel.For(uncancelled, rangeProbes, func(worker, i int) error {
		s, ws := &scratch[worker].Searcher, &scratch[worker].Workspace
		ranks := []int32{int32(i * len(a.rows) / rangeProbes)}
		point := a.points.At(ranks[0])
		for _, t := range a.levels {
			ranks, _ = nearest(s, ranks, t, point, a.near)
		}
		at := sites.Select(a.rowsAt(ranks))
		covariance, variance := make([]float64, len(ranks)), make([]float64, len(ranks))
		for _, t := range k.terms {
			t.Block(covariance, len(ranks), at.Slice(0, 1), at, ws)
			t.Pairs(variance, at, at, ws)
			for j, rank := range ranks {
				distance := floats.Distance(point, a.points.At(rank), 2)
				furthest[i] = max(furthest[i], distance)
				if math.Abs(covariance[j]) > a.rule.NegligibleCorrelation*math.Sqrt(variance[0]*variance[j]) {
					related[i] = max(related[i], distance)
				}
			}
		}
		return nil
	})
	if longest := slices.Max(related[:]); longest <= slices.Max(furthest[:])/rangeMargin {
		return longest
	}
	return math.Inf(1)
}
