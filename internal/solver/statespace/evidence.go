package statespace

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/statespace/lanes"
)

// An objective is the exact evidence of a series, times scale.
type objective struct {
	data   *solver.Data
	series *series
	cells  int // observed in the series
	scale  float64
	chain  chain
}

func newObjective(d *solver.Data, s *series) *objective {
	o := &objective{data: d, series: s, cells: s.n, scale: float64(d.Rows()) / float64(s.n)}
	if d.Q > 1 {
		o.cells = 0
		for position := range s.n {
			for _, y := range d.Y[s.row(position)*d.Q:][:d.Q] {
				o.cells += int(bit(!math.IsNaN(y)))
			}
		}
	}
	return o
}

func (o *objective) Evidence(ctx context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	f, err := newForm(m)
	if err != nil {
		return 0, err
	}
	s, err := newSweep(question{data: o.data, form: f, noises: []*solver.Noise{noise}}, o.series, learning)
	if err != nil {
		return 0, err
	}
	if err := o.chain.run(ctx, s, joining{links: grad != nil, strict: true}); err != nil {
		return 0, err
	}
	β, evidence := solver.Profile(o.chain.end.gramMatrix(), o.chain.end.logDet, o.cells)
	if grad == nil {
		return o.scale * evidence, nil
	}
	// β maximises the evidence, so its own change adds nothing to the gradient.
	s.uniforms[s.mixture.at] = 1
	floats.ScaleTo(s.uniforms[s.mixture.at+1:][:len(β)], -1, β)
	return o.scale * evidence, o.gradient(ctx, s, grad)
}

// gramMatrix shares the belief's memory. Its upper triangle is the one that counts.
func (b *belief) gramMatrix() *mat.SymDense { return mat.NewSymDense(b.gram.rows, b.gram.v) }

func (o *objective) gradient(ctx context.Context, s *sweep, grad *solver.Gradient) error {
	perRow, q := s.byNoise.area == lanes.Tape, s.form.q
	// Each group sums into its own part, and the parts are added in order.
	values := len(s.form.values)
	size := values + q*q
	sums := make([]float64, s.groups()*size)
	err := s.smoothAll(ctx, o.chain.links, func(w *worker, index int) {
		for k := range values {
			sums[index*size+k] = o.scale * floats.Sum(w.State[s.byValue+k][:])
		}
		if perRow {
			s.scatterBlocks(grad.Noise, o.scale, w, &s.byNoise, 0)
			return
		}
		for k := range q * q {
			sums[index*size+values+k] = o.scale * floats.Sum(w.State[s.byNoise.slot(0, k/q, k%q)][:])
		}
	})
	if err != nil {
		return err
	}
	for at := size; at < len(sums); at += size {
		floats.Add(sums[:size], sums[at:][:size])
	}
	if !perRow {
		copy(grad.Noise, sums[values:size])
	}
	clear(grad.Kernel)
	s.form.addGradient(grad.Kernel, sums)
	return nil
}
