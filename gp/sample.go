package gp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/kernel"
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
}

// Draws are joint draws at the rows of a query.
type Draws struct {
	// Tables has one for each draw, with a column per output. A row with a missing input has NaN.
	Tables   []table.Table
	Warnings []Warning
}

// MaxDraws is the most draws that one call makes.
const MaxDraws = 1000000

// Streams of random numbers, so that adding noise leaves the draws of f as they were.
const (
	pathStream = iota + 1
	noiseStream
)

func newRand(seed, stream uint64) *rand.Rand {
	// Seeds are often consecutive, and PCG wants its state well mixed.
	mixer := rand.NewPCG(seed, stream)
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

func (p *Posterior) sampler(f kriging.Query, seed uint64) kriging.Sampler {
	simulate := func(ctx context.Context, m *kernel.Model, at *kernel.Sites, draws int, rng *rand.Rand) ([][]float64, error) {
		return simulator(m, at).Simulate(ctx, m, at, draws, rng)
	}
	return kriging.Sampler{System: p.system, Query: f, Simulate: simulate, Rand: newRand(seed, pathStream)}
}

func (o SampleOptions) validate(rows, q int, maxMemory int64) error {
	what := fmt.Sprintf("%d draws at %d rows", o.Draws, rows)
	return cmp.Or(
		require(o.Draws > 0 && o.Draws <= MaxDraws, "--draws must be from 1 to %d", MaxDraws),
		memory.Check(what, 8*float64(o.Draws)*float64(rows)*float64(q), maxMemory),
	)
}

// emptyDraws returns draws that are NaN throughout.
func emptyDraws(draws, rows int, outputs []string) *Draws {
	out := make([]table.Table, draws)
	for k := range out {
		for _, name := range outputs {
			out[k] = append(out[k], table.Column{Name: name, Floats: nans(rows)})
		}
	}
	return &Draws{Tables: out}
}

// Sample returns joint draws of f at the rows of the query. The cost is linear in the rows, beyond
// a couple of thousand.
func (p *Posterior) Sample(ctx context.Context, at table.Table, opts SampleOptions) (*Draws, error) {
	if err := opts.validate(at.Rows(), p.data.Q, p.opts.MaxMemory); err != nil {
		return nil, err
	}
	q, err := p.schema.readQuery(at, p.opts, opts.Intervals, opts.Derivative, opts.Noise)
	if err != nil {
		return nil, err
	}
	draws := emptyDraws(opts.Draws, q.rows, p.schema.Y)
	f, err := p.functionals(q.places)
	if err != nil {
		return nil, err
	}
	if draws.Warnings = append(q.warnings, p.farWarnings(f.Sites)...); f.Sites.Len() == 0 {
		return draws, nil
	}
	moments, err := p.system.Moments(ctx, f, false, false)
	if err != nil {
		return nil, err
	}
	mean := p.toDataUnits(moments.Mean, f)
	addNoise := func([]float64) {}
	if opts.Noise {
		noise, rng := p.queryNoise(q, mean), newRand(opts.Seed, noiseStream)
		addNoise = func(draw []float64) { kriging.AddNoise([][]float64{draw}, noise, rng) }
	}
	next := 0
	err = p.sampler(f, opts.Seed).Each(ctx, opts.Draws, func(draw []float64) {
		addNoise(draw)
		p.writeDraw(draws.Tables[next], mean, draw, q.kept)
		next++
	})
	if err != nil {
		return nil, err
	}
	return draws, nil
}

func (p *Posterior) writeDraw(dst table.Table, mean, deviation []float64, rows []int) {
	for cell, m := range mean {
		row, value := cell/len(dst), m+p.unit*deviation[cell]
		if rows != nil {
			row = rows[row]
		}
		if p.opts.Log {
			value = math.Exp(value)
		}
		dst[cell%len(dst)].Floats[row] = value
	}
}
