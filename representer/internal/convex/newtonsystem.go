package convex

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// direction returns Newton's step. With W = S Sᵀ and u = SᵀΔF, it is
//
//	(2λI + Sᵀ(G + c·hhᵀ)S)u = −Sᵀ(G r + c·hhᵀg),  Δz = −(r + S u)/2λ,  Δb = −c·hᵀ(g + S u)/2λ.
//
// A finite c damps the step in b alone. That keeps one definite system, also where b is not unique.
func (s *newton) direction(ctx context.Context, lambda float64, F, g, r []float64) (dz, db []float64, err error) {
	n := len(s.Y)
	S := s.Curvature(F)
	traces := S.Traces(n)
	c := interceptWeight * (s.variance + 2*lambda/max(floats.Sum(traces), lambda*roundoff))
	// Rows that are fitted with room to spare have no curvature to speak of.
	rows := arrays.Where(n, func(i int) bool { return traces[i]*c*float64(n) > lambda })
	Su := make([]float64, len(r))
	if len(rows) > 0 {
		system := newtonSystem{s, S.Select(n, rows), rows, 2 * lambda, c}
		rhs, err := system.reduce(ctx, r, g)
		if err != nil {
			return nil, nil, err
		}
		floats.Scale(-1, rhs)
		u, err := system.solve(ctx, rhs, forcing*lambda*floats.Norm(r, 2)/(1+floats.Norm(traces, 2)))
		if err != nil {
			return nil, nil, err
		}
		Su = system.S.Expand(u, n, rows)
	}
	dz = floats.AddTo(make([]float64, len(r)), r, Su)
	floats.Scale(-0.5/lambda, dz)
	floats.Add(Su, g)
	db = s.interceptGradient(Su)
	floats.Scale(-0.5*c/lambda, db)
	return dz, db, nil
}

// newtonSystem is the matrix shift·I + Sᵀ(G + c·hhᵀ)S, on the rows that have curvature.
type newtonSystem struct {
	*newton
	S        Root
	rows     []int
	shift, c float64
}

// reduce returns Sᵀ(G v + c·hhᵀw).
func (s newtonSystem) reduce(ctx context.Context, v, w []float64) ([]float64, error) {
	out, err := s.gram.Mul(ctx, v)
	if err != nil {
		return nil, err
	}
	b := s.interceptGradient(w)
	floats.Scale(s.c, b)
	s.addIntercept(out, b)
	return s.S.Reduce(out, len(s.Y), s.rows), nil
}

// solve tries conjugate gradients for as long as a factorisation would take, and then factors.
func (s newtonSystem) solve(ctx context.Context, rhs []float64, tolerance float64) ([]float64, error) {
	budget := s.productsPerFactor(len(rhs))
	fits := packed.Bytes(len(rhs)) <= s.spare
	if !fits {
		budget = 10 * len(rhs)
	}
	if !fits || !s.direct && budget >= 2*leastProducts {
		u, solved, err := s.conjugateGradients(ctx, rhs, tolerance, budget)
		if solved || !fits || err != nil {
			return u, err
		}
		s.direct = true
	}
	terms := arrays.Map(s.gram, func(term space.Term) Sandwich { return Sandwich{Term: term, S: s.S} })
	if s.l.Separable() {
		terms[0].H, terms[0].Offset = s.H, s.c
	} else {
		terms = append(terms, Sandwich{Term: space.Term{B: []float64{1}}, S: s.S, H: s.H, Offset: s.c})
	}
	if err := FactorSandwiches(ctx, &s.factor, s.shift, s.rows, terms); err != nil {
		return nil, err
	}
	u := make([]float64, len(rhs))
	s.factor.SolveVecTo(u, rhs)
	return u, nil
}

func (s newtonSystem) conjugateGradients(ctx context.Context, rhs []float64, tolerance float64, limit int) (u []float64, solved bool, err error) {
	u = make([]float64, len(rhs))
	r, p := slices.Clone(rhs), slices.Clone(rhs)
	rr := simd.Dot(r, r)
	tolerance = min(tolerance*tolerance, leftSquares*rr)
	for ; rr > tolerance && limit > 0; limit-- {
		Sp := s.S.Expand(p, len(s.Y), s.rows)
		Ap, err := s.reduce(ctx, Sp, Sp)
		if err != nil {
			return nil, false, err
		}
		simd.Axpy(Ap, s.shift, p)
		step, before := rr/simd.Dot(p, Ap), rr
		simd.Axpy(u, step, p)
		simd.Axpy(r, -step, Ap)
		rr = simd.Dot(r, r)
		floats.AddScaledTo(p, r, rr/before, p)
	}
	return u, rr <= tolerance, nil
}
