package dense

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// lightPivot, as a share of its variance, is so far above the floor that the general factor is sure to exist too.
const lightPivot = 1e-11

// light is the conditional of a handful of rows. It gives moments at a few sites from tiny's triangle, and makes
// the general one for any other question.
type light struct {
	data  *solver.Data
	model *kernel.Model
	ridge *solver.Noise
	// whitened has each column in turn.
	factor, whitened []float64
	gram             mat.SymDense
	logDet           float64
	general          lazy.Value[solver.Conditional]
}

// ConditionLightly is Condition, to rounding, for a handful of rows that are far from singular. Otherwise it returns nil.
// It may overwrite spare, which is nil or a conditional of its own that nobody holds any more.
func (s *exact) ConditionLightly(spare solver.Conditional, m *kernel.Model, ridge *solver.Noise) solver.Conditional {
	if !isTiny(s.data, ridge) {
		return nil
	}
	t := s.borrowTiny()
	defer t.release()
	if t.factorise(m, ridge, false) != nil {
		return nil
	}
	n, columns := s.data.Rows(), len(t.whitened)
	for i := range n {
		if row := triangleRow(t.factor, i); arrays.ShortDot(row[:i], row)*row[i]*row[i] > 1/lightPivot {
			return nil
		}
	}
	c, ok := spare.(*light)
	if !ok {
		c = &light{data: s.data, factor: make([]float64, len(t.factor)+columns*(n+columns))}
	}
	c.model, c.ridge, c.logDet, c.general = m, ridge, t.logDet, lazy.Value[solver.Conditional]{}
	all := append(c.factor[:0], t.factor...)
	for _, column := range t.whitened {
		all = append(all, column...)
	}
	gram := t.gram.RawSymmetric()
	c.factor, c.whitened, gram.Data = all[:len(t.factor)], all[len(t.factor):], append(all[len(all):], gram.Data...)
	c.gram.SetRawSymmetric(gram)
	return c
}

func (c *light) Gram(context.Context) (*mat.SymDense, float64, error) { return &c.gram, c.logDet, nil }

// askGeneral puts a question to the general conditional.
func askGeneral[T any](ctx context.Context, c *light, ask func(solver.Conditional) (T, error)) (none T, err error) {
	general, err := c.general.Get(func() (solver.Conditional, error) { return (&exact{data: c.data}).Condition(ctx, c.model, c.ridge) })
	if err != nil {
		return none, err
	}
	return ask(general)
}

func (c *light) Solve(ctx context.Context, columns [][]float64) ([][]float64, error) {
	return askGeneral(ctx, c, func(g solver.Conditional) ([][]float64, error) { return g.Solve(ctx, columns) })
}

func (c *light) Joint(ctx context.Context, a, b *kernel.Sites) (*mat.Dense, error) {
	return askGeneral(ctx, c, func(g solver.Conditional) (*mat.Dense, error) { return g.Joint(ctx, a, b) })
}

func (c *light) Weights(ctx context.Context, at *kernel.Sites) ([][]float64, error) {
	return askGeneral(ctx, c, func(g solver.Conditional) ([][]float64, error) { return g.Weights(ctx, at) })
}

func (c *light) LeaveOneOut(ctx context.Context, columns [][]float64, metrics []*solver.Noise) (*solver.Diagonal, error) {
	return askGeneral(ctx, c, func(g solver.Conditional) (*solver.Diagonal, error) { return g.LeaveOneOut(ctx, columns, metrics) })
}

func (c *light) Predictor(ctx context.Context, columns [][]float64, metrics []*solver.Noise) (solver.Predictor, error) {
	if columns == nil && metrics == nil {
		return c, nil
	}
	return askGeneral(ctx, c, func(g solver.Conditional) (solver.Predictor, error) { return g.Predictor(ctx, columns, metrics) })
}

// Predict takes the means as (L⁻¹k)ᵀ(L⁻¹R).
func (c *light) Predict(ctx context.Context, q solver.Query) (*solver.Moments, error) {
	n, sites, columns := c.data.Rows(), q.Sites.Len(), c.gram.SymmetricDim()
	if sites >= manySites || !q.Sites.Plain() {
		return askGeneral(ctx, c, func(g solver.Conditional) (*solver.Moments, error) {
			p, err := g.Predictor(ctx, nil, nil)
			if err != nil {
				return nil, err
			}
			return p.Predict(ctx, q)
		})
	}
	e := borrowEvaluator()
	defer e.release()
	summands, m := q.Summands(c.model), solver.NewMoments(sites, 1, columns, 0, q.Variance)
	e.w = arrays.Resized(e.w, sites*n)
	if summands.Block(e.w, n, kernel.Cells{Sites: q.Sites}, kernel.Cells{Sites: c.data.Sites}, &e.kernel); q.Variance {
		summands.AddVariances(m.V, q.Sites, &e.kernel)
	}
	for i := range sites {
		k := e.w[i*n:][:n]
		explained := substitute(c.factor, k, k)
		for j, mean := range m.Means {
			mean[i] = arrays.ShortDot(k, c.whitened[j*n:])
		}
		if q.Variance {
			m.V[i] -= explained
		}
	}
	return m, nil
}
