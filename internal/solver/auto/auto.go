// Package auto chooses among the solvers, by the abilities and costs that each declares. It is the only
// package that knows their names.
package auto

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
	"github.com/gpfit/gpfit/internal/solver/grouped"
	"github.com/gpfit/gpfit/internal/solver/split"
	"github.com/gpfit/gpfit/internal/solver/statespace"
	"github.com/gpfit/gpfit/internal/solver/vecchia"
	"github.com/gpfit/gpfit/notice"
)

// methods lists the solvers. The first is the oracle: exact, and able to take any problem that fits.
var methods = []solver.Method{
	dense.Method,
	statespace.Method,
	exactBasis,
	vecchiaBasis,
	grouped.Method,
	grouped.Coarse,
	vecchia.WithPatches(dense.Patches),
}

// Any is the name that leaves the choice to this package.
const Any = "auto"

// Names lists Any and then each solver.
func Names() []string {
	names := []string{Any}
	for _, m := range methods {
		names = append(names, m.Name)
	}
	return names
}

// Named returns a solver, or the zero Method for a name that is none's.
func Named(name string) solver.Method {
	if i := slices.IndexFunc(methods, func(m solver.Method) bool { return m.Name == name }); i >= 0 {
		return methods[i]
	}
	return solver.Method{}
}

// Oracle is the solver that is exact for every problem.
func Oracle() solver.Method { return methods[0] }

// Purpose is what a solver is chosen for.
type Purpose int

// The purposes.
const (
	Learning Purpose = iota // factors and inverts several times
	Final                   // the one factorisation that ends a fit
)

// Problem is what a solver is wanted for.
type Problem struct {
	Data *solver.Data
	// Inputs counts them as the user does, without the coordinates that the globe adds.
	Inputs int
	// Output is the output to which each column of H belongs.
	Output []int
	// Correlated says that the noise correlates different rows.
	Correlated bool
	// Uneven says that the rows differ in their noise.
	Uneven bool
	// Alike says that the outputs share one kernel, and that no cell is missing.
	Alike bool
	// Ridged says that a final solve takes two factors: one under N for the evidence, and one under Λ.
	Ridged bool

	// Name is that of the solver that the user asked for, or Any.
	Name    string
	Options solver.Options
	// Held is the bytes that are in use besides the solver's, under the limit MaxMemory.
	Held      float64
	MaxMemory int64
	// Gate, unless it is nil, is asked once a solver is settled on. It has no say in the choice.
	Gate memory.Gate
}

// Chooser picks solvers for one problem, and makes each once.
type Chooser struct {
	Problem
	made    map[plan]solver.Solver
	verdict verdict
	learner solver.Method // the latest that Learner chose
}

// New returns a chooser that has made no solver yet.
func New(p Problem) *Chooser { return &Chooser{Problem: p, made: map[plan]solver.Solver{}} }

// Reobserve turns the chooser to other values in the same cells. The solvers that it has returned are not to be used again.
func (c *Chooser) Reobserve(d *solver.Data) {
	c.Data = d
	for p, s := range c.made {
		c.made[p] = solver.Reobserve(s, d)
	}
}

// plan is a solver, and whether it takes each output on its own.
type plan struct {
	name  string
	apart bool
}

func (c *Chooser) plan(method solver.Method, m *kernel.Model, shape solver.Shape) (plan, solver.Method) {
	oneFactor := method.SharesFactor && c.Alike && shape.Equal
	if c.Data.Q > 1 && shape.Diagonal && m.Decoupled() && !oneFactor {
		return plan{method.Name, true}, split.Method(method, c.Output)
	}
	return plan{method.Name, false}, method
}

// Solver returns the method's solver for this kernel and noise.
func (c *Chooser) Solver(method solver.Method, m *kernel.Model, shape solver.Shape) solver.Solver {
	p, method := c.plan(method, m, shape)
	if c.made[p] == nil {
		c.made[p] = method.New(c.Data, c.Options)
	}
	return c.made[p]
}

// Cost returns the operations of one evaluation, or why the method cannot be used.
func (c *Chooser) Cost(method solver.Method, m *kernel.Model, shape solver.Shape, use Purpose) (float64, error) {
	if c.Correlated && !method.Correlated {
		return 0, message.Errorf(solver.Unsupported, "the %s solver takes no correlated observations; the %s solver does", method.Name, Oracle().Name)
	}
	_, method = c.plan(method, m, shape)
	if err := method.Check(c.Data, m); err != nil {
		return 0, message.Errorf(solver.Unsupported, "%w; {Options.Solver=auto} takes another", err)
	}
	bytes, operations := c.needs(method, m, shape, use)
	err := memory.Checkf(bytes+c.Held, c.MaxMemory, "the %s solver on %d rows", method.Name, c.Data.Rows())
	if err != nil && method.Cubic && !c.Correlated {
		err = message.Errorf("", "%w; {Options.Solver=auto} needs memory only in proportion to the rows", err)
	}
	return operations, err
}

// needs takes the method as plan gives it.
func (c *Chooser) needs(method solver.Method, m *kernel.Model, shape solver.Shape, use Purpose) (bytes, operations float64) {
	options := c.Options
	options.Final, options.EqualNoise = use == Final, shape.Diagonal && shape.Equal
	if bytes, operations = method.Cost(c.Data, m, options); c.Ridged && options.Final {
		bytes *= 2
	}
	return bytes, operations
}

// Admit asks the gate for a method whose Cost has no fault.
func (c *Chooser) Admit(method solver.Method, m *kernel.Model, shape solver.Shape, use Purpose) error {
	if c.Gate == nil {
		return nil
	}
	_, method = c.plan(method, m, shape)
	bytes, _ := c.needs(method, m, shape, use)
	factor := 0.0
	if rows := float64(c.Data.Rows()); method.Cubic {
		factor = min(4*rows*rows, bytes) // the least that one output keeps
	}
	return c.Gate(bytes+c.Held, factor)
}

// Choose returns the solver that the user named. Otherwise it takes the cheapest exact one, unless that
// is dear, and an approximate one fits in memory and has not been judged too coarse.
func (c *Chooser) Choose(m *kernel.Model, shape solver.Shape, use Purpose) (solver.Method, error) {
	method, err := c.choose(m, shape, use)
	if err == nil {
		err = c.Admit(method, m, shape, use)
	}
	if err == nil && use == Learning {
		method = c.onEvenRows(method, m, shape)
	}
	return method, err
}

func (c *Chooser) choose(m *kernel.Model, shape solver.Shape, use Purpose) (solver.Method, error) {
	if c.Name != Any {
		_, err := c.Cost(Named(c.Name), m, shape, use)
		return Named(c.Name), err
	}
	exact, cost := c.cheapestExact(m, shape, use)
	affordable := !math.IsInf(cost, 1)
	if affordable && !(exact.Cubic && c.worthApproximating(m, cost, use)) {
		return exact, nil
	}
	_, slowErr := c.Cost(Oracle(), m, shape, use)
	refusal := slowErr
	for _, method := range methods {
		if !method.Exact && (method.Correlated || !c.Correlated) && (!affordable || measurable(method, m)) {
			var own float64
			if own, refusal = c.Cost(method, m, shape, use); refusal == nil && leastSaving*own < cost {
				return method, nil
			}
		}
	}
	if affordable {
		return exact, nil
	}
	if _, tooLarge := errors.AsType[*notice.LimitError](refusal); tooLarge && slowErr == nil {
		return Oracle(), nil
	}
	return Oracle(), refusal
}

// cheapestExact returns a cost of +Inf if no exact solver is affordable.
func (c *Chooser) cheapestExact(m *kernel.Model, shape solver.Shape, use Purpose) (best solver.Method, least float64) {
	least = math.Inf(1)
	for _, method := range methods {
		if !method.Exact {
			continue
		}
		cost, err := c.Cost(method, m, shape, use)
		if method.Structured && cost > structuredCost(len(c.Data.Y), use) {
			continue
		}
		if err == nil && cost < least && (!method.Cubic || cost <= cube(cubicCells[use])) {
			best, least = method, cost
		}
		if least < trivialCost {
			break
		}
	}
	return best, least
}

// structuredCost is the most that a structured solver is given. Beyond it, the others are weighed as if it had refused.
func structuredCost(cells int, use Purpose) float64 {
	return cube(structuredCells[use]) + structuredPerCell[use]*float64(cells)
}

// Outgrows reports whether a model that has this many cells should leave the solver that it began with.
func (p Problem) Outgrows(method solver.Method, cells int) bool {
	return method.Cubic && p.Name == Any && float64(cells) > cubicCells[Final]
}

// Simulate draws from the prior: by an exact method that is linear in the sites, or else by the oracle
// if they are few, or else approximately.
func Simulate(ctx context.Context, m *kernel.Model, at *kernel.Sites, draws int, rng *rand.Rand) ([][]float64, error) {
	data, best := &solver.Data{Sites: at, Q: m.Q()}, Oracle()
	for _, method := range methods {
		if method.Cubic || method.Structured || isBasis(method) || !method.Exact && at.Len()*m.Q() <= cubicDrawCells || method.Check(data, m) != nil {
			continue
		}
		if best.Cubic || method.Exact && !best.Exact {
			best = method
		}
	}
	return best.Simulate(ctx, m, at, draws, rng)
}

// LessMemory is advice for work that holds the factors of many models.
var LessMemory = message.New("", "use {Options.Solver=vecchia}")
