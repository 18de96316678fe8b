package gp

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
	"github.com/gpfit/gpfit/internal/solver/split"
	"github.com/gpfit/gpfit/internal/solver/statespace"
	"github.com/gpfit/gpfit/internal/solver/vecchia"
	"github.com/gpfit/gpfit/notice"
)

// purpose is what a solver is chosen for.
type purpose int

const (
	learning   purpose = iota // factors and inverts a dozen times or more
	finalSolve                // the one factorisation that ends a fit
)

// denseCells is the most cells' worth of work for which Auto takes the dense solver.
var denseCells = [...]int{learning: 8000, finalSolve: 25000}

func (s Solver) method() solver.Method {
	return map[Solver]solver.Method{Dense: dense.Method, StateSpace: statespace.Method, Vecchia: vecchia.Method}[s]
}

// chooser picks solvers for one problem, and makes each once.
type chooser struct {
	*problem
	layout *solver.Layout
	made   map[plan]solver.Solver
}

// plan is a solver, and whether it takes each output on its own.
type plan struct {
	Solver
	apart bool
}

// noiseShape is what a noise matrix lets a solver exploit.
type noiseShape struct {
	diagonal bool // no correlation between cells
	equal    bool // and the same for all outputs
}

func shapeOf(n *solver.Noise) noiseShape {
	shape := noiseShape{diagonal: n.Full == nil, equal: true}
	if n.Q == 1 {
		return shape
	}
	for block := range slices.Chunk(n.Blocks, n.Q*n.Q) {
		for k, v := range block {
			if k%(n.Q+1) == 0 {
				shape.equal = shape.equal && v == block[0]
			} else if v != 0 {
				return noiseShape{}
			}
		}
	}
	return shape
}

func (c *chooser) plan(s Solver, m *kernel.Model, shape noiseShape) plan {
	// The dense solver needs only one factor for outputs that are alike in every way.
	alike := s == Dense && c.opts.Outputs == Shared && shape.equal && c.cells == len(c.data.Y)
	return plan{s, c.data.Q > 1 && shape.diagonal && m.Decoupled() && !alike}
}

func (c *chooser) method(p plan) solver.Method {
	if p.apart {
		return split.Method(p.method(), c.columnOutputs())
	}
	return p.method()
}

func (c *chooser) options() solver.Options {
	return solver.Options{Seed: c.opts.Seed, Neighbors: c.opts.Neighbors, Inducing: c.opts.Inducing, Layout: c.layout}
}

func (c *chooser) solver(p plan) solver.Solver {
	if c.made == nil {
		c.made = map[plan]solver.Solver{}
	}
	if c.made[p] == nil {
		c.made[p] = c.method(p).New(c.data, c.options())
	}
	return c.made[p]
}

// cost returns the operations of one evaluation, or why the solver cannot be used.
func (c *chooser) cost(s Solver, m *kernel.Model, shape noiseShape, use purpose) (float64, error) {
	if c.rows.Full != nil && s != Dense {
		return 0, fmt.Errorf("the %s solver takes no correlated observations; the dense solver does", s)
	}
	method := c.method(c.plan(s, m, shape))
	if err := method.Check(c.data, m); err != nil {
		return 0, fmt.Errorf("%w; --solver auto takes another", err)
	}
	options := c.options()
	options.Final, options.EqualNoise = use == finalSolve, shape.diagonal && shape.equal
	bytes, operations := method.Cost(c.data, m, options)
	if c.opts.Lambda > 0 && options.Final {
		bytes *= 2 // the evidence is under N, and the fit under Λ
	}
	err := memory.Check(fmt.Sprintf("the %s solver on %d rows", s, c.data.Rows()), bytes+c.bytes(), c.opts.MaxMemory)
	if err != nil && s == Dense && c.rows.Full == nil {
		err = fmt.Errorf("%w; --solver auto needs memory only in proportion to the rows", err)
	}
	return operations, err
}

// bytes is the memory that the problem itself holds.
func (p *problem) bytes() float64 {
	return 8 * float64(p.data.Rows()*len(p.set.Table)+len(p.data.Y)*(1+len(p.data.H))+2*len(p.rows.Own))
}

// choose returns the solver to use.
func (c *chooser) choose(m *kernel.Model, shape noiseShape, use purpose) (Solver, error) {
	if c.opts.Solver != Auto {
		_, err := c.cost(c.opts.Solver, m, shape, use)
		return c.opts.Solver, err
	}
	denseCost, denseErr := c.cost(Dense, m, shape, use)
	if c.rows.Full != nil {
		return Dense, denseErr
	}
	// The allowance is for the part of the cost that is not the n³.
	denseSuits := denseErr == nil && denseCost <= 1.1*math.Pow(float64(denseCells[use]), 3)
	if cost, err := c.cost(StateSpace, m, shape, use); err == nil && (!denseSuits || cost < denseCost) {
		return StateSpace, nil
	}
	if denseSuits {
		return Dense, nil
	}
	_, err := c.cost(Vecchia, m, shape, use)
	if limit := (*notice.LimitError)(nil); errors.As(err, &limit) && denseErr == nil {
		return Dense, nil
	}
	return Vecchia, err
}

// simulator returns the method that draws from the prior at the given sites.
func simulator(m *kernel.Model, at *kernel.Sites) solver.Method {
	const mostDense = 3000
	switch {
	case statespace.Method.Check(&solver.Data{Sites: at, Q: m.Q()}, m) == nil:
		return statespace.Method
	case at.Len()*m.Q() <= mostDense:
		return dense.Method
	}
	return vecchia.Method
}
