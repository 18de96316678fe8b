package dense

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// Patches returns a stage that takes some sets of rows for independent, and has the exact evidence of each.
// That is a composite likelihood: its gradient is unbiased, and its cost is in proportion to the sets.
func Patches(d *solver.Data, m *kernel.Model, sets [][]int32) solver.Stage {
	p, shared, cells := &patches{}, &exact{data: d}, 0
	stage := solver.Stage{Objective: p}
	for _, rows := range sets {
		o := &objective{solver: shared, data: subset(d, rows), rows: rows}
		own := observedCells(o.data)
		p.parts, cells, stage.Cost = append(p.parts, o), cells+own, stage.Cost+gradientCost(o.data, m, own)
	}
	share := float64(cells) / float64(observedCells(d))
	stage.Share, stage.Informs = min(share, 1), cells >= cellsPerParameter*len(m.Params())
	for _, o := range p.parts {
		o.scale = 1 / share
	}
	if stage.Share < 1 {
		stage.Rows = slices.Compact(slices.Sorted(slices.Values(slices.Concat(sets...))))
	}
	return stage
}

type patches struct {
	parts []*objective
	own   solver.Gradient // of one part
}

func (p *patches) Evidence(ctx context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (sum float64, err error) {
	if err := p.removeTrend(ctx, m, noise); err != nil {
		return 0, err
	}
	own := p.start(grad)
	for _, o := range p.parts {
		evidence, err := o.Evidence(ctx, m, noise, own)
		if err != nil {
			return 0, err
		}
		if sum += evidence; grad == nil {
			continue
		}
		floats.Add(grad.Kernel, own.Kernel)
		floats.Add(grad.Noise, own.Noise)
		if grad.Information != nil {
			floats.Add(grad.Information.Matrix, own.Information.Matrix)
		}
	}
	return sum, nil
}

// start clears grad, and returns one like it for a part. Both may be nil.
func (p *patches) start(grad *solver.Gradient) *solver.Gradient {
	if grad == nil {
		return nil
	}
	clear(grad.Kernel)
	clear(grad.Noise)
	p.own = solver.Gradient{Kernel: arrays.Resized(p.own.Kernel, len(grad.Kernel)), Noise: arrays.Resized(p.own.Noise, len(grad.Noise))}
	if info := grad.Information; info != nil {
		clear(info.Matrix)
		p.own.Information = &solver.Information{Slopes: info.Slopes, Matrix: make([]float64, len(info.Matrix))}
	}
	return &p.own
}

// removeTrend fits one trend to all parts, at the first parameters that can be factored, and leaves them its residuals.
// A trend for each would take its columns out of the noise many times over, and one for each θ needs a second pass.
func (p *patches) removeTrend(ctx context.Context, m *kernel.Model, noise *solver.Noise) error {
	columns := len(p.parts[0].data.H)
	if columns == 0 || len(p.parts) == 1 {
		return nil
	}
	gram := mat.NewSymDense(1+columns, nil)
	for _, o := range p.parts {
		w, own := o.solver.takeWorkspace(), o.sample(noise)
		w.reset(o.data, m, own)
		err := w.factorise(ctx, own)
		if o.solver.spare.Store(w); err != nil {
			return err
		}
		gram.AddSym(gram, &w.gram)
	}
	beta, _ := solver.Profile(gram, 0, 0)
	for _, o := range p.parts {
		for j, column := range o.data.H {
			simd.Axpy(o.data.Y, -beta[j], column)
		}
		o.data = &solver.Data{Sites: o.data.Sites, Q: o.data.Q, Y: o.data.Y}
	}
	return nil
}
