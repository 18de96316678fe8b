package vecchia

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
)

// A cohortSize has shares of a query's rows: the members, the most that each brings, and about the most in all.
type cohortSize struct{ members, own, all float64 }

// A plain cohort errs a tenth more than rows on their own, in a fifteenth of the time. Where inducing points
// carry nearly all of K, neighbours tell less and cost more.
var plainCohort, fullScaleCohort = cohortSize{0.125, 0.1, 2}, cohortSize{0.5, 0.02, 1.5}

// groupsToLeaveOut sorts ranks into groups whose neighbourhoods hold their members. It reorders the list. In many dimensions no
// tile is small enough to share the rows around its centre alone, so a compact cohort adds its members' nearest.
func (p *predictor) groupsToLeaveOut(ctx context.Context, ranks []int32) ([]group, error) {
	a, size := p.tiling, plainCohort
	if a.lo != nil || a.takesAllRows() || !a.rule.RoundMetric {
		groups, err := a.groups(ctx, a.points, ranks, a.near)
		for i := range groups {
			groups[i].required = groups[i].members
		}
		return groups, err
	}
	if p.global != nil && p.layout.Neighbors <= a.rule.FullScaleNeighbors {
		size = fullScaleCohort
	}
	sets := a.compactSets(ranks, a.nearTimes(size.members), len(ranks))
	groups := make([]group, len(sets))
	return groups, parallel.For(ctx, len(sets), func(_, i int) error {
		groups[i] = a.cohort(sets[i], size)
		return nil
	})
}

func (a *tiling) nearTimes(share float64) int {
	return min(int(math.Ceil(share*float64(a.near))), a.most)
}

// cohort takes every member's nearest row, then every member's next, and so on while there is room.
func (a *tiling) cohort(members []int32, size cohortSize) group {
	var s nearby.Searcher
	g, own := group{anchor: nearby.Box{Centre: make([]float64, a.points.Dims)}, members: members}, make([][]int32, len(members))
	for i, rank := range members {
		floats.AddScaled(g.anchor.Centre, 1/float64(len(members)), a.points.At(rank))
		// Among repeats of its place, a row may not find itself.
		own[i], _ = s.Nearest([]int32{rank}, a.levels[0], nearby.Query{
			Point: a.points.At(rank), K: a.nearTimes(size.own), Below: int32(a.levels[0].Len()), Sorted: true})
	}
	taken := map[int32]bool{}
	for _, rank := range a.ranksFor(&s, g) {
		taken[rank] = true
	}
	for k := 0; k == 0 || k < len(own[0]) && len(taken) < a.nearTimes(size.all); k++ {
		for _, list := range own {
			g.required, taken[list[k]] = append(g.required, list[k]), true
		}
	}
	return g
}
