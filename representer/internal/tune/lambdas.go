package tune

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/representer/internal/convex"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// PerDecade is the number of λ in a factor of ten that tell the fits of a penalty apart.
func PerDecade(p convex.Problem) int {
	return map[convex.Penalty]int{convex.L2: 2, convex.L1: 10, convex.L1Squared: 5}[p.Penalty]
}

// Lambdas descends from a λ at which f is zero or small, to one at which the penalty hardly matters.
func Lambdas(ctx context.Context, p convex.Problem, perDecade int) ([]float64, error) {
	top, decades, err := lambdaRange(ctx, p)
	if err != nil {
		return nil, err
	}
	if !(top > 0) {
		return []float64{1}, nil // there is nothing to fit
	}
	lambdas := make([]float64, decades*perDecade+1)
	for i := range lambdas {
		lambdas[i] = top * math.Pow(10, -float64(i)/float64(perDecade))
	}
	return lambdas, nil
}

func lambdaRange(ctx context.Context, p convex.Problem) (top float64, decades int, err error) {
	n, q := p.L.Dims()
	g, curvature, err := baseline(ctx, p)
	if err != nil {
		return 0, 0, err
	}
	if p.Penalty == convex.L1 {
		return floats.Norm(p.L.Adjoint(g).C, math.Inf(1)), l1Decades, nil
	}
	// λ competes with the curvature of the loss along one feature or, for the norm, along all.
	trace, longest := float64(n), float64(n)
	switch l := p.L.(type) {
	case *space.Basis:
		trace, longest = 0, 0
		for _, phi := range l.Phi {
			squares := simd.Dot(phi, phi)
			trace, longest = trace+squares, max(longest, squares)
		}
	case *space.Kernel:
		sample := make([]int, min(n, traceRows))
		for i := range sample {
			sample[i] = i * n / len(sample)
		}
		gram, err := l.Select(sample).(space.Spanner).Span(ctx)
		if err != nil {
			return 0, 0, err
		}
		trace = 0
		for _, term := range gram {
			trace += floats.Max(term.B) * mat.Trace(term.K) * float64(n) / float64(len(sample))
		}
	}
	switch _, squared := p.Loss.(convex.Squared); {
	case p.Penalty == convex.L1Squared:
		return 10 * curvature * longest * float64(q), l1SquaredDecades, nil
	case squared:
		return curvature * trace, ridgeDecades, nil
	}
	return curvature * trace, l1Decades + int(math.Log10(float64(n))), nil
}

// baseline returns the gradient of the loss, and half its mean curvature, where only the intercept is fitted.
func baseline(ctx context.Context, p convex.Problem) (g []float64, curvature float64, err error) {
	if _, hinge := p.Loss.(convex.Hinge); hinge {
		return nil, 0.5, nil
	}
	n, q := p.L.Dims()
	p.L, p.Penalty = &space.Basis{N: n, Q: q}, convex.L1
	solution, err := p.Plan().Start(0).Solve(ctx, 1, convex.Stop{Tolerance: 1e-9, Iterations: 100})
	if err != nil {
		return nil, 0, err
	}
	F, err := p.Predict(ctx, solution.F, solution.Intercept)
	if err != nil {
		return nil, 0, err
	}
	g = make([]float64, len(F))
	p.SumLoss(F, g)
	return g, stat.Mean(p.Curvature(F).Traces(n), nil) / float64(2*q), nil
}
