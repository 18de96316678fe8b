// Package split solves outputs that decouple as q problems of n cells, not one of n·q.
package split

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Method returns base applied to each output on its own. The model must be decoupled, every noise
// diagonal, and output[j] the one output in which column j of the trend is not zero.
func Method(base solver.Method, output []int) solver.Method {
	m := base
	m.Check = func(d *solver.Data, model *kernel.Model) error {
		for o := range d.Q {
			if err := base.Check(newPart(d, output, o).data, model.Output(o)); err != nil {
				return err
			}
		}
		return nil
	}
	m.Cost = func(d *solver.Data, model *kernel.Model, options solver.Options) (bytes, operations float64) {
		for o := range d.Q {
			b, ops := base.Cost(newPart(d, output, o).data, model.Output(o), options)
			bytes, operations = bytes+b, operations+ops
		}
		return bytes, operations
	}
	m.New = func(d *solver.Data, options solver.Options) solver.Solver {
		s := &splitSolver{data: d, output: output}
		for o := range d.Q {
			part, own := newPart(d, output, o), options
			if options.Layout != nil {
				own.Layout = nil
				if len(options.Layout.Parts) == d.Q {
					own.Layout = options.Layout.Parts[o]
				}
			}
			s.parts, s.solvers = append(s.parts, part), append(s.solvers, base.New(part.data, own))
		}
		return s
	}
	return m
}

// part is the problem of one output, on the rows where it is observed.
type part struct {
	q, output int
	rows      []int32
	columns   []int // its place in the whole problem's Data.Columns()
	data      *solver.Data
}

func newPart(d *solver.Data, output []int, o int) *part {
	p := &part{q: d.Q, output: o, columns: []int{0}}
	for i := range d.Rows() {
		if !math.IsNaN(d.Y[i*d.Q+o]) {
			p.rows = append(p.rows, int32(i))
		}
	}
	p.data = &solver.Data{Sites: d.Sites, Q: 1, Y: p.gather(d.Y)}
	if len(p.rows) < d.Rows() {
		p.data.Sites = d.Sites.Select(p.rows)
	}
	for j, column := range d.H {
		if output[j] == o {
			p.columns, p.data.H = append(p.columns, j+1), append(p.data.H, p.gather(column))
		}
	}
	return p
}

func (p *part) gather(column []float64) []float64 { return p.pick(column, p.q, p.output) }

func (p *part) pick(values []float64, stride, offset int) []float64 {
	out := make([]float64, len(p.rows))
	for k, i := range p.rows {
		out[k] = values[int(i)*stride+offset]
	}
	return out
}

func (p *part) gatherAll(columns [][]float64) [][]float64 {
	out := make([][]float64, len(columns))
	for j, column := range columns {
		out[j] = p.gather(column)
	}
	return out
}

// put is the reverse of pick.
func (p *part) put(dst, values []float64, stride, offset int) {
	for k, i := range p.rows {
		dst[int(i)*stride+offset] = values[k]
	}
}

// scatter puts the part's values in a column over all cells.
func (p *part) scatter(column, values []float64) { p.put(column, values, p.q, p.output) }

// scatterBlocks puts the part's values on the diagonal of each row's block.
func (p *part) scatterBlocks(blocks, values []float64) { p.put(blocks, values, p.q*p.q, p.diagonal()) }

func (p *part) diagonal() int { return p.output * (p.q + 1) }

func (p *part) noise(n *solver.Noise) *solver.Noise {
	if n.Uniform() {
		return &solver.Noise{Q: 1, Blocks: []float64{n.Blocks[p.diagonal()]}}
	}
	return &solver.Noise{Q: 1, Blocks: p.pick(n.Blocks, p.q*p.q, p.diagonal())}
}

// information returns the part's own request, or nil for none.
func (p *part) information(whole *solver.Information) *solver.Information {
	if whole == nil {
		return nil
	}
	own := &solver.Information{Matrix: make([]float64, len(whole.Matrix))}
	for _, slope := range whole.Slopes {
		own.Slopes = append(own.Slopes, p.noise(&solver.Noise{Q: p.q, Blocks: slope}).Blocks)
	}
	return own
}

type splitSolver struct {
	data    *solver.Data
	output  []int
	parts   []*part
	solvers []solver.Solver
	// last is the level at which each part's stages end, once it is known.
	last map[int]int
}

// Reobserved is nil unless the parts' solvers are Reobservers.
func (s *splitSolver) Reobserved(d *solver.Data) solver.Solver {
	next := &splitSolver{data: d, output: s.output, last: s.last}
	for o, old := range s.solvers {
		part := newPart(d, s.output, o)
		part.data.Sites = s.parts[o].data.Sites
		own := solver.Reobserve(old, part.data)
		if own == nil {
			return nil
		}
		next.parts, next.solvers = append(next.parts, part), append(next.solvers, own)
	}
	return next
}

func (s *splitSolver) Stage(ctx context.Context, level int, m *kernel.Model) (solver.Stage, error) {
	sum := &objective{parts: s.parts}
	stage := solver.Stage{Objective: sum, Share: 1, Last: true, Informs: true}
	if level == 0 || s.last == nil {
		s.last = map[int]int{}
	}
	var suits []func(*kernel.Model) bool
	stage.Suits = func(m *kernel.Model) bool {
		return !slices.ContainsFunc(suits, func(own func(*kernel.Model) bool) bool { return !own(m) })
	}
	for o, own := range s.solvers {
		ownLevel := level
		if last, known := s.last[o]; known {
			ownLevel = min(level, last)
		}
		ownStage, err := own.Stage(ctx, ownLevel, m.Output(o))
		if err != nil {
			return solver.Stage{}, err
		}
		if ownStage.Last {
			s.last[o] = ownLevel
		}
		if ownStage.Suits != nil {
			suits = append(suits, func(m *kernel.Model) bool { return ownStage.Suits(m.Output(o)) })
		}
		stage.Informs = stage.Informs && ownStage.Informs
		sum.objectives = append(sum.objectives, ownStage.Objective)
		stage.Parts = append(stage.Parts, &objective{s.parts[o : o+1], []solver.Objective{ownStage.Objective}})
		stage.Share, stage.Cost, stage.Last = min(stage.Share, ownStage.Share), stage.Cost+ownStage.Cost, stage.Last && ownStage.Last
	}
	return stage, nil
}

func (s *splitSolver) Condition(ctx context.Context, m *kernel.Model, ridge *solver.Noise) (solver.Conditional, error) {
	c := &conditional{data: s.data, output: s.output, parts: s.parts, own: make([]solver.Conditional, len(s.parts))}
	for o, part := range s.parts {
		var err error
		if c.own[o], err = s.solvers[o].Condition(ctx, m.Output(o), part.noise(ridge)); err != nil {
			return nil, err
		}
	}
	return c.withAbilities(), nil
}

// withAbilities returns a whole that can do whatever the parts can.
func (c *conditional) withAbilities() solver.Conditional {
	switch c.own[0].(type) {
	case solver.Extender:
		return (&extender{conditional: c}).whole()
	case solver.Refiner:
		return refiner{c}
	}
	return c
}

type objective struct {
	parts      []*part
	objectives []solver.Objective
}

func (f *objective) Evidence(ctx context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	if grad != nil {
		clear(grad.Kernel)
		clear(grad.Noise)
		if grad.Information != nil {
			clear(grad.Information.Matrix)
		}
	}
	var total float64
	for k, part := range f.parts {
		ownNoise, ownGrad := part.noise(noise), (*solver.Gradient)(nil)
		if grad != nil {
			ownGrad = &solver.Gradient{Kernel: make([]float64, len(grad.Kernel)), Noise: make([]float64, len(ownNoise.Blocks))}
			ownGrad.Information = part.information(grad.Information)
		}
		value, err := f.objectives[k].Evidence(ctx, m.Output(part.output), ownNoise, ownGrad)
		if err != nil {
			return 0, err
		}
		total += value
		if grad == nil {
			continue
		}
		floats.Add(grad.Kernel, ownGrad.Kernel)
		if grad.Information != nil {
			floats.Add(grad.Information.Matrix, ownGrad.Information.Matrix)
		}
		if noise.Uniform() {
			grad.Noise[part.diagonal()] = ownGrad.Noise[0]
		} else {
			part.scatterBlocks(grad.Noise, ownGrad.Noise)
		}
	}
	return total, nil
}
