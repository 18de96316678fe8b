package statespace

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/statespace/lanes"
)

// A predictor keeps the state only at the ends of blocks, and smooths the blocks that a query touches.
type predictor struct {
	*conditional
	columns [][]float64 // nil for the data's own
	metrics []*solver.Noise

	interior lazy.Value[*interior]
	ending   lazy.Value[*filterState]
	window   window
}

// An interior is what queries before the last row need. It is made for the first of them.
type interior struct {
	*sweep
	spanning *sweep // on the same blocks
	links    []link
	end      filterState
}

func (c *conditional) Predictor(_ context.Context, columns [][]float64, metrics []*solver.Noise) (solver.Predictor, error) {
	if slices.ContainsFunc(metrics, func(m *solver.Noise) bool { return m.Full != nil }) {
		return nil, errCorrelatedRows
	}
	return &predictor{conditional: c, columns: columns, metrics: slices.Clone(metrics)}, nil
}

func (p *predictor) inside(ctx context.Context) (*interior, error) {
	return p.interior.Get(func() (*interior, error) {
		s, err := p.sweep(nil, p.columns, p.metrics, smoothing)
		if err != nil {
			return nil, err
		}
		var ch chain
		if err := ch.run(ctx, s, chainOptions{start: p.start, links: true}); err != nil {
			return nil, err
		}
		spanning, err := p.sweep(nil, p.columns, p.metrics, spanning)
		return &interior{s, spanning, ch.links, ch.end}, err
	})
}

// last returns the filter's state after the last row.
func (p *predictor) last(ctx context.Context) (*filterState, error) {
	return p.ending.Get(func() (*filterState, error) {
		if p.columns != nil {
			in, err := p.inside(ctx)
			if err != nil {
				return nil, err
			}
			return &in.end, nil
		}
		if end := p.knownEnd(p.metrics); end != nil {
			return end, nil
		}
		end, err := p.filter(ctx, nil, chainOptions{}, p.metrics)
		if err == nil {
			p.rememberEnd(p.metrics, end)
		}
		return end, err
	})
}

func (p *predictor) lastTime() float64 { return p.end.time }

func (p *predictor) width() int {
	if p.columns == nil {
		return 1 + len(p.data.H)
	}
	return len(p.columns)
}

func (p *predictor) Predict(ctx context.Context, q solver.Query) (*solver.Moments, error) {
	sites := p.form.project(q.Sites)
	if p.columns == nil && len(p.metrics) == 0 {
		recent, err := p.nearEnd(ctx, sites)
		if err != nil {
			return nil, err
		}
		p = cmp.Or(recent, p)
	}
	out := solver.NewMoments(q.Sites.Len(), p.form.q, p.width(), len(p.metrics), q.Variance)
	if sites.To != nil || sites.First != nil {
		return out, p.predictOperators(ctx, q, sites, out)
	}
	q.Sites = sites
	if first, ok := p.runOf(q); ok {
		return out, p.predictRun(ctx, first, out, sites.Len())
	}
	return out, p.predictPoints(ctx, q, out)
}

// A batch is queries, by their positions in order of time, that one group of blocks answers.
// The group is empty for forecasts.
type batch struct {
	lo, hi int
	group  group
}

func (p *predictor) predictPoints(ctx context.Context, q solver.Query, out *solver.Moments) (err error) {
	job := &pointJob{predictor: p, query: q, out: out, sorted: newSeries(q.Sites.X[0], 0)}
	job.program = pointProgramFor(p, q)
	n := job.sorted.n
	forecasts := sort.Search(n, func(i int) bool { return job.sorted.time(i) >= p.lastTime() })
	var batches []batch
	if forecasts > 0 {
		if job.in, err = p.inside(ctx); err != nil {
			return err
		}
		batches = job.locate(forecasts)
	}
	if forecasts < n {
		if job.last, err = p.last(ctx); err != nil {
			return err
		}
	}
	for lo := forecasts; lo < n; lo += batchQueries {
		batches = append(batches, batch{lo: lo, hi: min(n, lo+batchQueries)})
	}
	return parallel.For(ctx, len(batches), func(_, i int) error { return job.answer(ctx, batches[i]) })
}

// locate finds the gaps of the first n queries, and cuts them into batches.
func (j *pointJob) locate(n int) []batch {
	j.gaps = make([]int32, n)
	batches := []batch{{}}
	b, gap, blockEnd := &batches[0], 0, 0
	for i := range n {
		gap = j.in.series.gap(j.sorted.time(i), gap)
		j.gaps[i] = int32(gap)
		if i-b.lo == batchQueries || (gap >= blockEnd && b.group.count == lanes.Width) {
			batches, blockEnd = append(batches, batch{lo: i}), 0
			b = &batches[len(batches)-1]
		}
		if gap >= blockEnd {
			block := gap / j.in.length
			b.group.blocks[b.group.count], blockEnd = block, (block+1)*j.in.length
			b.group.count++
		}
		b.hi = i + 1
	}
	// Spare lanes cost nothing, and a worker that has just smoothed the same group need not do it again.
	if g := &b.group; g.blocks[0]/lanes.Width == g.blocks[g.count-1]/lanes.Width {
		*g = j.in.group(g.blocks[0] / lanes.Width)
	}
	return batches
}
