package convex

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/linalg"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// ridge solves (K + λI)z + h·b = y with hᵀz = 0, for every output with one factorisation.
type ridge struct {
	Problem
	l space.Spanner
}

func (s *ridge) Solve(ctx context.Context, lambda float64, stop Stop) (*Solution, error) {
	factor, err := s.l.Factor(ctx, lambda)
	if err != nil {
		return nil, Singular(err)
	}
	n, q := s.l.Dims()
	system := NewBordered(factor, s.H)
	z, b := make([]float64, n*q), make([]float64, q)
	_, g, err := s.gradient(z)
	if err != nil {
		return nil, err
	}
	floor, r := roundoff*largest(g), g
	for pass := 1; ; pass++ {
		dz, db := system.Solve(r, q)
		simd.Axpy(z, -0.5, dz)
		simd.Axpy(b, -0.5, db)
		f := s.l.Adjoint(z)
		F, err := s.l.Apply(ctx, f)
		if err != nil {
			return nil, err
		}
		norm := simd.Dot(z, F)
		s.addIntercept(F, b)
		loss := s.SumLoss(F, g)
		r = floats.AddScaledTo(make([]float64, len(g)), g, 2*lambda, z)
		residual := ratio(largest(r), largest(g)+floor)
		if residual <= stop.Tolerance || pass == refinements {
			return &Solution{f, b, loss, norm, residual, pass, len(z)}, nil
		}
	}
}

// Singular puts a failed factorisation in the user's terms.
func Singular(err error) error {
	if errors.Is(err, linalg.ErrNotPositiveDefinite) {
		return ErrSingular
	}
	return err
}

// Bordered solves A z + h·b = y with hᵀz = 0, by generalised least squares.
type Bordered struct {
	a space.Inverse
	// u is A⁻¹h. Both are nil where there is no b.
	h, u []float64
}

// NewBordered returns the system with the border h, which may be nil.
func NewBordered(a space.Inverse, h []float64) Bordered {
	s := Bordered{a: a, h: h}
	if h != nil {
		s.u = make([]float64, len(h))
		a.SolveVecTo(s.u, h)
	}
	return s
}

// Solve returns z and b for each of the q parts of y.
func (s Bordered) Solve(y []float64, q int) (z, b []float64) {
	n := len(y) / q
	z, b = make([]float64, len(y)), make([]float64, q)
	rest := make([]float64, n)
	for o := range q {
		copy(rest, space.Part(y, o, n))
		if s.h != nil {
			// A large mean is taken out first, since A⁻¹h is known to fewer digits than h.
			mean := simd.Dot(s.h, rest) / simd.Dot(s.h, s.h)
			simd.Axpy(rest, -mean, s.h)
			shift := simd.Dot(s.u, rest) / simd.Dot(s.u, s.h)
			simd.Axpy(rest, -shift, s.h)
			b[o] = mean + shift
		}
		s.a.SolveVecTo(space.Part(z, o, n), rest)
	}
	return z, b
}

// dampedCholesky factors the m×m matrix whose upper triangle is in a, after raising its diagonal
// by as small a share as will do. A step solved with it is a proximal step, so that repeating it
// loses no accuracy, and a singular matrix gives a long step along its null space.
func dampedCholesky(ctx context.Context, a []float64, m int) (*linalg.Cholesky, error) {
	for share := firstDamping * float64(m); ; share *= 100 {
		for i := range m {
			a[i*m+i] = math.Max(a[i*m+i]*(1+share), 1e-150)
		}
		factor, err := linalg.NewCholesky(ctx, mat.NewSymDense(m, a))
		if !errors.Is(err, linalg.ErrNotPositiveDefinite) || share > 1 {
			return factor, err
		}
	}
}
