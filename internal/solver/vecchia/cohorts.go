package vecchia

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
)

// A query's rows are nearPerMember times a cohort's members, and nearPerOwn times the most that each of those brings.
// A cohort has at most cohortGrowth times a query's rows. It errs a tenth more than rows on their own, in a fifteenth of the time.
const nearPerMember, nearPerOwn, cohortGrowth = 8, 10, 2

// groupsToLeaveOut sorts ranks into groups whose neighbourhoods hold their members. It reorders the list. In many dimensions no
// tile is small enough to share the rows around its centre alone, so a compact cohort adds its members' nearest.
func (a *tiling) groupsToLeaveOut(ctx context.Context, ranks []int32) ([]group, error) {
	if a.lo != nil || a.takesAllRows() || !a.rule.RoundMetric {
		groups, err := a.groups(ctx, a.points, ranks, a.near)
		for i := range groups {
			groups[i].required = groups[i].members
		}
		return groups, err
	}
	sets := a.compactSets(ranks, a.near/nearPerMember, len(ranks))
	groups := make([]group, len(sets))
	return groups, parallel.For(ctx, len(sets), func(_, i int) error {
		groups[i] = a.cohort(sets[i])
		return nil
	})
}

// cohort takes every member's nearest row, then every member's next, and so on while there is room.
func (a *tiling) cohort(members []int32) group {
	var s nearby.Searcher
	g, own := group{anchor: nearby.Box{Centre: make([]float64, a.points.Dims)}, members: members}, make([][]int32, len(members))
	for i, rank := range members {
		floats.AddScaled(g.anchor.Centre, 1/float64(len(members)), a.points.At(rank))
		// Among repeats of its place, a row may not find itself.
		own[i], _ = s.Nearest([]int32{rank}, a.levels[0], nearby.Query{
			Point: a.points.At(rank), K: arith.CeilDiv(a.near, nearPerOwn), Below: int32(a.levels[0].Len()), Sorted: true})
	}
	taken := map[int32]bool{}
	for _, rank := range a.ranksFor(&s, g) {
		taken[rank] = true
	}
	for k := 0; k == 0 || k < len(own[0]) && len(taken) < min(cohortGrowth*a.near, a.most); k++ {
		for _, list := range own {
			g.required, taken[list[k]] = append(g.required, list[k]), true
		}
	}
	return g
}
