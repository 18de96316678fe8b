package statespace

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel/sde"
	"github.com/gpfit/gpfit/internal/numeric/tall"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/statespace/lanes"
)

// A sweepInput is what a sweep filters.
type sweepInput struct {
	data    *solver.Data
	form    *form
	columns [][]float64     // nil for the data's own
	more    [][]float64     // columns that follow the data's own
	inOrder [][]float64     // copies of the first columns by position, if there are any
	noises  []*solver.Noise // the ridge, then the metrics
	// The rest is for learning: the mixtures of the columns, and whether A times them is wanted.
	weights *jet
	solving bool
}

// A sweep runs programs over a series that is cut into blocks, one block to a lane.
// The cuts depend on the problem alone, so the bits of a result do not depend on the threads.
type sweep struct {
	sweepInput
	*layout
	series   *series
	uniforms []float64
	mixer    *tall.Mixture // of several weights
	length   int           // rows in a block, but for the last
	id       uint64        // tells a worker whether it already holds this sweep's rows
}

var sweeps atomic.Uint64

var errCorrelatedRows = message.Errorf(solver.Unsupported, "the statespace solver takes no correlation between rows")

func newSweep(q sweepInput, s *series, p purpose) (*sweep, error) {
	sp := spec{shape: string(q.form.shape), purpose: p, ofData: q.columns == nil, slopes: q.data.Sites.Along != nil}
	if sp.ofData {
		if q.columns = q.data.Columns(); q.more != nil {
			q.columns = padded(append(q.columns, q.more...))
		}
	}
	sp.width, sp.solves = len(q.columns), q.solving
	sp.sums = p == learning && q.weights == nil && len(q.noises) == 1
	if q.weights != nil && q.weights.cols > 1 {
		sp.mixed = q.weights.cols
	}
	for _, noise := range q.noises {
		if noise.Full != nil {
			return nil, errCorrelatedRows
		}
		sp.perRow += string(rune(arith.Bit(!noise.Uniform())))
	}
	sp.moderate = !sp.slopes && q.form.hasModeratePivots(q.noises[0])
	w := &sweep{sweepInput: q, layout: layoutFor(q.form, sp), series: s, id: sweeps.Add(1)}
	w.length = blockLength(s.n, q.form.d, len(q.columns), len(q.noises), p)
	w.uniforms = make([]float64, w.slots[lanes.Uniform])
	copy(w.uniforms, q.form.values)
	if m := q.weights; sp.mixed > 0 {
		w.mixer = tall.NewMixture(m.rows, m.cols, func(i, j int) float64 { return m.v[i*m.cols+j] })
	} else if m != nil {
		copy(w.uniforms[w.mixture.at:], m.v)
	}
	for i, f := range w.noise {
		if f.area == lanes.Uniform {
			for k, v := range q.noises[i].Blocks {
				w.uniforms[f.slot(0, k/f.rows, k%f.rows)] = v
			}
		}
	}
	return w, nil
}

// hasModeratePivots reports whether those of one output's values, which lie between the ridge and that plus the prior
// variance, are known to be within moderatePivot of one.
func (f *form) hasModeratePivots(ridge *solver.Noise) bool {
	return len(ridge.Blocks) == 1 && ridge.Blocks[0] > 1/moderatePivot && ridge.Blocks[0]+floats.Sum(f.variance) < moderatePivot &&
		!slices.ContainsFunc(f.modes, func(m mode) bool { return m.Motion == sde.Ramp })
}

// tapeBytes is roughly what one step of all lanes puts on the tape.
func tapeBytes(d, columns, layers int) int {
	return 8 * lanes.Width * (layers*d*(d+1) + 2*d*columns + 1)
}

// blockLength weighs the O(d³) cost of joining two blocks against the memory of a tape, and for
// queries against the cost of smoothing a whole block to answer one.
func blockLength(n, d, columns, layers int, p purpose) int {
	longest := longestBlock
	if p >= smoothing {
		longest = longestQueryBlock
	}
	if columns > wideColumns {
		longest = min(longest, max(longestWideBlock, wideStepsPerState*d))
	}
	longest = min(longest, max(tapeSteps, tapeBudget/tapeBytes(d, columns, layers), int(math.Sqrt(float64(n))/2)))
	groups := arith.CeilDiv(n, lanes.Width*longest)
	if n*d*d > twoCoreWork && n > 4*lanes.Width*d {
		groups += groups % 2 // worth a second core
	}
	// Shorter blocks than these would cost more in joins than their lanes save in steps.
	shortest := int(math.Sqrt(float64(n) * float64(d+joinSteps) / joinStepsDivisor))
	return max(arith.CeilDiv(n, lanes.Width*groups), min(n, shortest/groups, longest))
}

func (s *sweep) blocks() int { return arith.CeilDiv(s.series.n, s.length) }

func (s *sweep) groups() int { return arith.CeilDiv(s.blocks(), lanes.Width) }

// A group is the blocks that run side by side, in increasing order.
type group struct {
	blocks [lanes.Width]int
	count  int
}

// group returns the consecutive blocks of group number index.
func (s *sweep) group(index int) (g group) {
	for block := index * lanes.Width; g.count < lanes.Width && block < s.blocks(); block++ {
		g.blocks[g.count], g.count = block, g.count+1
	}
	return g
}

// steps returns the number of rows in a lane.
func (s *sweep) steps(g group, lane int) int {
	if lane >= g.count {
		return 0
	}
	return min(s.length, s.series.n-g.blocks[lane]*s.length)
}

// A worker is one goroutine's memory.
type worker struct {
	lanes.Machine
	side             lanes.Machine // for queries on the tape of the first
	scratch          arena
	from, to         [][]float64    // the strips that mix reads and writes
	unmixed, chained []lanes.Vector // columns of the state, a block to a lane
	// Input holds these rows, and the tape may hold what smooth made of them.
	sweep    uint64
	group    group
	smoothed bool
}

var workers = sync.Pool{New: func() any { return new(worker) }}

// filterGroup runs the filter over a group, from the true states at its blocks' starts.
func (s *sweep) filterGroup(ctx context.Context, w *worker, g group, links []link) (steps int, err error) {
	w.scratch.reset()
	steps = s.load(w, s.forward(), g)
	for lane, block := range g.blocks[:g.count] {
		s.D.write(w.State, lane, links[block].D)
	}
	s.writeWeighed(w, &s.mean, w.State, func(block int) *jet { return links[block].a })
	return steps, w.Run(ctx, steps)
}

// smooth runs the filter and the smoother over a group, between the true states at its blocks' ends.
func (s *sweep) smooth(ctx context.Context, w *worker, g group, links []link) error {
	if w.smoothed && w.sweep == s.id && w.group == g {
		return nil
	}
	steps, err := s.filterGroup(ctx, w, g, links)
	if err != nil {
		return err
	}
	s.load(w, s.backward(), g)
	for lane, block := range g.blocks[:g.count] {
		s.N.write(w.State, lane, links[block].N)
	}
	s.writeWeighed(w, &s.r, w.State, func(block int) *jet { return links[block].r })
	err = w.Run(ctx, steps)
	w.smoothed = err == nil
	return err
}

// writeWeighed sets a field of a frame to each block's columns, or for learning to their mixtures.
// The field must hold zeros. of may return nil, which leaves them.
func (s *sweep) writeWeighed(w *worker, f *field, frame []lanes.Vector, of func(block int) *jet) {
	unmixed := plain(f.rows, s.width)
	if s.mixer != nil {
		w.unmixed = arrays.Zeroed(w.unmixed, unmixed.size())
	}
	for lane, block := range w.group.blocks[:w.group.count] {
		switch x := of(block); {
		case x == nil:
		case s.mixer != nil:
			unmixed.write(w.unmixed, lane, x)
		case s.weights != nil:
			f.write(frame, lane, w.scratch.times(x, s.weights))
		default:
			f.write(frame, lane, x)
		}
	}
	if s.mixer != nil {
		w.from, w.to = w.from[:0], w.to[:0]
		for i := range f.rows {
			w.from, w.to = append(w.from, lanes.Flat(w.unmixed[i*s.width:][:s.width])), append(w.to, lanes.Flat(frame[f.slot(0, i, 0):][:f.cols]))
		}
		s.mixer.AddToStrips(w.to, w.from)
	}
}

// smoothAll smooths every group, and has collect read each one's tape and state.
func (s *sweep) smoothAll(ctx context.Context, links []link, collect func(w *worker, index int)) error {
	return parallel.For(ctx, s.groups(), func(_, index int) error {
		w := workers.Get().(*worker)
		defer workers.Put(w)
		err := s.smooth(ctx, w, s.group(index), links)
		if err == nil {
			collect(w, index)
		}
		return err
	})
}
