package statespace

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// A conditional holds only the filter's state after the last row. That serves Gram, Extend and
// forecasts; anything else goes over the rows when it is first asked.
type conditional struct {
	*problem
	form  *form
	ridge *solver.Noise
	// start is nil, unless the data are only the latest rows of a longer series.
	start, end *filterState
	// forecast is the end under the metrics last asked for, if Extend can carry those on.
	forecast atomic.Pointer[forecast]
	ofJoint  atomic.Pointer[predictor] // for Joint
	trailing
}

type forecast struct {
	metrics []*solver.Noise // each is the ridge itself, or one block that all rows share
	end     *filterState
}

// sweep is over all the rows if rows is nil.
func (c *conditional) sweep(rows *series, columns [][]float64, metrics []*solver.Noise, p purpose) (*sweep, error) {
	in := sweepInput{data: c.data, form: c.form, columns: columns, noises: append([]*solver.Noise{c.ridge}, metrics...)}
	if rows == nil {
		rows = c.series(c.form)
		if in.inOrder = c.inOrder(c.form); columns != nil {
			in.inOrder = nil
		}
	}
	return newSweep(in, rows, p)
}

// filter returns the filter's state for the data's columns after a series. It has their Gram matrix unless there are metrics.
func (c *conditional) filter(ctx context.Context, rows *series, how chainOptions, metrics []*solver.Noise) (*filterState, error) {
	p := learning
	if len(metrics) == 0 {
		p = gramPurpose(1 + len(c.data.H))
	}
	s, err := c.sweep(rows, nil, metrics, p)
	if err != nil {
		return nil, err
	}
	var ch chain
	err = ch.measure(ctx, s, how)
	end := ch.end
	return &end, err
}

func (c *conditional) Gram(context.Context) (*mat.SymDense, float64, error) {
	return c.end.gramMatrix(), c.end.logDet, nil
}

// Extend filters the new rows, and about as many old ones as are later than those.
func (c *conditional) Extend(ctx context.Context, data *solver.Data, ridge *solver.Noise) (solver.Conditional, error) {
	err := checkAlongOne(data, c.form.model)
	if err != nil {
		return nil, err
	}
	added := newSeries(data.Sites.X[c.form.input], c.data.Rows())
	if added.n == 0 {
		return newProblem(data).Condition(ctx, c.form.model, ridge)
	}
	next := &conditional{problem: newProblem(data), form: c.form, ridge: ridge}
	if err := next.join(ctx, c, added); err != nil {
		return nil, err
	}
	added.start = c.end.time
	if old := c.forecast.Load(); old != nil && added.time(0) >= c.end.time {
		carried := &forecast{metrics: slices.Clone(old.metrics)}
		for i, m := range old.metrics {
			if m == c.ridge {
				carried.metrics[i] = ridge
			}
		}
		if carried.end, err = next.filter(ctx, added, chainOptions{start: old.end}, carried.metrics); err != nil {
			return nil, err
		}
		next.forecast.Store(carried)
	}
	return next, nil
}

// knownEnd returns the end for the data's columns under these metrics, or nil.
func (c *conditional) knownEnd(metrics []*solver.Noise) *filterState {
	if len(metrics) == 0 {
		return c.end
	}
	same := func(a, b *solver.Noise) bool { return a == b || (a.Uniform() && slices.Equal(a.Blocks, b.Blocks)) }
	if f := c.forecast.Load(); f != nil && slices.EqualFunc(f.metrics, metrics, same) {
		return f.end
	}
	return nil
}

// rememberEnd keeps an end for Extend, unless a metric has blocks for new rows that it cannot know.
func (c *conditional) rememberEnd(metrics []*solver.Noise, end *filterState) {
	if len(metrics) > 0 && !slices.ContainsFunc(metrics, func(m *solver.Noise) bool { return m != c.ridge && !m.Uniform() }) {
		c.forecast.Store(&forecast{metrics, end})
	}
}

// solve fills the parts of out that are not nil.
func (c *conditional) solve(ctx context.Context, out *solver.Diagonal, columns [][]float64, metrics []*solver.Noise) error {
	s, err := c.sweep(nil, append([][]float64{}, columns...), metrics, solving)
	if err != nil {
		return err
	}
	var ch chain
	if err := ch.run(ctx, s, chainOptions{links: true}); err != nil {
		return err
	}
	return s.smoothAll(ctx, ch.links, func(w *worker, _ int) {
		s.scatterSolved(out.Solved, w)
		if out.A != nil {
			s.scatterBlocks(out.A, 1, w, &s.tape.Aii, 0)
		}
		for i, form := range out.Forms {
			s.scatterBlocks(form, -1, w, &s.tape.Aii, 1+i) // AMA = −dA/dt
		}
	})
}

func (c *conditional) Solve(ctx context.Context, columns [][]float64) ([][]float64, error) {
	solved := arrays.Zeros(len(columns), len(c.data.Y))
	for lo := 0; lo < len(columns); lo += solveColumns {
		hi := min(lo+solveColumns, len(columns))
		if err := c.solve(ctx, &solver.Diagonal{Solved: solved[lo:hi]}, columns[lo:hi], nil); err != nil {
			return nil, err
		}
	}
	return solved, nil
}

func (c *conditional) LeaveOneOut(ctx context.Context, columns [][]float64, metrics []*solver.Noise) (*solver.Diagonal, error) {
	if columns == nil {
		columns = c.data.Columns()
	}
	out := solver.NewDiagonal(c.data, len(columns), len(metrics))
	return out, c.solve(ctx, out, columns, metrics)
}

// addPrior adds K(a,b) to rows, which has a slice for each cell of a, from element at on.
func (f *form) addPrior(rows [][]float64, at int, a, b *kernel.Sites) {
	n := b.Len() * f.q
	k := make([]float64, len(rows)*n)
	var ws kernel.Workspace
	// One summand at a time: a saved model's seeded draws depend on how this sum rounds.
	for _, summand := range f.model.Active() {
		kernel.Sum{summand}.Block(k, n, kernel.AllCells(a, f.q), kernel.AllCells(b, f.q), &ws)
		for cell, row := range rows {
			floats.Add(row[at:][:n], k[cell*n:][:n])
		}
	}
}

func (c *conditional) Weights(ctx context.Context, at *kernel.Sites) ([][]float64, error) {
	k := arrays.Zeros(at.Len()*c.form.q, len(c.data.Y))
	err := parallel.Chunks(ctx, c.data.Rows(), taskRows, func(_, lo, hi int) error {
		c.form.addPrior(k, lo*c.form.q, at, c.data.Sites.Slice(lo, hi))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c.Solve(ctx, k)
}

func (c *conditional) Joint(ctx context.Context, a, b *kernel.Sites) (*mat.Dense, error) {
	both, q := a, c.form.q
	if b != a {
		both = a.Concat(b)
	}
	both = c.form.project(both)
	p, err := c.nearEnd(ctx, both)
	if err != nil {
		return nil, err
	}
	c.ofJoint.CompareAndSwap(nil, &predictor{conditional: c})
	w := newOperatorPredictor(cmp.Or(p, c.ofJoint.Load()), solver.All)
	defer w.release()
	_, explained, err := w.explain(ctx, both, 0, both.Len())
	if err != nil {
		return nil, err
	}
	joint := mat.NewDense(a.Len()*q, b.Len()*q, nil)
	rows := make([][]float64, a.Len()*q)
	for i := range rows {
		rows[i] = joint.RawRowView(i)
		floats.ScaleTo(rows[i], -1, explained.v[(i+1)*explained.cols-len(rows[i]):][:len(rows[i])])
	}
	c.form.addPrior(rows, 0, a, b)
	return joint, nil
}
