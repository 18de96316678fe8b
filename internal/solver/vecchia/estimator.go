package vecchia

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/solver"
)

// Estimator keeps the local weights of as many groups as fit, and factors the others' systems each time. A model of
// format 1 has none, since these sums round otherwise than its own.
func (c *conditional) Estimator(ctx context.Context, query solver.Query) (solver.Estimator, error) {
	if c.global != nil || query.Summed || !c.layout.Rule.RoundMetric {
		return nil, nil
	}
	if p := c.getPooled(); p != nil {
		estimate, err := p.Estimator(ctx, query)
		return func(ctx context.Context, columns [][]float64) ([][]float64, error) {
			return estimate(ctx, p.meansOfEach(columns))
		}, err
	}
	p, err := c.newPredictor(ctx, nil, nil)
	if err != nil {
		return nil, err
	}
	groups, err := p.groupSites(ctx, query.Sites)
	if err != nil {
		return nil, err
	}
	part, q := newPrior(query.Summands(c.model), c.data.Q), c.data.Q
	covariances := func(local *localSystem, members []int32) rightSides {
		return local.covariances(part, allCells(query.Sites.Select(members), q))
	}
	kept := make([]kriged, p.tiling.groupsWithin(groups, keptWeights/(q*q)))
	err = p.eachGroup(ctx, groups[:len(kept)], func(i int, local *localSystem) error {
		kept[i] = kriged{members: groups[i].members, from: local.observed, w: mat.DenseCopyOf(covariances(local, groups[i].members).k)}
		local.l.solve(kept[i].w)
		return nil
	})
	rest := groups[len(kept):]
	return func(ctx context.Context, columns [][]float64) ([][]float64, error) {
		j, err := (&predictor{conditional: c, tiling: p.tiling, columns: columns}).newJob(ctx, query.Sites.Len(), false)
		if err == nil {
			err = j.applyWeights(ctx, kept)
		}
		if err != nil {
			return nil, err
		}
		return j.out.Means, j.eachGroup(ctx, rest, func(i int, local *localSystem) error {
			return j.answer(ctx, local, rest[i].members, func(members []int32, _ []float64) rightSides { return covariances(local, members) })
		})
	}, err
}

// groupsWithin counts the first groups whose members and rows make at most so many pairs.
func (a *tiling) groupsWithin(groups []group, pairs int) int {
	var s nearby.Searcher
	for i, g := range groups {
		if pairs -= (len(g.members) + keptPerRow) * len(a.neighbourhood(&s, g)); pairs < 0 {
			return i
		}
	}
	return len(groups)
}

func (j *job) applyWeights(ctx context.Context, groups []kriged) error {
	scratch := make([]struct{ values, means *mat.Dense }, parallel.Workers(len(groups)))
	return parallel.For(ctx, len(groups), func(worker, i int) error {
		k, s := &groups[i], &scratch[worker]
		s.values = k.from.gatherInto(s.values, j.columns)
		s.means = product(s.means, s.values, k.w.T())
		for c, column := range j.out.Means {
			scatterRows(column, s.means.RawRowView(c), k.members, j.data.Q)
		}
		return nil
	})
}
