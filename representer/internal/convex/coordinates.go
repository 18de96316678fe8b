package convex

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/linalg"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// coordinates minimises a smooth loss plus any penalty over the coordinates of S_proj(A).
// Each round checks the optimality conditions of every weight, lets the worst violators into a
// working set, and minimises a quadratic model of the loss on that set.
//
// The variables are the intercepts, if any, and then the weights.
type coordinates struct {
	Problem
	basis  *space.Basis
	kept   []int
	total  int // the dimension of H
	free   int // the number of intercepts
	memory int64

	w, F []float64
	// floor has the rounding level of each variable's gradient.
	floor []float64
	// hessian is that of the loss, on the variables in set. The intercepts come first there too.
	set     []int
	hessian *mat.Dense
}

func newCoordinates(p Problem, l *space.Basis, memory int64) *coordinates {
	s := &coordinates{Problem: p, total: l.Weights(), memory: memory, F: make([]float64, l.N*l.Q)}
	s.basis, s.kept = l.Project()
	if p.H != nil {
		s.free = l.Q
	}
	s.w = make([]float64, s.free+len(s.kept))
	return s
}

func (s *coordinates) column(k int) (at int, values []float64) {
	if k < s.free {
		return k * len(s.H), s.H
	}
	return s.basis.Column(k - s.free)
}

func (s *coordinates) Solve(ctx context.Context, lambda float64, stop Stop) (*Solution, error) {
	for iteration, stuck := 0, false; ; iteration++ {
		loss, g, err := s.gradient(s.F)
		if err != nil {
			return nil, err
		}
		if s.floor == nil {
			s.setFloor(floats.Norm(g, 2))
		}
		all := quadratic{penalty: s.Penalty, lambda: lambda, free: s.free, w: s.w, floor: s.floor,
			grad: append(s.interceptGradient(g)[:s.free], s.basis.Adjoint(g).C...), scale: largest(g)}
		violations := all.violations()
		residual := largest(violations)
		if residual <= stop.Tolerance || iteration >= stop.Iterations || stuck {
			return s.solution(loss, residual, iteration), nil
		}
		set, grown := s.choose(&all, violations, stop.Tolerance)
		if err := s.updateHessian(ctx, set); err != nil {
			return nil, err
		}
		tolerance := stop.Tolerance / innerDivisor
		if _, exact := s.Loss.(Squared); grown || !exact {
			tolerance = max(tolerance, min(residual, 1)/looseDivisor)
		}
		model := all.restrict(set, s.hessian)
		if err := model.minimise(ctx, tolerance); err != nil {
			return nil, err
		}
		stuck = !s.step(model.w, loss, g, lambda)
	}
}

func (s *coordinates) setFloor(gradient float64) {
	s.floor = make([]float64, len(s.w))
	for k := range s.floor {
		_, values := s.column(k)
		s.floor[k] = roundoff * gradient * math.Sqrt(simd.Dot(values, values))
	}
}

func (s *coordinates) solution(loss, residual float64, iterations int) *Solution {
	W, b := make([]float64, s.total), make([]float64, s.basis.Q)
	copy(b, s.w[:s.free])
	for j, k := range s.kept {
		W[k] = s.w[s.free+j]
	}
	return &Solution{space.Function{C: W}, b, loss, s.Penalty.Value(W), residual, iterations, len(s.kept)}
}

// choose returns the next working set: the members that are not zero or may soon not be, in their
// old order, and then the newcomers. It also reports whether there are any of those.
func (s *coordinates) choose(all *quadratic, violations []float64, tolerance float64) (set []int, grown bool) {
	tau := all.threshold()
	member := make([]bool, len(s.w))
	support := 0
	for _, k := range s.set {
		if s.w[k] != 0 {
			support++
		}
		if k < s.free || s.Penalty == L2 || s.w[k] != 0 || math.Abs(all.grad[k]) > nearlyActive*tau {
			set, member[k] = append(set, k), true
		}
	}
	var entering []int
	for k, violation := range violations {
		switch {
		case member[k]:
		case k < s.free || s.Penalty == L2:
			set = append(set, k)
		case violation > tolerance/innerDivisor:
			entering = append(entering, k)
		}
	}
	slices.SortStableFunc(entering, func(a, b int) int {
		return cmp.Compare(math.Abs(all.grad[b]), math.Abs(all.grad[a]))
	})
	return append(set, entering[:min(len(entering), max(leastEntering, support))]...), len(entering) > 0
}

// hessianBytes covers two Hessians of a working set, a part of one, and its factor.
func hessianBytes(size int) float64 { return 28 * float64(size) * float64(size) }

// updateHessian moves to a new working set. The squared loss has a constant Hessian, so that only
// the newcomers' rows are computed.
func (s *coordinates) updateHessian(ctx context.Context, set []int) error {
	_, constant := s.Loss.(Squared)
	if constant && slices.Equal(set, s.set) {
		return nil
	}
	size := len(set)
	if err := memory.Check("the weights that are not zero at this lambda", hessianBytes(size), s.memory); err != nil {
		return err
	}
	var known []int // the places in the old set of the first members of the new one
	for place, k := range s.set {
		if constant && len(known) < size && set[len(known)] == k {
			known = append(known, place)
		}
	}
	H := mat.NewDense(size, size, nil)
	for i, place := range known {
		arrays.GatherRowsInto(H.RawRowView(i), s.hessian.RawRowView(place), known, 1)
	}
	s.set, s.hessian = set, H
	if len(known) == size {
		return nil
	}
	if err := s.fillHessian(ctx, len(known)); err != nil {
		return err
	}
	for i := range known {
		row := H.RawRowView(i)
		for j := len(known); j < size; j++ {
			row[j] = H.At(j, i)
		}
	}
	return nil
}

// fillHessian computes the Hessian's rows from first on, as products of the columns SᵀL e_k.
func (s *coordinates) fillHessian(ctx context.Context, first int) error {
	n, size := len(s.Y), len(s.set)
	rows := s.hessian.Slice(first, size, 0, size).(*mat.Dense)
	buffer := make([]float64, size*min(n, hessianRows))
	var product mat.Dense
	for _, root := range s.Curvature(s.F) {
		for lo := 0; lo < n; lo += hessianRows {
			width := min(hessianRows, n-lo)
			clear(buffer)
			for j, k := range s.set {
				at, values := s.column(k)
				for from := lo; from < len(values); from += n {
					simd.MulAdd(space.Part(buffer, j, width), values[from:from+width], root[at+from:at+from+width])
				}
			}
			columns := mat.NewDense(size, width, buffer[:size*width])
			if err := linalg.Mul(ctx, &product, columns.Slice(first, size, 0, width), columns.T()); err != nil {
				return err
			}
			for i := range size - first {
				simd.Axpy(rows.RawRowView(i), 1, product.RawRowView(i))
			}
		}
	}
	return nil
}

// step moves the working set towards target, and reports whether J fell.
func (s *coordinates) step(target []float64, loss float64, g []float64, lambda float64) bool {
	start := space.Gather(s.w, len(s.w), s.set)
	d := floats.SubTo(make([]float64, len(start)), target, start)
	dF := make([]float64, len(s.F))
	for j, k := range s.set {
		if at, values := s.column(k); d[j] != 0 {
			simd.Axpy(dF[at:at+len(values)], d[j], values)
		}
	}
	before, trial := s.Penalty.Value(start[s.free:]), make([]float64, len(start))
	penalty := func(t float64) float64 {
		floats.AddScaledTo(trial, start, t, d)
		return lambda * (s.Penalty.Value(trial[s.free:]) - before)
	}
	t := 1.0
	if _, exact := s.Loss.(Squared); !exact {
		t = s.backtrack(s.F, dF, loss, simd.Dot(g, dF)+penalty(1), penalty)
	}
	for j, k := range s.set {
		s.w[k] += t * d[j] // exactly zero where the target is, at t = 1
	}
	simd.Axpy(s.F, t, dF)
	return t > 0 && largest(d) > 0
}
