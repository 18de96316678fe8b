// Package convex minimises J(f, b) = Σ_i loss(y_i, L_i f + h_i·b) + λ·Ω(f) in the subspace where
// the penalty's map puts a minimiser, by a method that suits the loss.
package convex

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// ErrSingular says that λ is lost in the rounding errors of the Gram matrix.
var ErrSingular = message.Errorf("singular", "{Options.Lambda} is too small for this kernel or these features to be solved in floating point; raise it")

// Problem is all of J but λ.
type Problem struct {
	L space.Operator
	// Y has the targets of each row.
	Y [][]float64
	// H has h_i = L_i 1, by which the intercept b enters each row. It is nil if there is none.
	H       []float64
	Loss    Loss
	Penalty Penalty
}

// Stop says when a solver is done.
type Stop struct {
	Tolerance  float64
	Iterations int
	// Rough says that only the predictions matter, so that a solver may also stop once the
	// objective no longer falls by a small share of the tolerance.
	Rough bool
}

// Solution is a minimiser, or the best point found.
type Solution struct {
	F         space.Function
	Intercept []float64
	// Loss is the sum over the rows, and Penalty is Ω(f).
	Loss, Penalty float64
	// Residual is the largest violation of the optimality conditions, relative to their terms.
	Residual   float64
	Iterations int
	// Dimension is the number of coefficients of the reduced problem.
	Dimension int
}

// Solver solves one Problem at any λ. Each call starts from the answer of the one before.
type Solver interface {
	Solve(ctx context.Context, lambda float64, stop Stop) (*Solution, error)
}

// Newton names the dearest solver, which works on z for any smooth loss.
const Newton = "newton"

// Plan is a choice of reduction and solver.
type Plan struct {
	Name string
	// Bytes is the least memory that the solver needs.
	Bytes float64
	// Start returns the solver, which may use that much memory in all.
	Start func(memory int64) Solver
}

// Plan chooses the reduction from the penalty's map, and the solver from the loss.
// A penalty whose map is S_proj needs a basis and a smooth loss, and the integers need Squared.
func (p Problem) Plan() Plan {
	rows, q := p.L.Dims()
	n := float64(rows)
	if l, ok := p.L.(*space.Integers); ok {
		return Plan{"thresholding", 40 * n * float64(q), func(int64) Solver { return &thresholding{p, l} }}
	}
	if _, ok := p.Loss.(Hinge); ok {
		size := math.Min(n, maxWorkingSet)
		return Plan{"smo", 20*size*size + 24*n*float64(q), func(int64) Solver { return newMachines(p) }}
	}
	// S_proj(A) holds S_ℝ(A), so it also serves for the norm where it has fewer coordinates than z.
	if l, ok := p.L.(*space.Basis); ok && (p.Penalty.Map() == space.Proj || len(l.Phi) <= rows || l.Shared) {
		bytes := 64 * float64(l.Weights()+rows*q)
		if p.Penalty == L2 {
			bytes += hessianBytes(l.Weights() + q)
		}
		return Plan{"coordinates", bytes, func(memory int64) Solver { return newCoordinates(p, l, memory) }}
	}
	l := p.L.(space.Spanner)
	span, factor := l.Bytes()
	if _, ok := p.Loss.(Squared); ok && l.Separable() && !slices.ContainsFunc(p.Y, floats.HasNaN) {
		return Plan{"cholesky", factor, func(int64) Solver { return &ridge{p, l} }}
	}
	return Plan{Newton, span, func(memory int64) Solver { return newNewton(p, l, float64(memory)-span) }}
}

// Select returns the problem of some of the rows.
func (p Problem) Select(rows []int) Problem {
	p.L = p.L.Select(rows)
	if p.H != nil {
		if p.H = space.Gather(p.H, len(p.H), rows); floats.Norm(p.H, 1) == 0 {
			p.H = nil
		}
	}
	p.Y = space.Gather(p.Y, len(p.Y), rows)
	return p
}

// Predict returns L f + h·b.
func (p Problem) Predict(ctx context.Context, f space.Function, intercept []float64) ([]float64, error) {
	F, err := p.L.Apply(ctx, f)
	if err == nil {
		p.addIntercept(F, intercept)
	}
	return F, err
}

func (p Problem) addIntercept(F, b []float64) {
	for o := range b {
		simd.Axpy(space.Part(F, o, len(p.H)), b[o], p.H)
	}
}

// interceptGradient returns hᵀg for each output.
func (p Problem) interceptGradient(g []float64) []float64 {
	out := make([]float64, len(g)/len(p.Y))
	for o := range out {
		out[o] = simd.Dot(p.H, space.Part(g, o, len(p.H)))
	}
	return out
}

// SumLoss returns the loss of the predictions F, and sets its gradient g unless that is nil.
func (p Problem) SumLoss(F, g []float64) float64 {
	n := len(p.Y)
	losses := make([]float64, n)
	p.eachRow(F, func(i int, f, scratch []float64) {
		grad := scratch[:len(f)]
		losses[i] = p.Loss.Eval(p.Y[i], f, grad)
		for o := 0; g != nil && o < len(f); o++ {
			g[o*n+i] = grad[o]
		}
	})
	return simd.Sum(losses)
}

// eachRow calls visit concurrently with each row's q predictions, and scratch space for a
// gradient or, if the loss is smooth, a Hessian.
func (p Problem) eachRow(F []float64, visit func(i int, f, scratch []float64)) {
	n := len(p.Y)
	q := len(F) / n
	scratch := q
	if _, smooth := p.Loss.(Smooth); smooth {
		scratch = q * q
	}
	// One pass over the rows is too short to need cancelling, and its tasks cannot fail.
	_ = parallel.Chunks(context.Background(), n, chunkRows, func(_, lo, hi int) error {
		buffer := make([]float64, q+scratch)
		for i := lo; i < hi; i++ {
			for o := range q {
				buffer[o] = F[o*n+i]
			}
			visit(i, buffer[:q:q], buffer[q:])
		}
		return nil
	})
}

// gradient returns the loss of F and its gradient, which must be finite.
func (p Problem) gradient(F []float64) (loss float64, g []float64, err error) {
	g = make([]float64, len(F))
	loss = p.SumLoss(F, g)
	if !arith.Finite(loss + floats.Norm(g, 1)) {
		return 0, nil, message.Errorf(message.BadData, "the loss (%g) or its gradient is not finite", loss)
	}
	return loss, g, nil
}

// backtrack returns a step t ≤ 1 along dF that lowers J enough, or zero. penalty(t) is the change
// in λΩ, and slope bounds the derivative of J at t = 0.
func (p Problem) backtrack(F, dF []float64, loss, slope float64, penalty func(t float64) float64) float64 {
	trial := make([]float64, len(F))
	for t := 1.0; t > leastStep; t /= 2 {
		floats.AddScaledTo(trial, F, t, dF)
		change := p.SumLoss(trial, nil) - loss + penalty(t)
		if change <= armijo*t*slope || t == 1 && change <= lossRounding*math.Abs(loss) {
			return t
		}
	}
	return 0
}

func largest(v []float64) float64 { return floats.Norm(v, math.Inf(1)) }

// ratio is a/b, with 0/0 = 0.
func ratio(a, b float64) float64 {
	if a == 0 {
		return 0
	}
	return a / b
}
