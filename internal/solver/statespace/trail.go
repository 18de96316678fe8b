package statespace

import (
	"context"
	"slices"
	"sort"
	"sync"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// A series that takes updates keeps the filter's state at a few rows, ever further apart from its end backwards.
// A late row, or a query, that lies k rows before the end starts from one of those, and costs O(k).

// Each leg is about legRatio − 1 times as long as all that follow it, but the last has up to shortestLeg rows,
// which cost little more than one.
const legRatio, shortestLeg = 4, 32

// A leg is some rows in order of time, and the filter's state before them.
type leg struct {
	before *filterState
	rows   []int32
}

// A trail is legs that run to the end of the series.
type trail struct {
	// origin, unless it is nil, has those that come first.
	origin *origin
	legs   []leg
}

// An origin has the legs of the rows that were conditioned together. They take a pass, so they wait until one is needed.
type origin struct {
	rows int
	legs lazy.Value[[]leg]
}

// trailing is the part of a conditional that serves updates.
type trailing struct {
	// extended is false for one that was conditioned whole, whose queries all go over the whole series.
	extended bool
	trail    lazy.Value[trail]
	// recent has a *predictor for the rows from a leg on, by the leg's state.
	recent sync.Map
}

func (c *conditional) getTrail() trail {
	t, _ := c.trail.Get(func() (trail, error) { return trail{origin: &origin{rows: c.data.Rows()}}, nil })
	return t
}

func (c *conditional) times() []float64 { return c.data.Sites.X[c.form.input] }

// reaching returns the trail with the last of its legs that starts no later than time, which is −1 if none does.
func (c *conditional) reaching(ctx context.Context, time float64) (t trail, at int, err error) {
	t = c.getTrail()
	find := func() int {
		return sort.Search(len(t.legs), func(i int) bool { return c.times()[t.legs[i].rows[0]] > time }) - 1
	}
	if at = find(); at >= 0 || t.origin == nil {
		return t, at, nil
	}
	first, err := t.origin.legs.Get(func() ([]leg, error) {
		legs, _, err := c.walk(ctx, newSeries(c.times()[:t.origin.rows], 0), chainOptions{})
		return legs, err
	})
	t = trail{legs: slices.Concat(first, t.legs)}
	return t, find(), err
}

// walk filters a series in legs. Rows that start from the prior are in none of those returned.
func (c *conditional) walk(ctx context.Context, s *series, how chainOptions) (legs []leg, end *filterState, err error) {
	for lo, hi := 0, 0; lo < s.n && err == nil; lo = hi {
		if hi = s.n; s.n-lo > shortestLeg {
			hi -= (s.n - lo) / legRatio
		}
		part := s.part(lo, hi)
		if how.start != nil {
			part.start, legs = how.start.time, append(legs, leg{how.start, part.order})
		}
		how.start, err = c.filter(ctx, part, how, nil)
	}
	return legs, how.start, err
}

// join sets the end and the trail of c, which is old with the added rows.
func (c *conditional) join(ctx context.Context, old *conditional, added *series) (err error) {
	t, how, rows := old.getTrail(), chainOptions{start: old.end, strict: true}, added
	if added.time(0) < old.end.time {
		var at int
		if t, at, err = old.reaching(ctx, added.time(0)); err != nil {
			return err
		}
		if at < 0 {
			t, how.start, rows = trail{}, nil, c.series(c.form)
		} else {
			how.start, rows = t.legs[at].before, seriesOf(c.times(), append(rowsOf(t.legs[at:]), added.order...))
			t.legs = t.legs[:at]
		}
	}
	var more []leg
	more, c.end, err = c.walk(ctx, rows, how)
	t.legs, c.extended = merged(slices.Concat(t.legs, more)), true
	c.trail.Offer(func() (trail, error) { return t, nil })
	return err
}

func rowsOf(legs []leg) []int32 {
	return slices.Concat(arrays.Map(legs, func(l leg) []int32 { return l.rows })...)
}

// merged joins neighbouring legs that are no longer together than those after them, which leaves O(log n).
func merged(legs []leg) []leg {
	for i, after := len(legs)-1, 0; i > 0; i-- {
		if len(legs[i-1].rows)+len(legs[i].rows) > max(after, shortestLeg) {
			after += len(legs[i].rows)
			continue
		}
		legs[i-1].rows = rowsOf(legs[i-1 : i+1])
		legs = slices.Delete(legs, i, i+1)
	}
	return legs
}

// nearEnd returns a predictor of the data's columns that goes over only the latest rows and serves these sites, which
// are projected. It returns nil where that saves nothing.
func (c *conditional) nearEnd(ctx context.Context, sites *kernel.Sites) (*predictor, error) {
	if !c.extended || len(sites.X[0]) == 0 {
		return nil, nil
	}
	earliest := slices.Min(sites.X[0])
	if earliest >= c.end.time {
		return nil, nil
	}
	t, at, err := c.reaching(ctx, earliest)
	if err != nil || at < 0 {
		return nil, err
	}
	start := t.legs[at].before
	p, ok := c.recent.Load(start)
	if !ok {
		p, _ = c.recent.LoadOrStore(start, &predictor{conditional: c.only(rowsOf(t.legs[at:]), start)})
	}
	return p.(*predictor), nil
}

// only returns the conditional of the last rows, given the state before them. It answers from the first of them on.
func (c *conditional) only(rows []int32, start *filterState) *conditional {
	q, ridge := c.data.Q, c.ridge
	columns := arrays.Map(c.data.Columns(), func(column []float64) []float64 { return arrays.GatherRows(column, rows, q) })
	if !ridge.Uniform() {
		ridge = &solver.Noise{Q: q, Blocks: arrays.GatherRows(ridge.Blocks, rows, q*q)}
	}
	data := &solver.Data{Sites: c.data.Sites.Select(rows), Q: q, Y: columns[0], H: columns[1:]}
	last := &conditional{problem: newProblem(data), form: c.form, ridge: ridge, start: start, end: c.end}
	last.series(c.form).start = start.time
	return last
}
