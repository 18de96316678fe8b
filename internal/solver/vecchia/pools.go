package vecchia

import (
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/solver"
)

// Where rows are dense and noisy, thousands bear on a query, and f is all but linear across several. Such a pool then
// tells what one row at its centre would, whose value is their mean, weighted by precision. Queries see only the pools.

// pools are some rows in clusters. Those of one row, or of one place, lose nothing.
type pools struct {
	rows    []int32   // as listed
	pool    []int32   // of each listed row, numbered by their first
	weights []float64 // of each listed row, in its pool
	noise   []float64 // by pool
}

// canPool says whether one limit on inertia suits all places: f must be as smooth at each, and every row noisy.
func (c *conditional) canPool() bool {
	return c.data.Q == 1 && c.order.points.Dims <= nearby.ClusterDims && c.global == nil && poolable(c.data.Sites, c.ridge.Blocks) &&
		!slices.ContainsFunc(c.prior.terms, func(t term) bool { return len(t.radials) == 0 })
}

func precisions(noise *solver.Noise, rows []int32) []float64 {
	out := memory.Floats(len(rows))
	for i, row := range rows {
		out[i] = 1 / min(noise.Row(int(row))[0], largestPrecision)
	}
	return out
}

// newPools takes the rows' clusters, and overwrites their precisions.
func newPools(rows, pool []int32, count int, precision []float64) *pools {
	p := &pools{rows: rows, pool: pool, weights: precision, noise: make([]float64, count)}
	for i, k := range pool {
		p.noise[k] += precision[i]
	}
	for k, total := range p.noise {
		p.noise[k] = 1 / total
	}
	for i, k := range pool {
		p.weights[i] *= p.noise[k]
	}
	return p
}

// means returns each pool's mean of a column. It sums offsets from the first, so that large values lose no digits.
func (p *pools) means(column []float64) []float64 {
	origins, out := make([]float64, 0, len(p.noise)), make([]float64, len(p.noise))
	var values [gatheredRows]float64
	for lo := 0; lo < len(p.pool); lo += len(values) {
		some := p.pool[lo:min(lo+len(values), len(p.pool))]
		gatherLanes(values[:], column, p.rows[lo:][:len(some)])
		for i, k := range some {
			if int(k) == len(origins) {
				origins = append(origins, values[i])
			}
			out[k] += p.weights[lo+i] * (values[i] - origins[k])
		}
	}
	for k, origin := range origins {
		out[k] += origin
	}
	return out
}

// meansOfEach takes the columns on all cores.
func (p *pools) meansOfEach(columns [][]float64) [][]float64 {
	out := make([][]float64, len(columns))
	_ = parallel.For(uncancelled, len(columns), func(_, j int) error {
		out[j] = p.means(columns[j])
		return nil
	})
	return out
}

// centres returns the pools' places among points that are listed as the rows are.
func (p *pools) centres(points nearby.Points) nearby.Points {
	out := nearby.Points{Dims: points.Dims, X: make([]float64, len(p.noise)*points.Dims)}
	for i, k := range p.pool {
		for d, x := range points.At(int32(i)) {
			out.X[int(k)*out.Dims+d] += p.weights[i] * x
		}
	}
	return out
}

// covariance returns that of the pools' means, given that of the rows.
func (p *pools) covariance(m *solver.Noise) *solver.Noise {
	out := &solver.Noise{Q: 1, Blocks: make([]float64, len(p.noise))}
	for i, k := range p.pool {
		out.Blocks[k] += p.weights[i] * p.weights[i] * m.Row(int(p.rows[i]))[0]
	}
	return out
}

// spread turns weights on the pools into those on the rows.
func (p *pools) spread(w []float64) []float64 {
	out := make([]float64, len(p.rows))
	for i, k := range p.pool {
		out[p.rows[i]] = p.weights[i] * w[k]
	}
	return out
}

// pooled is the problem whose rows are the pools of all the rows.
type pooled struct {
	*pools
	*conditional
}

// getPooled returns nil if the rule has no pools.
func (c *conditional) getPooled() *pooled {
	if c.appendix != nil {
		return c.appendedPools()
	}
	if c.layout.Rule.PoolInertia == 0 || !c.canPool() {
		return nil
	}
	p, _ := c.pooled.Get(func() (*pooled, error) {
		precision := precisions(c.ridge, c.order.rows)
		pool, count := nearby.Clusters(c.order.points, precision, c.order.bounds(), c.layout.Rule.PoolInertia)
		return c.pooledBy(newPools(c.order.rows, pool, count, precision)), nil
	})
	return p
}

// pooledBy takes pools that list the rows by rank, and so run from coarse to fine themselves.
func (c *conditional) pooledBy(p *pools) *pooled {
	columns, coordinates := p.meansOfEach(slices.Concat(c.data.Sites.X, c.data.Columns())), len(c.data.Sites.X)
	d := &solver.Data{Sites: &kernel.Sites{X: columns[:coordinates:coordinates]}, Q: 1, Y: columns[coordinates], H: columns[coordinates+1:]}
	inner := newConditional(d, c.model, &solver.Noise{Q: 1, Blocks: p.noise})
	inner.order = newOrdering(c.order.frame, arrays.Sequence[int32](d.Rows()), p.centres(c.order.points))
	inner.layout = c.layout
	inner.layout.Rule.PoolInertia = 0
	return &pooled{p, inner}
}

func (p *pooled) predictor(ctx context.Context, columns [][]float64, metrics []*solver.Noise) (*predictor, error) {
	if len(columns) > 0 {
		columns = p.meansOfEach(columns)
	}
	return p.newPredictor(ctx, columns, arrays.Map(metrics, p.covariance))
}

// leaveOutOfPools takes each row's own part out of the moments of f at its place. With their variance V, the row has the
// weight V/Λ in them, and A_ii = (1 − V/Λ)/Λ. It returns the ranks whose weight is too large for that to be precise.
func (c *conditional) leaveOutOfPools(ctx context.Context, p *pooled, columns [][]float64, metrics []*solver.Noise) (out *solver.Moments, heavy []int32, err error) {
	predictor, err := p.predictor(ctx, columns, metrics)
	if err != nil {
		return nil, nil, err
	}
	if out, err = predictor.Predict(ctx, solver.Query{Sites: c.data.Sites, Summand: solver.All, Variance: true}); err != nil {
		return nil, nil, err
	}
	if columns == nil {
		columns = c.data.Columns()
	}
	for rank, row := range c.order.rows {
		ridge := c.ridge.Row(int(row))[0]
		own := out.V[row] / ridge
		if !(math.Abs(own) < heavyWeight) {
			heavy = append(heavy, int32(rank))
		}
		out.V[row] = (own - 1) / ridge // negated, as a job leaves it
		for j, column := range columns {
			out.Means[j][row] = (column[row] - out.Means[j][row]) / ridge
		}
		for j, m := range metrics {
			out.Forms[j][row] = (out.Forms[j][row] + (1-2*own)*m.Row(int(row))[0]) / ridge / ridge
		}
	}
	return out, heavy, nil
}
