package statespace

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// inform gives Σ ∂e·∂eᵀ/S + ½∂log S·∂log Sᵀ over the innovations e of the residual, whose variances are S. The
// derivatives are differences, which cost half a gradient each, so a long series gives only some runs.
func (o *objective) inform(ctx context.Context, mix []float64, information *solver.Information) error {
	m, noise, q := o.input.form.model, o.input.noises[0], o.data.Q
	count, rows := len(m.Params())+len(information.Slopes), o.series
	if size := max(firstSample, min(rows.n/count, mostInforming)); sampleSaving*size < rows.n {
		rows = rows.runs(size)
	}
	order := rows.order
	if order == nil {
		order = arrays.Sequence[int32](rows.n)
	}
	d := &solver.Data{Sites: o.data.Sites.Select(order), Q: q, Y: make([]float64, rows.n*q)}
	for j, column := range slices.Concat(o.data.Columns(), o.input.more) {
		simd.Axpy(d.Y, mix[j], arrays.GatherRows(column, order, q))
	}
	blocksOf := func(blocks []float64) []float64 {
		if noise.Uniform() {
			return slices.Clone(blocks)
		}
		return arrays.GatherRows(blocks, order, q*q)
	}
	sorted := &series{times: rows.times, n: rows.n, start: rows.start}
	moved := make([][]float64, count+1) // by each parameter, and last by none
	err := parallel.For(ctx, len(moved), func(_, i int) (err error) {
		theta, blocks := m.Theta(), blocksOf(noise.Blocks)
		if i < len(theta) {
			theta[i] += slopeStep
		} else if i < count {
			simd.Axpy(blocks, slopeStep, blocksOf(information.Slopes[i-len(theta)]))
		}
		moved[i], err = o.innovations(ctx, d, sorted, m.With(theta), &solver.Noise{Q: q, Blocks: blocks})
		return err
	})
	if err != nil {
		return err
	}
	white, root := moved[count][:len(d.Y)], moved[count][len(d.Y):]
	for _, slopes := range moved[:count] {
		for cell, r := range root {
			if r > 0 {
				byLog := slopes[len(root)+cell]/r - 1
				slopes[cell], slopes[len(root)+cell] = slopes[cell]-white[cell]*(1+byLog), math.Sqrt2*byLog
			}
		}
	}
	for k := range information.Matrix {
		information.Matrix[k] = simd.Dot(moved[k/count], moved[k%count])
	}
	floats.Scale(float64(o.data.Rows())/float64(rows.n)/(slopeStep*slopeStep), information.Matrix)
	return nil
}

// innovations returns e/√S for every cell of Y, and then 1/√S. Both are zero in a missing cell.
func (o *objective) innovations(ctx context.Context, d *solver.Data, rows *series, m *kernel.Model, noise *solver.Noise) ([]float64, error) {
	f, err := newLearningForm(m, o.input.form.negligible)
	if err != nil {
		return nil, err
	}
	s, err := newSweep(sweepInput{data: d, form: f, noises: []*solver.Noise{noise}}, rows, whitening)
	if err != nil {
		return nil, err
	}
	var c chain
	if err := c.run(ctx, s, chainOptions{links: true}); err != nil {
		return nil, err
	}
	out, w := make([]float64, 2*len(d.Y)), workers.Get().(*worker)
	defer workers.Put(w)
	for index := range s.groups() {
		if _, err := s.filterGroup(ctx, w, s.group(index), c.links); err != nil {
			return nil, err
		}
		for output := range d.Q {
			s.scatter(out[output:], d.Q, 1, w, s.tape.white.slot(0, output, 0))
			s.scatter(out[len(d.Y)+output:], d.Q, 1, w, s.tape.root.slot(0, output, 0))
		}
	}
	return out, nil
}
