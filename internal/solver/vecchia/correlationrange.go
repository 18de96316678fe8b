package vecchia

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
)

// findCorrelationRange returns the distance beyond which no summand correlates two rows. It tries some rows
// against their nearest in each level, which lie at all scales. It is +Inf unless the correlation
// has died out well within the data.
func (a *tiling) findCorrelationRange(sites *kernel.Sites, k *prior) float64 {
	var s nearby.Searcher
	var ws kernel.Workspace
	var related, furthest float64
	for i := range rangeProbes {
		ranks := []int32{int32(i * len(a.rows) / rangeProbes)}
		point := a.points.At(ranks[0])
		for _, t := range a.levels {
			ranks, _ = nearest(&s, ranks, t, point, a.near)
		}
		at := sites.Select(a.rowsAt(ranks))
		covariance, variance := make([]float64, len(ranks)), make([]float64, len(ranks))
		for _, t := range k.terms {
			t.Block(covariance, len(ranks), at.Slice(0, 1), at, &ws)
			t.Pairs(variance, at, at, &ws)
			for j, rank := range ranks {
				distance := floats.Distance(point, a.points.At(rank), 2)
				furthest = max(furthest, distance)
				if math.Abs(covariance[j]) > a.rule.NegligibleCorrelation*math.Sqrt(variance[0]*variance[j]) {
					related = max(related, distance)
				}
			}
		}
	}
	if related > furthest/rangeMargin {
		return math.Inf(1)
	}
	return related
}
