package split

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// extender takes new rows at a cost that does not grow with the old ones, but for a copy at first.
type extender struct {
	*conditional
	// ridges has each part's ridge, if Extend made this.
	ridges []*solver.Noise
	// spare is set while the parts' arrays are this one's own, and nothing has been added behind them.
	spare atomic.Bool
}

func (c *extender) Extend(ctx context.Context, data *solver.Data, ridge *solver.Noise) (solver.Conditional, error) {
	next := &extender{conditional: &conditional{data: data, output: c.output, own: slices.Clone(c.own)}}
	inPlace, first := c.spare.Swap(false), c.data.Rows()
	added := &solver.Data{Sites: data.Sites.Slice(first, data.Rows()), Q: data.Q, Y: data.Y[first*data.Q:]}
	added.H = arrays.Map(data.H, func(column []float64) []float64 { return column[first*data.Q:] })
	for o, old := range c.parts {
		more := newPart(added, c.output, o)
		for k := range more.rows {
			more.rows[k] += int32(first)
		}
		grown := old.with(more, inPlace)
		switch before := old.data.Sites; {
		case len(grown.rows) == data.Rows():
			grown.data.Sites = data.Sites
		case data.Sites.Plain():
			// A part that had every row shares the whole problem's sites.
			grown.data.Sites = &kernel.Sites{X: arrays.AppendEach(before.X, more.data.Sites.X, inPlace && len(old.rows) < first)}
		default:
			grown.data.Sites = data.Sites.Select(grown.rows)
		}
		var own *solver.Noise
		if ridge.Uniform() || c.ridges == nil || c.ridges[o].Uniform() {
			own = grown.noise(ridge)
		} else {
			own = &solver.Noise{Q: 1, Blocks: arrays.Append(c.ridges[o].Blocks, more.noise(ridge).Blocks, inPlace)}
		}
		next.parts, next.ridges = append(next.parts, grown), append(next.ridges, own)
		if len(more.rows) > 0 {
			var err error
			if next.own[o], err = c.own[o].(solver.Extender).Extend(ctx, grown.data, own); err != nil {
				return nil, err
			}
		}
	}
	next.spare.Store(true)
	return next.whole(), nil
}

// whole also refines, if the parts do.
func (c *extender) whole() solver.Conditional {
	if _, ok := c.own[0].(solver.Refiner); !ok {
		return c
	}
	return struct {
		refiner
		solver.Extender
	}{refiner{c.conditional}, c}
}

// with returns the part with more rows, but no sites.
func (p *part) with(more *part, inPlace bool) *part {
	grown := *p
	grown.rows = arrays.Append(p.rows, more.rows, inPlace)
	grown.data = &solver.Data{Q: 1, Y: arrays.Append(p.data.Y, more.data.Y, inPlace), H: arrays.AppendEach(p.data.H, more.data.H, inPlace)}
	return &grown
}
