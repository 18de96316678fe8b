package split

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

type conditional struct {
	data   *solver.Data
	output []int
	parts  []*part
	own    []solver.Conditional
}

func (c *conditional) Gram(ctx context.Context) (*mat.SymDense, float64, error) {
	gram, total := mat.NewSymDense(1+len(c.data.H), nil), 0.0
	for o, part := range c.parts {
		own, logDet, err := c.own[o].Gram(ctx)
		if err != nil {
			return nil, 0, err
		}
		total += logDet
		for a, j := range part.columns {
			for b, k := range part.columns[:a+1] {
				gram.SetSym(j, k, gram.At(j, k)+own.At(a, b))
			}
		}
	}
	return gram, total, nil
}

func (c *conditional) Solve(ctx context.Context, columns [][]float64) ([][]float64, error) {
	out := arrays.Zeros(len(columns), len(c.data.Y))
	for o, part := range c.parts {
		solved, err := c.own[o].Solve(ctx, part.gatherAll(columns))
		if err != nil {
			return nil, err
		}
		for j, values := range solved {
			part.scatter(out[j], values)
		}
	}
	return out, nil
}

func (c *conditional) Joint(ctx context.Context, a, b *kernel.Sites) (*mat.Dense, error) {
	q := c.data.Q
	cov := mat.NewDense(a.Len()*q, b.Len()*q, nil)
	for o, own := range c.own {
		block, err := own.Joint(ctx, a, b)
		if err != nil {
			return nil, err
		}
		for i := range a.Len() {
			for j, v := range block.RawRowView(i) {
				cov.Set(i*q+o, j*q+o, v)
			}
		}
	}
	return cov, nil
}

func (c *conditional) Weights(ctx context.Context, at *kernel.Sites) ([][]float64, error) {
	out := arrays.Zeros(at.Len()*c.data.Q, len(c.data.Y))
	for o, part := range c.parts {
		weights, err := c.own[o].Weights(ctx, at)
		if err != nil {
			return nil, err
		}
		for i, w := range weights {
			part.scatter(out[i*c.data.Q+o], w)
		}
	}
	return out, nil
}

func (c *conditional) LeaveOneOut(ctx context.Context, columns [][]float64, metrics []*solver.Noise) (*solver.Diagonal, error) {
	out := solver.NewDiagonal(c.data, len(columns), len(metrics))
	for o, part := range c.parts {
		own, err := c.own[o].LeaveOneOut(ctx, part.gatherAll(columns), arrays.Map(metrics, part.noise))
		if err != nil {
			return nil, err
		}
		part.scatterBlocks(out.A, own.A)
		for j, values := range own.Solved {
			part.scatter(out.Solved[j], values)
		}
		for m, values := range own.Forms {
			part.scatterBlocks(out.Forms[m], values)
		}
	}
	return out, nil
}

type predictor struct {
	columns, metrics int
	own              []solver.Predictor
	places           [][]int // where each part's columns stand among all
}

func (c *conditional) Predictor(ctx context.Context, columns [][]float64, metrics []*solver.Noise) (solver.Predictor, error) {
	p := &predictor{columns: len(columns), metrics: len(metrics)}
	if columns == nil {
		p.columns = 1 + len(c.data.H)
	}
	for o, part := range c.parts {
		places, ownColumns := part.columns, [][]float64(nil)
		if columns != nil {
			// Most trend columns are zero in this output, and so are their means.
			places = nil
			for j, values := range part.gatherAll(columns) {
				if j == 0 || slices.ContainsFunc(values, func(v float64) bool { return v != 0 }) {
					places, ownColumns = append(places, j), append(ownColumns, values)
				}
			}
		}
		own, err := c.own[o].Predictor(ctx, ownColumns, arrays.Map(metrics, part.noise))
		if err != nil {
			return nil, err
		}
		p.own, p.places = append(p.own, own), append(p.places, places)
	}
	return p, nil
}

func (p *predictor) Predict(ctx context.Context, query solver.Query) (*solver.Moments, error) {
	q := len(p.own)
	out := solver.NewMoments(query.Sites.Len(), q, p.columns, p.metrics, query.Variance)
	spread := func(dst, values []float64, stride, offset int) {
		for i, v := range values {
			dst[i*stride+offset] = v
		}
	}
	for o, own := range p.own {
		moments, err := own.Predict(ctx, query)
		if err != nil {
			return nil, err
		}
		for k, j := range p.places[o] {
			spread(out.Means[j], moments.Means[k], q, o)
		}
		spread(out.V, moments.V, q*q, o*(q+1))
		for m := range out.Forms {
			spread(out.Forms[m], moments.Forms[m], q*q, o*(q+1))
		}
	}
	return out, nil
}

type refiner struct{ *conditional }

func (c refiner) Refine(ctx context.Context, column []float64) ([]float64, float64, error) {
	z, worst := make([]float64, len(column)), 0.0
	for o, part := range c.parts {
		own, residual, err := c.own[o].(solver.Refiner).Refine(ctx, part.gather(column))
		if err != nil {
			return nil, 0, err
		}
		part.scatter(z, own)
		worst = max(worst, residual)
	}
	return z, worst, nil
}

func (c refiner) Layout() *solver.Layout {
	layout := func(own solver.Conditional) *solver.Layout { return own.(solver.Refiner).Layout() }
	return &solver.Layout{Parts: arrays.Map(c.own, layout)}
}

// Corrected gives each output all the steps.
func (c refiner) Corrected(ctx context.Context, steps int, share float64) (_ solver.Conditional, err error) {
	next := &conditional{data: c.data, output: c.output, parts: c.parts, own: slices.Clone(c.own)}
	for o, own := range c.own {
		if corrector, ok := own.(solver.Corrector); ok && err == nil {
			next.own[o], err = corrector.Corrected(ctx, steps, share)
		}
	}
	return next.withAbilities(), err
}

// Accuracy is that of the worst output.
func (c refiner) Accuracy(ctx context.Context) (worst solver.Accuracy, err error) {
	for _, own := range c.own {
		if gauge, ok := own.(solver.Gauge); ok && err == nil {
			var a solver.Accuracy
			a, err = gauge.Accuracy(ctx)
			worst = worst.Worse(a)
		}
	}
	return worst, err
}
