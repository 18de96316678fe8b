package learn

import (
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Remote gives the log evidence of rows that are held elsewhere, at a θ of the kernel and then the noise, and with a
// jitter by output. It overwrites grad, and the information unless that is nil. It may return solver.ErrSingular.
type Remote func(theta, jitter, grad, information []float64) (float64, error)

// Descend goes from the problem's starts to the nearest optimum of a remote evidence, in few evaluations. The problem's
// own data is only a sample, which gives the scales. It also returns the largest change in θ, in the optimiser's steps.
func Descend(ctx context.Context, p Problem, remote Remote, relativeJitter float64, s newton.Settings) (r *Result, moved float64, err error) {
	p.Noise, p.Choose = remoteNoise{p.Noise, p.Data.Q}, func(*kernel.Model) (solver.Solver, error) { return nil, nil }
	l, err := newLearner(ctx, p)
	if err != nil {
		return nil, 0, err
	}
	l.jitter, l.cells = relativeJitter, max(l.cells, MixtureCells)
	best, n := startingAt(l.start), len(l.start)
	best.Curvature = make([]float64, n*n) // which asks for the information
	stage := solver.Stage{Objective: remote, Share: 1, Cost: math.Inf(1), Last: true, Informs: true}
	if err := l.descend(best, stage, descent{Settings: s}); err != nil {
		return nil, 0, err
	}
	for i, v := range l.variables(best.X) {
		// A parameter that the rows hardly tell may wander without changing anything.
		if change := math.Abs(best.X[i] - l.start[i]); best.information == nil || change*change*best.information[i*n+i] > 1 {
			moved = max(moved, change/v.Step)
		}
	}
	r = &Result{Kernel: l.kernelAt(best.X), Noise: l.noiseAt(best.X), Jitter: l.jitter, Evaluations: l.evaluations}
	if r.Warnings = l.allNoise(best, r); r.Warnings == nil {
		r.Warnings = l.atBound(best.X)
	}
	if absorbed, ok := r.Noise.Absorb(l.prior.jitter(r.Kernel, l.jitter)); ok {
		r.Noise, r.Jitter = absorbed, 0
	}
	if best.informedAt = best.X; best.status == newton.Exhausted {
		r.Warnings = append(r.Warnings, message.New("not-converged", "learning stopped after %d passes over the rows, while the evidence was still rising; "+
			"simplify the kernel, or give starts with key~value", l.evaluations))
	}
	r.Estimates, err = l.estimates(best, r)
	return r, moved, err
}

// Evidence takes the blocks of a remoteNoise.
func (remote Remote) Evidence(_ context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	split := len(noise.Blocks) - noise.Q
	theta := slices.Concat(m.Theta(), noise.Blocks[:split])
	all := make([]float64, len(theta))
	var information []float64
	if grad != nil && grad.Information != nil {
		information = grad.Information.Matrix
	}
	evidence, err := remote(theta, noise.Blocks[split:], all, information)
	if grad != nil {
		copy(grad.Noise, all[copy(grad.Kernel, all):])
	}
	return evidence, err
}

// remoteNoise has no rows to make blocks for. In their place it passes on θ itself, followed by the jitter.
type remoteNoise struct {
	NoiseFamily
	q int
}

func (n remoteNoise) Blocks(theta, jitter []float64, _ []int32) *solver.Noise {
	return &solver.Noise{Q: n.q, Blocks: slices.Concat(theta, jitter, make([]float64, n.q-len(jitter)))}
}

func (n remoteNoise) Chain(grad, _, byBlock []float64, _ []int32) []float64 {
	copy(grad, byBlock)
	return make([]float64, n.q)
}

func (remoteNoise) WhiteEvidence(_, _ []float64) float64 { return math.Inf(-1) }
