package gp

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// SampleOptions say what Sample draws.
type SampleOptions struct {
	Draws int
	Seed  uint64
	// Noise adds measurement noise to each draw of f.
	Noise bool
	// Derivative names an input x, to draw ∂f/∂x in place of f.
	Derivative string
	// Intervals ask for f's mean between two columns of the query.
	Intervals []Interval
	// Functions makes each draw a function that is fixed by the model, the seed and its number, so that it has the same
	// value at the same place in any query. See [Posterior.Functions].
	Functions bool
	Question
}

func (o SampleOptions) question() schema.Question {
	return schema.Question{
		Intervals: intervalsOf(o.Intervals), Derivative: o.Derivative, Noise: o.Noise,
		Population: o.Population, Contrast: o.Contrast.Column,
	}
}

// Draws are joint draws at the rows of a query.
type Draws struct {
	// Tables has one for each draw, with a column per output. A row with a missing input has NaN.
	Tables []table.Table
	// Keys has those of the tables' rows, for totals and averages.
	Keys     table.Table
	Warnings []Warning
}

// MaxDraws is the most draws that one call makes.
const MaxDraws = 1000000

func (o SampleOptions) validate(rows, q int, maxMemory int64) error {
	what := fmt.Sprintf("%d draws at %d rows", o.Draws, rows)
	return cmp.Or(
		message.Require(o.Draws > 0 && o.Draws <= MaxDraws, "{SampleOptions.Draws} must be from 1 to %d", MaxDraws),
		message.Require(!o.Functions || !o.Noise, "{SampleOptions.Noise} differs from one measurement to the next, so it is no part of {SampleOptions.Functions}"),
		message.Require(!o.Functions || !o.study().Summed(),
			"{SampleOptions.Functions} gives values at rows, and no contrast or total; the same {SampleOptions.Seed} gives the same functions, so add up their values"),
		memory.Check(what, 8*float64(1+arith.Bit(o.Functions))*float64(o.Draws)*float64(rows)*float64(q), maxMemory),
		o.study().Validate(),
	)
}

// emptyDraws returns draws that are NaN throughout.
func emptyDraws(draws, rows int, outputs []string) *Draws {
	out := make([]table.Table, draws)
	for k := range out {
		for _, name := range outputs {
			out[k] = append(out[k], table.Column{Name: name, Floats: arrays.NaNs(rows)})
		}
	}
	return &Draws{Tables: out}
}

// Sample returns joint draws of f at the rows of the query. The cost is linear in the rows, beyond
// a couple of thousand.
func (p *Posterior) Sample(ctx context.Context, at table.Table, opts SampleOptions) (*Draws, error) {
	if opts.study().Summed() {
		return sampleSums(ctx, p, at, opts)
	}
	if opts.Functions {
		return p.sample(at, opts, func(rows model.Rows, use drawUser) ([]notice.Notice, error) {
			if rows.Sites.Len() == 0 {
				return nil, nil
			}
			drawn, err := p.fitted.Functions(ctx, opts.Draws, opts.Seed)
			if err != nil {
				return nil, err
			}
			return drawn.Each(ctx, rows, use)
		})
	}
	return p.sample(at, opts, func(rows model.Rows, use drawUser) ([]notice.Notice, error) {
		return p.fitted.Sample(ctx, rows, opts.Noise, opts.Draws, opts.Seed, use)
	})
}

type drawUser = func(index int, draw []float64)

// sample reads a query, and puts the draws at its usable rows into tables.
func (p *Posterior) sample(at table.Table, opts SampleOptions, each func(model.Rows, drawUser) ([]notice.Notice, error)) (_ *Draws, err error) {
	defer typeUsage(&err)
	if err := opts.validate(at.Rows(), len(p.schema.Y), p.opts.MaxMemory); err != nil {
		return nil, err
	}
	q, err := p.schema.ReadQuery(at, opts.question())
	if err != nil {
		return nil, err
	}
	draws := emptyDraws(opts.Draws, at.Rows(), p.schema.Y)
	warnings, err := each(q.Rows, func(index int, draw []float64) {
		dst := draws.Tables[index]
		for cell, value := range draw {
			row := cell / len(dst)
			if q.Kept != nil {
				row = q.Kept[row]
			}
			dst[cell%len(dst)].Floats[row] = value
		}
	})
	if err != nil {
		return nil, err
	}
	draws.Warnings = warningsOf(append(q.Warnings, warnings...)...)
	return draws, nil
}
