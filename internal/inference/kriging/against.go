package kriging

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Against gives the latent covariances of one output with its values at some fixed sites, for query after query.
type Against struct {
	*System
	anchors Query
	output  int
	// predictor, unless it is nil, kriges Y, H and then k(a) for each anchor a, whose G·r(a) is in trend.
	predictor solver.Predictor
	trend     [][]float64
}

// Against prepares for queries. With direct, which is for an exact solver that can hold a column for each anchor, a
// query then costs no solve: its covariance is k(x,a) − w₀(x)ᵀk(a) + r(x)ᵀG·r(a).
func (s *System) Against(ctx context.Context, anchors Query, output int, direct bool) (*Against, error) {
	a := &Against{System: s, anchors: anchors, output: output}
	if !direct || s.Ridge != nil {
		return a, nil
	}
	r, err := s.residualBasis(ctx, anchors)
	if err != nil {
		return nil, err
	}
	p := len(s.Beta)
	a.trend = arrays.Zeros(anchors.Sites.Len(), p)
	for k, gr := range a.trend {
		for j := range gr {
			gr[j] = floats.Dot(s.g[j*p:][:p], r[k*s.Data.Q+output])
		}
	}
	a.predictor, err = s.Conditional.Predictor(ctx, append(s.Data.Columns(), a.prior(kernel.AllCells(s.Data.Sites, s.Data.Q), len(s.Data.Y))...), nil)
	return a, err
}

// cellsOf returns those of the one output.
func (a *Against) cellsOf(sites *kernel.Sites) kernel.Cells {
	cells := kernel.Cells{Sites: sites}
	for i := 0; a.Data.Q > 1 && i < sites.Len(); i++ {
		cells.Site, cells.Output = append(cells.Site, int32(i)), append(cells.Output, int32(a.output))
	}
	return cells
}

// prior returns, for each anchor, K with so many cells.
func (a *Against) prior(cells kernel.Cells, count int) [][]float64 {
	k := make([][]float64, a.anchors.Sites.Len())
	flat := make([]float64, len(k)*count)
	a.Model.Active().Block(flat, count, a.cellsOf(a.anchors.Sites), cells, new(kernel.Workspace))
	for j := range k {
		k[j] = flat[j*count:][:count:count]
	}
	return k
}

// Cov returns, for each anchor, its covariance with each site of a query.
func (a *Against) Cov(ctx context.Context, query Query) ([][]float64, error) {
	if a.predictor == nil {
		return a.byJoint(ctx, query)
	}
	raw, err := a.predictor.Predict(ctx, solver.Query{Sites: query.Sites, Summand: solver.All})
	if err != nil {
		return nil, err
	}
	sites, q, p := query.Sites.Len(), a.Data.Q, len(a.Beta)
	cov, r, row := a.prior(a.cellsOf(query.Sites), sites), arrays.Zeros(p, sites), a.newRowAlgebra()
	for i := range sites {
		row.load(raw.Means, query.H, i)
		for j, v := range row.row(a.output) {
			r[j][i] = v
		}
	}
	for k, c := range cov {
		explained := raw.Means[1+p+k][a.output:]
		for i := range c {
			c[i] -= explained[i*q]
		}
		for j, gr := range a.trend[k] {
			floats.AddScaled(c, gr, r[j])
		}
	}
	return cov, nil
}

func (a *Against) byJoint(ctx context.Context, query Query) ([][]float64, error) {
	joint, err := a.Latent(ctx, a.anchors, query)
	if err != nil {
		return nil, err
	}
	q, cov := a.Data.Q, arrays.Zeros(a.anchors.Sites.Len(), query.Sites.Len())
	for k, c := range cov {
		for i := range c {
			c[i] = joint.At(k*q+a.output, i*q+a.output)
		}
	}
	return cov, nil
}
