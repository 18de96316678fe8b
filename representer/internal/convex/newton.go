package convex

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// newton minimises a smooth loss plus λ‖f‖² over f = L* z. With g the gradient of the loss at
// F = G z + h·b, it solves r = g + 2λz = 0 and hᵀg = 0.
type newton struct {
	Problem
	l    space.Spanner
	gram space.Gram
	// variance is the mean diagonal of G, and spare the memory beside G.
	variance, spare float64
	z, b, Gz        []float64
	floor           float64
	// direct is set once conjugate gradients have proved slower than a factorisation.
	direct bool
	factor space.Triangle
}

func newNewton(p Problem, l space.Spanner, spare float64) *newton {
	n, q := l.Dims()
	return &newton{Problem: p, l: l, spare: spare,
		z: make([]float64, n*q), Gz: make([]float64, n*q), b: make([]float64, q)}
}

func (s *newton) prepare(ctx context.Context) (err error) {
	_, g, err := s.gradient(s.Gz)
	if err != nil {
		return err
	}
	s.floor = roundoff * largest(g)
	if s.gram, err = s.l.Span(ctx); err != nil {
		return err
	}
	for _, term := range s.gram {
		s.variance += largest(term.B) * mat.Trace(term.K) / float64(len(s.Y))
	}
	return nil
}

func (s *newton) Solve(ctx context.Context, lambda float64, stop Stop) (*Solution, error) {
	if s.gram == nil {
		if err := s.prepare(ctx); err != nil {
			return nil, err
		}
	}
	// Where a factorisation is dear, cheap steps come first, until they gain too little.
	cheap, enough := s.productsPerFactor(len(s.z)) >= leastProducts, cheapGain
	if stop.Rough {
		enough = roughGain * stop.Tolerance
	}
	for iteration, done := 0, false; ; iteration++ {
		F := slices.Clone(s.Gz)
		s.addIntercept(F, s.b)
		loss, g, err := s.gradient(F)
		if err != nil {
			return nil, err
		}
		r, norm := floats.AddScaledTo(make([]float64, len(g)), g, 2*lambda, s.z), simd.Dot(s.z, s.Gz)
		residual := ratio(max(largest(r), largest(s.interceptGradient(g))), largest(g)+s.floor)
		if residual <= stop.Tolerance || iteration >= stop.Iterations || done {
			return &Solution{s.l.Adjoint(slices.Clone(s.z)), slices.Clone(s.b), loss, norm, residual, iteration, len(s.z)}, nil
		}
		direction := s.direction
		if cheap {
			direction = s.truncatedDirection
		}
		dz, db, err := direction(ctx, lambda, F, g, r)
		if err != nil {
			return nil, err
		}
		t, slope, err := s.step(ctx, lambda, dz, db, F, g, loss)
		if err != nil {
			return nil, err
		}
		settled := t == 0 || -slope/2 <= enough*math.Abs(loss+lambda*norm)
		done, cheap = settled && stop.Rough || t == 0 && !cheap, cheap && !settled
	}
}

// step moves by t·(dz, db). It returns t, and the slope of J along that direction.
func (s *newton) step(ctx context.Context, lambda float64, dz, db, F, g []float64, loss float64) (t, slope float64, err error) {
	Gdz, err := s.gram.Mul(ctx, dz)
	if err != nil {
		return 0, 0, err
	}
	dF := slices.Clone(Gdz)
	s.addIntercept(dF, db)
	linear, quadratic := 2*lambda*simd.Dot(s.z, Gdz), lambda*simd.Dot(dz, Gdz)
	slope = simd.Dot(g, dF) + linear
	t = s.backtrack(F, dF, loss, slope, func(t float64) float64 { return t * (linear + t*quadratic) })
	simd.Axpy(s.z, t, dz)
	simd.Axpy(s.Gz, t, Gdz)
	simd.Axpy(s.b, t, db)
	return t, slope, nil
}

// productsPerFactor is the number of products with G that take as long as factoring a matrix of
// that size.
func (s *newton) productsPerFactor(size int) int {
	return int(math.Pow(float64(size), 3) / 3 / (2 * productSlowdown * float64(len(s.Y)) * float64(len(s.z))))
}

// truncatedDirection returns an approximate Newton step, by conjugate gradients in the inner product
// of H. Every iterate lowers the quadratic model, but parts of z that do not change f are left alone.
func (s *newton) truncatedDirection(ctx context.Context, lambda float64, F, g, r []float64) (dz, db []float64, err error) {
	n, size := len(s.Y), len(r)
	S, rows, c := s.Curvature(F), arrays.Sequence[int](n), s.variance+lambda
	// Vectors hold z and then b, whose inner product is weighted by 1/c.
	gradient := func(v, byF []float64) []float64 {
		return slices.Concat(v, floats.ScaleTo(make([]float64, len(s.b)), c, s.interceptGradient(byF)))
	}
	rest := gradient(r, g)
	d, p, Gp := make([]float64, len(rest)), make([]float64, len(rest)), make([]float64, size)
	for k, before, gain := 1, math.Inf(1), 0.0; k <= 10*leastProducts; k++ {
		Grest, err := s.gram.Mul(ctx, rest[:size])
		if err != nil {
			return nil, nil, err
		}
		squares := simd.Dot(rest[:size], Grest) + simd.Dot(rest[size:], rest[size:])/c
		floats.AddScaledTo(p, rest, squares/before, p)
		floats.AddScaledTo(Gp, Grest, squares/before, Gp)
		dF := slices.Clone(Gp)
		s.addIntercept(dF, p[size:])
		WdF := S.Expand(S.Reduce(dF, n, rows), n, rows)
		step := squares / (2*lambda*simd.Dot(p[:size], Gp) + simd.Dot(dF, WdF))
		if !(step > 0 && squares > 0) || math.IsInf(step, 0) {
			break
		}
		simd.Axpy(d, -step, p)
		simd.Axpy(rest, -step, gradient(WdF, WdF))
		simd.Axpy(rest[:size], -2*lambda*step, p[:size])
		if before, gain = squares, gain+step*squares; k >= leastIterations && float64(k)*step*squares < truncation*gain {
			break
		}
	}
	return d[:size], d[size:], nil
}
