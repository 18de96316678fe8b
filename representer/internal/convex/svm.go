package convex

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// machines solves a support vector machine for each pair of classes.
type machines struct {
	Problem
	each []*machine
}

// machine solves the dual of Σ max(0, 1 − y_i(f(x_i) + b)) + λ‖f‖² over f = L* β:
// maximise yᵀβ − βᵀKβ/2, with 0 ≤ y_i β_i ≤ C = 1/2λ, and Σβ = 0 if there is an intercept.
//
// Each round solves for a working set of rows, with their part of K in memory, and then updates
// the gradient of all rows with whole blocks of kernel values. No rows of K are cached.
type machine struct {
	dual
	l    space.Spanner
	rows []int
}

func newMachines(p Problem) *machines {
	hinge := p.Loss.(Hinge)
	s := &machines{Problem: p}
	for pair := range hinge.Pairs {
		m := &machine{dual: dual{intercept: p.H != nil}}
		for i, y := range p.Y {
			if sign := hinge.Sign(y, pair); sign != 0 {
				m.rows, m.y = append(m.rows, i), append(m.y, sign)
			}
		}
		m.l = p.L.(space.Spanner).WithOutputs(1)
		if len(m.rows) < len(p.Y) {
			m.l = m.l.Select(m.rows).(space.Spanner)
		}
		m.beta, m.g = make([]float64, len(m.y)), slices.Clone(m.y)
		s.each = append(s.each, m)
	}
	return s
}

func (s *machines) Solve(ctx context.Context, lambda float64, stop Stop) (*Solution, error) {
	n := len(s.Y)
	z, out := make([]float64, n*len(s.each)), &Solution{Intercept: make([]float64, len(s.each))}
	rounds := make([]int, len(s.each))
	err := parallel.For(ctx, len(s.each), func(_, pair int) (err error) {
		rounds[pair], err = s.each[pair].solve(ctx, 0.5/lambda, stop)
		return err
	})
	if err != nil {
		return nil, err
	}
	for pair, m := range s.each {
		b := m.offset()
		for k, i := range m.rows {
			z[pair*n+i] = m.beta[k]
			out.Loss += max(0, m.y[k]*(m.g[k]-b))
			out.Penalty += m.beta[k] * (m.y[k] - m.g[k])
		}
		out.Dimension += len(m.rows)
		out.Intercept[pair], out.Residual = b, max(out.Residual, m.gap())
	}
	out.F, out.Iterations = s.L.Adjoint(z), slices.Max(rounds)
	return out, nil
}

func (m *machine) solve(ctx context.Context, C float64, stop Stop) (rounds int, err error) {
	// With few features, a working set can turn w only a little once C is large. Raising C by
	// stages lets most rows reach their bounds while that is still cheap.
	if l, ok := m.l.(*space.Basis); ok && m.C == 0 && len(m.y) > 3*violators {
		squares := 0.0
		for _, phi := range l.Phi {
			squares += simd.Dot(phi, phi)
		}
		for stage := firstStage / squares; stage < C/2; stage *= 2 {
			if _, err := m.solveAt(ctx, stage, Stop{Tolerance: stageTolerance, Iterations: 1}); err != nil {
				return 0, err
			}
		}
	}
	return m.solveAt(ctx, C, stop)
}

func (m *machine) solveAt(ctx context.Context, C float64, stop Stop) (rounds int, err error) {
	m.rescale(C)
	// A round takes in a bounded number of rows, so the limit counts passes over all of them.
	for limit := stop.Iterations * (1 + len(m.y)/(2*violators)); rounds < limit; rounds++ {
		gap := m.gap()
		if gap <= stop.Tolerance {
			break
		}
		set := m.workingSet()
		tolerance := stop.Tolerance / 2
		if len(set) < len(m.y) {
			tolerance = max(tolerance, gap/gapDivisor)
		}
		if err := m.improve(ctx, set, tolerance); err != nil {
			return 0, err
		}
	}
	return rounds, nil
}

// rescale moves to a new C. Rows at the old bound mostly end at the new one, so β is scaled with it.
func (m *machine) rescale(C float64) {
	if top := largest(m.beta); top > 0 && (top == m.C || top > C) {
		for i, beta := range m.beta {
			m.beta[i] = beta / m.C * C
			m.g[i] = m.y[i] - (m.y[i]-m.g[i])/m.C*C
		}
	}
	m.C = C
}

// workingSet returns the rows that would gain most by rising and by falling, and those between their bounds.
func (m *machine) workingSet() []int {
	order := arrays.Sequence[int](len(m.y))
	if len(order) <= 3*violators {
		return order
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(m.g[b], m.g[a]), a-b) })
	var set []int
	chosen := make([]bool, len(order))
	rising, falling := 0, 0
	consider := func(i int, movable bool, count *int) {
		if free := m.canRise(i) && m.canFall(i); !chosen[i] && (free || movable && *count < violators) {
			set, chosen[i] = append(set, i), true
			if !free {
				*count++
			}
		}
	}
	for k := 0; k < len(order) && len(set) < maxWorkingSet-1; k++ {
		high, low := order[k], order[len(order)-1-k]
		consider(high, m.canRise(high), &rising)
		consider(low, m.canFall(low), &falling)
	}
	return set
}

// improve solves for the rows of the set, and updates the gradient of all.
func (m *machine) improve(ctx context.Context, set []int, tolerance float64) error {
	gram, err := m.l.Select(set).(space.Spanner).Span(ctx)
	if err != nil {
		return err
	}
	n := len(m.y)
	local := newSMO(gram[0].K, dual{space.Gather(m.y, n, set), space.Gather(m.beta, n, set), space.Gather(m.g, n, set), m.C, m.intercept})
	if err := local.solve(ctx, tolerance); err != nil {
		return err
	}
	var moved []int
	var change []float64
	for k, i := range set {
		if local.beta[k] != m.beta[i] {
			moved, change = append(moved, i), append(change, local.beta[k]-m.beta[i])
			m.beta[i] = local.beta[k]
		}
	}
	if len(moved) == 0 {
		return nil
	}
	dF, err := m.l.Apply(ctx, m.l.Select(moved).Adjoint(change))
	if err == nil {
		simd.Axpy(m.g, -1, dF)
	}
	return err
}

// dual is a point β of the dual problem, with the gradient g = y − Kβ.
type dual struct {
	y, beta, g []float64
	C          float64
	intercept  bool
}

func (d *dual) bounds(i int) (lower, upper float64) {
	if d.y[i] > 0 {
		return 0, d.C
	}
	return -d.C, 0
}

func (d *dual) canRise(i int) bool { _, upper := d.bounds(i); return d.beta[i] < upper }
func (d *dual) canFall(i int) bool { lower, _ := d.bounds(i); return d.beta[i] > lower }

// extremes returns the largest g of the rows that can rise, and the least of those that can fall.
// At the optimum b lies between them.
func (d *dual) extremes() (high, low float64) {
	high, low = math.Inf(-1), math.Inf(1)
	for i, g := range d.g {
		if g > high && d.canRise(i) {
			high = g
		}
		if g < low && d.canFall(i) {
			low = g
		}
	}
	return high, low
}

// gap is the largest violation of the optimality conditions, in units of the margin.
func (d *dual) gap() float64 {
	high, low := d.extremes()
	if d.intercept {
		return max(0, high-low)
	}
	return max(0, high, -low)
}

// offset returns b.
func (d *dual) offset() float64 {
	if !d.intercept || len(d.y) == 0 {
		return 0
	}
	if high, low := d.extremes(); !math.IsInf(high-low, 0) {
		return (high + low) / 2
	}
	return floats.Sum(d.y) / float64(len(d.y)) // a fold with one class
}
