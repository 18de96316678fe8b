package statespace

import (
	"context"
	"slices"
	"sync"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// A problem is the solver for one Data. Its functions are by coordinate, and work on first use.
type problem struct {
	data     *solver.Data
	sorted   []func() *series
	arranged []func() [][]float64
}

func newProblem(d *solver.Data) *problem {
	return problemOn(d, arrays.Map(d.Sites.X, func(times []float64) func() *series {
		return sync.OnceValue(func() *series { return newSeries(times, 0) })
	}))
}

func problemOn(d *solver.Data, sorted []func() *series) *problem {
	return &problem{d, sorted, arrays.Map(sorted, func(sorted func() *series) func() [][]float64 {
		return sync.OnceValue(func() [][]float64 { return sorted().arrange(d) })
	})}
}

// Reobserved keeps the order of the rows.
func (p *problem) Reobserved(d *solver.Data) solver.Solver { return problemOn(d, p.sorted) }

func (p *problem) series(f *form) *series { return p.sorted[f.input]() }

// inOrder returns the data's columns by position, or nil where they cost little to read by row.
func (p *problem) inOrder(f *form) [][]float64 {
	if p.data.Rows() <= uncachedRows {
		return nil
	}
	return p.arranged[f.input]()
}

// arrange returns the data's columns by position.
func (s *series) arrange(d *solver.Data) [][]float64 {
	return arrays.Map(d.Columns(), func(column []float64) []float64 {
		if s.order == nil || slices.Equal(column[d.Q:], column[:len(column)-d.Q]) {
			return column // a level is the same in any order
		}
		out := memory.Floats(s.n * d.Q)
		_ = parallel.Chunks(context.Background(), s.n, taskRows, func(_, lo, hi int) error {
			arrays.GatherRowsInto(out[lo*d.Q:hi*d.Q], column, s.order[lo:hi], d.Q)
			return nil
		})
		return out
	})
}

func (p *problem) Condition(ctx context.Context, m *kernel.Model, ridge *solver.Noise) (solver.Conditional, error) {
	f, err := newForm(m)
	if err != nil {
		return nil, err
	}
	c := &conditional{problem: p, form: f, ridge: ridge}
	if c.end, err = c.filter(ctx, nil, chainOptions{strict: true}, nil); err != nil {
		return nil, err
	}
	return c, nil
}
