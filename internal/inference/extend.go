package inference

import (
	"cmp"
	"context"
	"math"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
)

// Extensible reports whether the solver's state can serve for more rows, which have this noise, for less
// than starting again.
func (post *Posterior) Extensible(more *solver.Data, noise *solver.Noise) bool {
	_, ok := post.Conditional.(solver.Extender)
	return ok && (post.Ridge == nil || post.underNoise != nil) && (noise.Shape().Diagonal || !post.shape.Diagonal) &&
		(more.Sites.Plain() || post.Method().Check(more, post.Model) == nil)
}

// Resume spares a restored posterior of p a pass over its rows when it is first extended.
func (post *Posterior) Resume(p Problem) {
	if resumer, ok := post.Conditional.(solver.Resumer); ok && post.solution.Gram != nil {
		s := post.solution
		resumer.Resume(post.Gram, -2*(s.LogEvidence-p.EvidenceShift)-s.Misfit-float64(p.Cells)*math.Log(2*math.Pi))
	}
}

// EvidenceShift returns what the evidence has beyond the log density of so many Gaussian cells.
func (post *Posterior) EvidenceShift(ctx context.Context, cells int) (float64, error) {
	gram, logDet, err := cmp.Or(post.underNoise, post.Conditional).Gram(ctx)
	if err != nil {
		return 0, err
	}
	_, evidence := solver.Profile(gram, logDet, cells)
	return post.solution.LogEvidence - evidence, nil
}

// Extend returns the posterior for p, whose first rows are the present ones. p.Noise is that of the
// further rows alone, and is appended as by arrays.Append. The error may be solver.ErrSingular or ErrOutgrown.
func (post *Posterior) Extend(ctx context.Context, p Problem, inPlace bool) (next *Posterior, err error) {
	next, parts := &Posterior{solution: Solution{Solver: post.solution.Solver, Jitter: post.solution.Jitter}, shape: post.shape}, post.Parts
	if parts.Data = p.Data; !parts.Noise.Uniform() {
		parts.Noise = &solver.Noise{Q: p.Data.Q, Blocks: arrays.Append(parts.Noise.Blocks, post.Jittered(p.Noise).Blocks, inPlace)}
	}
	if post.Method().Cubic {
		// The old factor lives beside the new one, so this takes as much memory as learning does.
		if _, err := auto.New(p.Problem).Cost(post.Method(), p.Kernel, parts.Noise.Shape(), auto.Learning); err != nil {
			return nil, err
		}
	}
	if post.underNoise != nil {
		if next.underNoise, err = post.underNoise.(solver.Extender).Extend(ctx, p.Data, parts.Noise); err != nil {
			return nil, err
		}
	}
	if parts.Conditional, err = parts.Conditional.(solver.Extender).Extend(ctx, p.Data, cmp.Or(parts.Ridge, parts.Noise)); err != nil {
		return nil, err
	}
	return next, next.assemble(ctx, p, parts, false)
}
