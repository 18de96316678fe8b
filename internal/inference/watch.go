package inference

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/inference/kriging"
)

// Watch gives the law of one output at query after query, with its covariances at some anchors. It is immutable.
type Watch struct {
	average *Average
	output  int
	// pooled makes one Gaussian of a mixture, with its second moments.
	pooled bool
	// sources has the best posterior, unless it plays no part, and then each member.
	sources []source
}

type source struct {
	Member
	anchors []*kriging.Against
	// means are those at the anchors.
	means []float64
}

// Part is one term of a mixture's law, with an entry for each site of a query.
type Part struct {
	Mean, Var []float64
	// Cov is by anchor.
	Cov [][]float64
	// Scales are the factors on Var and Cov that the part stands for. The weights of all parts sum to one.
	Scales []Scale
}

// Scale is a factor on a covariance, with its chance.
type Scale struct{ Weight, Factor float64 }

// Heaviest returns the average over no more than so many members of a mixture. Any other gives way to its best posterior.
func (a *Average) Heaviest(most int) *Average {
	if !a.Mixed || most == 0 {
		return &Average{Best: a.Best}
	}
	few := *a
	few.Members = slices.Clone(a.Members)
	slices.SortStableFunc(few.Members, func(m, n Member) int { return cmp.Compare(n.Weight, m.Weight) })
	few.Members = few.Members[:min(most, len(few.Members))]
	total := floats.Sum(arrays.Map(few.Members, func(m Member) float64 { return m.Weight }))
	for k := range few.Members {
		few.Members[k].Weight /= total
	}
	return &few
}

// Watch starts with no anchors. If pooled, it answers in one part whatever the law.
func (a *Average) Watch(output int, pooled bool) *Watch {
	w := &Watch{average: a, output: output, pooled: pooled || !a.Mixed}
	if w.pooled {
		w.sources = []source{{Member: Member{Posterior: a.Best}}}
	}
	for _, m := range a.Members {
		w.sources = append(w.sources, source{Member: m})
	}
	return w
}

// varies reports whether the covariances of a source play a part, and not just its means.
func (w *Watch) varies(k int) bool {
	return !w.pooled || (k == 0) != w.average.Mixed
}

func (w *Watch) eachSource(ctx context.Context, sites int, do func(k int) error) error {
	each := parallel.For
	if sites*len(w.average.Best.Data.Y) < inTurnPairs {
		each = parallel.InTurn
	}
	return each(ctx, len(w.sources), func(_, k int) error { return do(k) })
}

// With returns the watch with more anchors, after its own.
func (w *Watch) With(ctx context.Context, anchors kriging.Query) (*Watch, error) {
	next := *w
	next.sources = slices.Clone(w.sources)
	return &next, w.eachSource(ctx, anchors.Sites.Len(), func(k int) error {
		s := &next.sources[k]
		own, err := w.marginals(ctx, s.Posterior, anchors, false)
		if s.means = slices.Concat(s.means, own.Mean); err != nil || !w.varies(k) {
			return err
		}
		against, err := s.Against(ctx, anchors, w.output, s.Method().Cubic)
		s.anchors = append(slices.Clip(s.anchors), against)
		return err
	})
}

func (w *Watch) marginals(ctx context.Context, post *Posterior, query kriging.Query, variances bool) (Part, error) {
	m, err := post.Moments(ctx, query, variances, false)
	if err != nil {
		return Part{}, err
	}
	q, sites := post.Data.Q, query.Sites.Len()
	p := Part{Mean: every(nil, m.Mean[w.output:], q, sites)}
	if variances {
		p.Var = every(nil, m.Latent[w.output*(q+1):], q*q, sites)
	}
	return p, nil
}

// At returns the law at some sites, of which there must be one. The caller may change it.
func (w *Watch) At(ctx context.Context, query kriging.Query) ([]Part, error) {
	parts := make([]Part, len(w.sources))
	err := w.eachSource(ctx, query.Sites.Len(), func(k int) (err error) {
		s := w.sources[k]
		if parts[k], err = w.marginals(ctx, s.Posterior, query, w.varies(k)); err != nil {
			return err
		}
		for _, against := range s.anchors {
			cov, err := against.Cov(ctx, query)
			if err != nil {
				return err
			}
			parts[k].Cov = append(parts[k].Cov, cov...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if w.pooled {
		return []Part{w.pool(parts)}, nil
	}
	for k, s := range w.sources {
		parts[k].Scales = arrays.Map(w.average.scales.nodes, func(n scale) Scale { return Scale{s.Weight * n.weight, s.size * n.factor} })
	}
	return parts, nil
}

// pool returns the second moments about the best mean, as Average describes them.
func (w *Watch) pool(parts []Part) Part {
	best, sites := w.sources[0], len(parts[0].Mean)
	out := parts[0]
	if out.Scales = []Scale{{1, 1}}; w.average.Mixed {
		out.Var, out.Cov = make([]float64, sites), arrays.Zeros(len(best.means), sites)
	}
	for k, s := range w.sources[1:] {
		own := parts[k+1]
		floats.Sub(own.Mean, out.Mean)
		for i, d := range own.Mean {
			out.Var[i] += s.Weight * d * d
		}
		for j, cov := range out.Cov {
			floats.AddScaled(cov, s.Weight*(s.means[j]-best.means[j]), own.Mean)
		}
		if w.average.Mixed {
			share := w.average.ownShare(s.Member)
			floats.AddScaled(out.Var, share, own.Var)
			for j, cov := range out.Cov {
				floats.AddScaled(cov, share, own.Cov[j])
			}
		}
	}
	return out
}
