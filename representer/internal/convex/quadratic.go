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

// quadratic is a quadratic with Hessian H, plus λΩ of all but the first free variables.
// grad is the quadratic's gradient at w.
type quadratic struct {
	penalty Penalty
	lambda  float64
	free    int
	H       *mat.Dense
	w, grad []float64
	// A weight's violation is measured against τ + floor, and a free variable's against scale + floor.
	floor []float64
	scale float64
}

// restrict returns a copy on some of the variables, the free ones first.
func (q *quadratic) restrict(set []int, H *mat.Dense) *quadratic {
	out, n := *q, len(q.w)
	out.w, out.grad, out.floor = space.Gather(q.w, n, set), space.Gather(q.grad, n, set), space.Gather(q.floor, n, set)
	out.H = H
	return &out
}

func (q *quadratic) threshold() float64 { return q.penalty.threshold(q.lambda, q.w[q.free:]) }

// violations returns how far each variable is from its optimality condition.
func (q *quadratic) violations() []float64 {
	tau := q.threshold()
	out := make([]float64, len(q.w))
	for k, g := range q.grad {
		if k < q.free {
			out[k] = ratio(math.Abs(g), q.scale+q.floor[k])
		} else {
			out[k] = ratio(q.penalty.violation(q.lambda, tau, q.w[k], g), tau+q.floor[k])
		}
	}
	return out
}

// minimise alternates coordinate descent, which finds the signs of the weights, with Newton steps
// on the face of those signs, which do not slow down when features are correlated.
func (q *quadratic) minimise(ctx context.Context, tolerance float64) error {
	for range maxRounds {
		for sweep := 0; q.penalty != L2 && sweep < leastSweeps+len(q.w)/weightsPerSweep; sweep++ {
			q.sweep()
			if largest(q.violations()) <= tolerance {
				return ctx.Err()
			}
		}
		for face, done := 0, false; face < maxFaces && !done; face++ {
			var err error
			if done, err = q.faceStep(ctx); err != nil {
				return err
			}
		}
		if largest(q.violations()) <= tolerance {
			break
		}
	}
	return nil
}

// sweep minimises along each variable in turn. Along one weight, λ‖w‖₁² is a ridge λw² plus a
// threshold of 2λ times the sum of the others' sizes.
func (q *quadratic) sweep() {
	norm := floats.Norm(q.w[q.free:], 1)
	for k, old := range q.w {
		row := q.H.RawRowView(k)
		curvature, tau := row[k], 0.0
		switch {
		case k < q.free:
		case q.penalty == L1:
			tau = q.lambda
		default:
			curvature, tau = curvature+2*q.lambda, 2*q.lambda*max(0, norm-math.Abs(old))
		}
		next := ratio(shrink(row[k]*old-q.grad[k], tau), curvature)
		if next == old || math.IsInf(next, 0) {
			continue
		}
		if k >= q.free {
			norm += math.Abs(next) - math.Abs(old)
		}
		q.w[k] = next
		simd.Axpy(q.grad, next-old, row)
	}
}

// faceStep moves towards the minimum over the weights that are not zero, with their signs held.
// It reports whether it got there, rather than to a smaller face.
func (q *quadratic) faceStep(ctx context.Context) (arrived bool, err error) {
	var face []int
	var signs []float64
	for k, w := range q.w {
		if k < q.free || q.penalty == L2 {
			face, signs = append(face, k), append(signs, 0)
		} else if w != 0 {
			face, signs = append(face, k), append(signs, math.Copysign(1, w))
		}
	}
	if len(face) == 0 {
		return true, nil
	}
	d, err := q.faceDirection(ctx, face, signs)
	if err != nil {
		return false, err
	}
	reach := 1.0 // the step at which the first weight gets to zero
	for j, k := range face {
		if signs[j]*d[j] < 0 {
			reach = min(reach, -q.w[k]/d[j])
		}
	}
	// A longer step, with the weights that cross zero held there, often drops many at once.
	for t := 1.0; t > max(reach, leastProjectedStep); t /= 2 {
		if w, grad := q.moved(face, signs, d, t); q.change(w, grad) < 0 {
			q.w, q.grad = w, grad
			return false, nil
		}
	}
	q.w, q.grad = q.moved(face, signs, d, reach)
	return reach == 1, nil
}

// faceDirection returns Newton's step on a face, where ‖w‖₁ is the linear function signsᵀw.
func (q *quadratic) faceDirection(ctx context.Context, face []int, signs []float64) ([]float64, error) {
	m, tau := len(face), q.threshold()
	A, rhs := make([]float64, m*m), make([]float64, m)
	for i, k := range face {
		row := space.Part(A, i, m)
		arrays.GatherRowsInto(row[i:], q.H.RawRowView(k), face[i:], 1)
		rhs[i] = -q.grad[k] - tau*signs[i]
		if q.penalty == L1Squared {
			simd.Axpy(row[i:], 2*q.lambda*signs[i], signs[i:])
		} else if q.penalty == L2 && k >= q.free {
			row[i] += 2 * q.lambda
			rhs[i] -= 2 * q.lambda * q.w[k]
		}
	}
	factor, err := dampedCholesky(ctx, A, m)
	if err != nil {
		return nil, err
	}
	d := make([]float64, m)
	factor.SolveVecTo(d, rhs)
	return d, nil
}

// moved returns w and grad after a step t·d, in which a weight that gets to zero stays there.
func (q *quadratic) moved(face []int, signs, d []float64, t float64) (w, grad []float64) {
	w, grad = slices.Clone(q.w), slices.Clone(q.grad)
	for j, k := range face {
		if signs[j]*d[j] < 0 && t >= -w[k]/d[j] {
			w[k] = 0
		} else {
			w[k] += t * d[j]
		}
		simd.Axpy(grad, w[k]-q.w[k], q.H.RawRowView(k))
	}
	return w, grad
}

// change returns the objective at w, less its present value.
func (q *quadratic) change(w, grad []float64) float64 {
	change := q.lambda * (q.penalty.Value(w[q.free:]) - q.penalty.Value(q.w[q.free:]))
	for k := range w {
		change += (w[k] - q.w[k]) * (grad[k] + q.grad[k]) / 2
	}
	return change
}
