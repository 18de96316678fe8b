package gp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/table"
)

// appender adds rows to a model's columns. The first Update of a model may use their spare
// capacity, which makes a chain of updates O(1) each; any other must copy.
type appender struct{ inPlace bool }

func (a appender) dataset(old, more dataset) (dataset, error) {
	old.Table = slices.Clone(old.Table)
	for j := range old.Table {
		c, next, err := table.Unify(old.Table[j], more.Table[j])
		if err != nil {
			return old, err
		}
		c.Ints, c.Floats = arrays.Append(c.Ints, next.Ints, a.inPlace), arrays.Append(c.Floats, next.Floats, a.inPlace)
		old.Table[j] = c
	}
	old.Operators, old.weight = arrays.Append(old.Operators, more.Operators, a.inPlace), arrays.Append(old.weight, more.weight, a.inPlace)
	return old, nil
}

func (a appender) data(old, more *solver.Data) *solver.Data {
	out := &solver.Data{Q: old.Q, Y: arrays.Append(old.Y, more.Y, a.inPlace), H: arrays.AppendEach(old.H, more.H, a.inPlace)}
	if old.Sites.Plain() && more.Sites.Plain() {
		out.Sites = &kernel.Sites{X: arrays.AppendEach(old.Sites.X, more.Sites.X, a.inPlace)}
	} else {
		out.Sites = old.Sites.Concat(more.Sites)
	}
	return out
}

func (a appender) noiseRows(old, more *noise.Rows) *noise.Rows {
	return &noise.Rows{
		N: old.N + more.N, Own: arrays.Append(old.Own, more.Own, a.inPlace), Label: arrays.Append(old.Label, more.Label, a.inPlace),
		Varies: arrays.AppendEach(old.Varies, more.Varies, a.inPlace), Weight: arrays.Append(old.Weight, more.Weight, a.inPlace),
		Along: arrays.Append(old.Along, more.Along, a.inPlace),
	}
}

// extensible reports whether the solver's state and the trend's columns can serve for more rows.
func (p *Posterior) extensible(added dataset) bool {
	_, ok := p.system.Conditional.(solver.Extender)
	outgrown := p.solved.Solver == Dense && p.opts.Solver == Auto && len(p.data.Y)+added.Table.Rows()*p.data.Q > denseCells[finalSolve]
	return ok && !outgrown && p.data.Rows() > 1 && added.Table.Rows() > 0 &&
		(p.system.Ridge == nil || p.underNoise != nil) && len(p.dropped)+len(p.flat) == 0 &&
		p.set.between == nil && p.set.Vectors == nil && added.Vectors == nil
}

// extend returns the model with rows appended, or nil if it must be conditioned anew.
func (p *Posterior) extend(ctx context.Context, added dataset, settings Options) (*Posterior, error) {
	if !p.extensible(added) {
		return nil, nil
	}
	m, _, err := p.schema.measure(added, settings)
	if label := (*unseenLabel)(nil); errors.As(err, &label) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	grown := *p.problem
	cells, logJacobian := grown.transform(m)
	grown.opts, grown.cells, grown.logJacobian = settings, p.cells+cells, p.logJacobian+logJacobian
	grown.opts.Progress = nil
	values := termValues(p.terms, m.places)
	trend.Subtract(m.y, p.data.Q, p.columns, values)
	data, rows, err := grown.inModelUnits(m, values)
	if err != nil {
		return nil, err
	}
	rows.Weight = added.weight
	moreNoise := p.jittered(p.found.Noise.For(rows))
	if shape, old := shapeOf(moreNoise), p.shape; (rows.Along == nil) != (p.rows.Along == nil) ||
		old.diagonal && !shape.diagonal || !data.Sites.Plain() && p.solved.Solver.method().Check(data, p.model) != nil {
		return nil, p.model.Check(data.Sites)
	}
	a := appender{inPlace: p.spare.Swap(false)}
	if grown.set, err = a.dataset(p.set, added); err != nil {
		return nil, err
	}
	grown.data, grown.rows = a.data(p.data, data), a.noiseRows(p.rows, rows)
	next := &Posterior{problem: &grown, found: p.found, solved: p.solved, model: p.model, shape: p.shape, appended: true}
	for d, more := range extentOf(data.Sites) {
		next.extent = append(next.extent, [2]float64{min(p.extent[d][0], more[0]), max(p.extent[d][1], more[1])})
	}
	allNoise := p.system.Noise
	if !allNoise.Uniform() {
		allNoise = &solver.Noise{Q: allNoise.Q, Blocks: arrays.Append(allNoise.Blocks, moreNoise.Blocks, a.inPlace)}
	}
	if err := next.extendSystem(ctx, p, allNoise); errors.Is(err, solver.ErrSingular) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	next.spare.Store(true)
	return next.ready(), nil
}

func (p *Posterior) extendSystem(ctx context.Context, old *Posterior, noise *solver.Noise) (err error) {
	if p.solved.Solver == Dense {
		// The old factor lives beside the new one, so this takes as much memory as learning does.
		if _, err := (&chooser{problem: p.problem}).cost(Dense, p.model, shapeOf(noise), learning); err != nil {
			return err
		}
	}
	parts := old.system.Parts
	parts.Data, parts.Noise = p.data, noise
	if old.underNoise != nil {
		if p.underNoise, err = old.underNoise.(solver.Extender).Extend(ctx, p.data, noise); err != nil {
			return err
		}
	}
	if parts.Conditional, err = parts.Conditional.(solver.Extender).Extend(ctx, p.data, cmp.Or(parts.Ridge, noise)); err != nil {
		return err
	}
	return p.assemble(ctx, parts, false)
}

// robustWeights judges new rows by how well the model predicts them. It is nil unless the fit is robust.
func (p *Posterior) robustWeights(ctx context.Context, added dataset) ([]float64, error) {
	if p.set.weight == nil {
		return nil, nil
	}
	weights, q := make([]float64, added.Table.Rows()), p.data.Q
	// A row with a new label has no prediction to judge it by, and keeps its whole weight.
	t, err := p.tryRows(ctx, p.schema.skippingUnseen(), added, BandOptions{Bands: Predictive, Level: 0.5})
	if err != nil {
		return nil, err
	}
	for i := range weights {
		var square float64
		var cells int
		for cell := i * q; cell < (i+1)*q; cell++ {
			y := t.y[cell]
			if p.opts.Log {
				y = math.Log(y)
			}
			if z := (y - t.mean[cell]) / t.sd[cell]; finite(z) {
				square, cells = square+z*z, cells+1
			}
		}
		weights[i], _ = likelihood.Mixture(square, cells)
	}
	return weights, nil
}
