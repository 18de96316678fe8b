package inference

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/inference/kriging"
)

// Stacked returns the latent covariance of two lists of queries, each stacked. A query with no sites stands for β.
func (a *Average) Stacked(ctx context.Context, f, g []kriging.Query) (*mat.Dense, error) {
	left := a.stack(f)
	right := left // the very same sites save half the work
	if !slices.EqualFunc(f, g, func(x, y kriging.Query) bool { return x.Sites == y.Sites }) {
		right = a.stack(g)
	}
	if !left.hasTrend && !right.hasTrend {
		return a.Latent(ctx, left.values, right.values)
	}
	var blocks [2][2]mat.Matrix
	cov := mat.NewDense(len(left.places), len(right.places), nil)
	for i, row := range left.places {
		for j, col := range right.places {
			block := &blocks[row.of][col.of]
			if *block == nil {
				var err error
				if *block, err = a.block(ctx, left.values, right.values, row.of, col.of); err != nil {
					return nil, err
				}
			}
			cov.Set(i, j, (*block).At(row.index, col.index))
		}
	}
	return cov, nil
}

// block returns the covariance of f or β with g or β.
func (a *Average) block(ctx context.Context, f, g kriging.Query, left, right int) (mat.Matrix, error) {
	switch {
	case left == ofValues && right == ofValues:
		return a.Latent(ctx, f, g)
	case left == ofValues:
		return a.withTrend(ctx, f)
	case right == ofValues:
		cov, err := a.withTrend(ctx, g)
		return mat.Transpose{Matrix: cov}, err
	}
	return a.TrendCov(ctx)
}

// A stack is a list of queries, as the cells of one query and the elements of β.
type stack struct {
	values   kriging.Query
	hasTrend bool
	places   []place
}

type place struct{ of, index int }

// What a place is of.
const (
	ofValues = iota
	ofTrend
)

func (a *Average) stack(queries []kriging.Query) (s stack) {
	var values []kriging.Query
	cells := 0
	for _, query := range queries {
		if query.Sites == nil {
			for j := range a.Best.Beta {
				s.hasTrend, s.places = true, append(s.places, place{ofTrend, j})
			}
			continue
		}
		for range query.Sites.Len() * a.Best.Data.Q {
			cells, s.places = cells+1, append(s.places, place{ofValues, cells})
		}
		values = append(values, query)
	}
	if values != nil {
		s.values = kriging.Concat(values)
	}
	return s
}

// withTrend returns the latent covariance of the cells of f with β.
func (a *Average) withTrend(ctx context.Context, f kriging.Query) (*mat.Dense, error) {
	return a.Covariance(func(post *Posterior, cov, _ bool) (c *mat.Dense, left, right []float64, err error) {
		moments, err := post.Moments(ctx, f, false, false)
		if err != nil {
			return nil, nil, nil, err
		}
		if cov {
			c, err = post.WithTrend(ctx, f)
		}
		return c, moments.Mean, post.Beta, err
	})
}
