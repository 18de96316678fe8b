package model

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference/ep"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
	"github.com/gpfit/gpfit/notice"
)

// standins moves a problem's Gaussian stand-ins, while its parameters are learned and when it is conditioned.
type standins struct {
	ep.Propagation
	ctx     context.Context
	problem *problem
	// fittings are by output, and nil where it has no parameter of its own to learn.
	fittings []*likelihood.Fitting
	solvers  *auto.Chooser
	// choose gives the solver that learning uses.
	choose func(*kernel.Model) (solver.Solver, error)
}

// standinNotes are what the last sweeps found.
type standinNotes struct {
	// swept is false in a saved model, which has only the warnings that they gave.
	swept, unsettled bool
	// anchored cells are held by a weak prior, with these precisions.
	anchored []int
	anchors  []float64
}

// startStandins gives each cell that needs a stand-in the one that it brings, or else one for an f that is all but
// unknown. The likelihood's own parameters are those that were found, or if learning start from them, or from the rows.
func (p *problem) startStandins(ctx context.Context, given []ep.Standin, found *Learned, learning bool) (err error) {
	m, q := p.measured, p.data.Q
	if m == nil {
		return nil
	}
	s := &standins{ctx: ctx, problem: p, fittings: make([]*likelihood.Fitting, q)}
	s.Propagation = ep.Propagation{Measurements: m, Data: p.data, Var: make([]float64, len(m.y)), Cavities: make([]ep.Cavity, len(m.y))}
	p.moving, p.rows.Standin, m.unit = s, s.Var, p.unit
	lacking := false
	for o, family := range m.families {
		scale := math.Sqrt(p.variance[o])
		if family != nil {
			if err := s.startFamily(o, found, learning); err != nil {
				return err
			}
			scale = 1 / p.unit
		}
		s.Scale = append(s.Scale, scale)
		m.each(o, func(cell int) {
			switch {
			case !m.needsStandin(cell):
			case given != nil && given[cell].Var > 0:
				p.adopt(cell, given[cell])
			default:
				s.Var[cell], s.Cavities[cell], lacking = math.Inf(1), ep.Cavity{Var: p.variance[o]}, true
				if family != nil {
					s.Cavities[cell].Mean = (m.typical(o) - m.offset[cell]) / p.unit
				}
			}
		})
	}
	if lacking {
		err = s.Start(ctx)
	}
	p.data = s.Propagation.Data
	return err
}

func (s *standins) startFamily(o int, found *Learned, learning bool) (err error) {
	m := s.problem.measured
	var earlier *likelihood.Family
	if found != nil {
		if o < len(found.Likelihoods) {
			earlier, _ = likelihood.Parse(found.Likelihoods[o])
		}
		if earlier == nil || earlier.Name() != m.families[o].Name() || !earlier.Fixed() {
			if earlier = nil; !learning {
				return message.Errorf(message.BadData, "the model is damaged: it lacks the parameters of its likelihood")
			}
		}
	}
	if !learning || m.families[o].Fixed() {
		m.families[o] = cmp.Or(earlier, m.families[o])
		return nil
	}
	level := ep.Cavity{Mean: m.typical(o), Var: leastLinkSpread * leastLinkSpread}
	all := m.sample(o, func(int) ep.Cavity { return level })
	if s.fittings[o], err = m.families[o].Fitting(s.ctx, earlier, all, m.totals[o].y/float64(all.Len)); err == nil {
		m.families[o] = s.fittings[o].Family()
	}
	return err
}

// keepStandins takes those of a saved model as they are. It must have one for just the cells that need it.
func (p *problem) keepStandins(saved []ep.Standin) error {
	for cell := range p.data.Y {
		if needed := p.measured != nil && p.measured.needsStandin(cell); needed != (saved != nil && saved[cell].Var > 0) {
			return message.Errorf(message.BadData, "the model is damaged: its stand-ins are not those of its rows")
		}
	}
	p.moving, p.kept = nil, saved
	return nil
}

// adopt takes a stand-in on f's own scale.
func (p *problem) adopt(cell int, s ep.Standin) {
	p.data.Y[cell], p.rows.Standin[cell] = (s.Y-p.measured.offset[cell])/p.unit, s.Var/p.unit/p.unit
}

func (s *standins) Data() *solver.Data {
	if s.problem.data = s.Propagation.Data; s.solvers.Data != s.problem.data {
		s.solvers.Reobserve(s.problem.data)
	}
	return s.problem.data
}

func (s *standins) Correction() float64 { return s.Propagation.Correction }

func (s *standins) Settle(m *kernel.Model, n learn.NoiseModel, relativeJitter, tolerance float64, sweeps int) error {
	choose := func(*solver.Noise) (solver.Solver, error) { return s.choose(m) }
	_, err := s.Propagation.Settle(s.ctx, s.conditioner(m, n.(*noise.Model), relativeJitter, choose), ep.Settings{Tolerance: tolerance, Sweeps: sweeps})
	return err
}

func (s *standins) conditioner(m *kernel.Model, n *noise.Model, relativeJitter float64, choose func(*solver.Noise) (solver.Solver, error)) ep.Conditioner {
	return func(use func(solver.Conditional) error) error {
		data, blocks := s.Data(), n.For(s.problem.rows)
		_, err := learn.WithJitter(m, data, relativeJitter, func(jitter []float64) error {
			ridge := blocks
			if slices.Max(jitter) > 0 {
				ridge = blocks.PlusDiagonal(jitter)
			}
			chosen, err := choose(ridge)
			if err != nil {
				return err
			}
			conditional, err := chosen.Condition(s.ctx, m, ridge)
			if err != nil {
				return err
			}
			return use(conditional)
		})
		return err
	}
}

func (s *standins) Improve() (gain float64, err error) {
	m, moved := s.problem.measured, false
	for o, fitting := range s.fittings {
		if fitting == nil {
			continue
		}
		own, err := fitting.Improve(s.ctx, m.sample(o, func(cell int) ep.Cavity { return m.onLink(cell, s.Cavities[cell]) }))
		if err != nil {
			return 0, err
		}
		gain, m.families[o], moved = gain+own, fitting.Family(), true
	}
	if moved {
		err = s.Rematch(s.ctx, 1)
	}
	return gain, err
}

func (s *standins) Theta() (theta []float64) {
	for _, fitting := range s.fittings {
		if fitting != nil {
			theta = append(theta, fitting.Theta()...)
		}
	}
	return theta
}

func (s *standins) Move(theta []float64) {
	for o, fitting := range s.fittings {
		if fitting != nil {
			theta = fitting.Move(theta)
			s.problem.measured.families[o] = fitting.Family()
		}
	}
}

// recordFamilies adds the likelihood's own parameters to what was learned.
func (p *problem) recordFamilies(found *Learned) {
	if !likelihood.HasFamilies(p.spec.Likelihood) {
		return
	}
	for o, family := range p.measured.families {
		if found.Likelihoods = append(found.Likelihoods, family.String()); family == nil {
			continue
		}
		for _, v := range family.Values(likelihood.FamilyOf(p.spec.Likelihood, o)) {
			if p.data.Q > 1 {
				v.Name += "[" + p.spec.Outputs[o] + "]"
			}
			found.Parameters = append(found.Parameters, Parameter{Name: v.Name, Value: v.Value, Fixed: v.Fixed})
		}
	}
}

// settleStandins finds the final ones, with the solver that will answer queries. It puts them through their stored
// form, so that a saved model gives the very same numbers.
func (p *problem) settleStandins(solvers *auto.Chooser, m *kernel.Model, found *Learned) error {
	s := p.moving
	s.solvers = solvers
	settings := ep.Settings{Tolerance: min(leastSettled*max(float64(p.cells)/cheapCells, 1)*max(float64(p.cells)/cheapCells, 1), mostSettled), Sweeps: mostSweeps, FreeTrend: true}
	if p.spec.Rough {
		settings.Tolerance = mostSettled
	}
	settled, err := s.Propagation.Settle(s.ctx, s.conditioner(m, found.Noise, found.RelativeJitter, func(ridge *solver.Noise) (solver.Solver, error) {
		if err := solvers.Judge(s.ctx, m, ridge); err != nil {
			return nil, err
		}
		shape := ridge.Shape()
		method, err := solvers.Choose(m, shape, auto.Final)
		if err != nil {
			return nil, err
		}
		p.foreseeFinal(s.ctx, solvers, method, m, ridge, finalPasses)
		return solvers.Solver(method, m, shape), nil
	}), settings)
	if err != nil {
		return err
	}
	p.data, p.notes, p.kept = s.Propagation.Data, standinNotes{swept: true, unsettled: !settled, anchored: s.Anchored()}, make([]ep.Standin, len(s.Var))
	p.notes.anchors = arrays.Map(p.notes.anchored, s.Anchor)
	for cell, variance := range s.Var {
		if variance > 0 {
			p.kept[cell] = ep.Standin{Y: p.measured.offset[cell] + p.unit*p.data.Y[cell], Var: variance * p.unit * p.unit}
			p.adopt(cell, p.kept[cell])
			p.logJacobian += math.Log(p.unit) // a stand-in's density is a part of the correction, which has no unit
		}
	}
	p.logJacobian += s.Propagation.Correction
	s.Data()
	return nil
}

// Standins returns the Gaussian rows that are in the place of some cells, on f's scale, or nil.
func (f *Fitted) Standins() []ep.Standin { return f.kept }

// Family returns an output's, with its parameters, or nil if it has none.
func (p *problem) Family(o int) *likelihood.Family {
	if p.measured == nil {
		return nil
	}
	return p.measured.families[o]
}

// CensoredCells counts them.
func (f *Fitted) CensoredCells() (cells int) {
	for cell := 0; f.measured != nil && cell < len(f.measured.censored); cell++ {
		cells += arith.Bit(f.measured.censored[cell] != 0)
	}
	return cells
}

// The codes of the sweeps' warnings.
const separation, unsettledSweeps = "separation", "sweeps-not-converged"

// learnedWarnings leaves out those of a saved model's sweeps, once there have been others.
func (f *Fitted) learnedWarnings() []notice.Notice {
	return slices.DeleteFunc(slices.Clone(f.Learned.Warnings), func(w notice.Notice) bool {
		return f.notes.swept && (w.Code == separation || w.Code == unsettledSweeps)
	})
}

// ToSave returns what was learned, with the warnings of the sweeps, since a saved model makes none. source is as for RowWarnings.
func (f *Fitted) ToSave(source func(row int) message.Row) Learned {
	found := *f.Learned
	found.Warnings = append(f.learnedWarnings(), f.standinWarnings(source)...)
	return found
}

// standinWarnings takes source as RowWarnings does.
func (f *Fitted) standinWarnings(source func(row int) message.Row) (warnings []notice.Notice) {
	if cells := f.notes.anchored; len(cells) > 0 {
		q := f.data.Q
		warnings = append(warnings, message.New(separation, "the trend alone could fit some rows of %s ever better, such as row %d, as when a label has no event, only one "+
			"outcome or only censored rows, or a covariate parts the outcomes perfectly; a weak prior keeps the bands finite, so trust only the limit that faces the data",
			message.Column(f.spec.Outputs[cells[0]%q]), source(cells[0]/q)))
	}
	if f.notes.unsettled {
		warnings = append(warnings, message.New(unsettledSweeps, "the Gaussian rows that stand for the measurements were still changing after %d sweeps, "+
			"so the bands are rough; a kernel with less variance, or fewer terms in the trend, may settle", mostSweeps))
	}
	return warnings
}

const (
	// The last sweeps settle the cavities to a share of their sds, which grows from cheapCells on, as sweeps get dear.
	// What is left after the last is a fraction of that.
	leastSettled, mostSettled = 1e-3, 0.1
	mostSweeps                = 60
	// standinWords are held for each cell while they move: two of each of its measurement, stand-in, cavity and solve, and the kept form.
	standinWords = 10
	// leastLinkSpread is an sd of f that changes a mean by a thousandth.
	leastLinkSpread = 1e-3
)
