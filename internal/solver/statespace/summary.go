package statespace

import (
	"context"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/solver/statespace/lanes"
)

// summarize filters each block as if no row came before it.
func (c *chain) summarize(ctx context.Context, s *sweep) error {
	c.summaries = arrays.Resized(c.summaries, s.groups()*s.summarySlots)
	ways := s.ways()
	return parallel.Chunks(ctx, s.groups(), ways, func(_, lo, hi int) error {
		w := workers.Get().(*worker)
		defer workers.Put(w)
		groups := make([]group, ways)
		for way := range groups {
			groups[way] = s.group(min(lo+way, hi-1))
		}
		err := s.summarize(ctx, w, groups)
		for k := range (hi - lo) * s.summarySlots {
			c.summaries[lo*s.summarySlots+k] = w.State[k%s.summarySlots*ways+k/s.summarySlots]
		}
		return err
	})
}

// untapedLength is that of blocks which will not be smoothed. Longer ones need fewer joins, and spend less on forgetting their starts.
func untapedLength(n int) int {
	const blocks = 4 * leastTasks * lanes.Width
	return arith.CeilDiv(n, blocks*arith.CeilDiv(n, blocks*longestUntapedBlock))
}

// ways returns the number of groups that are summarised at once.
func (s *sweep) ways() int {
	switch groups := s.groups(); {
	case groups >= 4*leastTasks && 4*s.summary().Bytes() <= nearestCache:
		return 4
	case groups >= 2*leastTasks:
		return 2
	}
	return 1
}

// summarize leaves the summaries of some groups, one to a way, in the worker's state. It reads their rows a window at a time.
// The settled program takes over once the filter has forgotten its start, for as long as every block has rows.
func (s *sweep) summarize(ctx context.Context, w *worker, groups []group) error {
	ways, last := len(groups), groups[len(groups)-1]
	steps, common, done := s.steps(groups[0], 0), s.steps(last, last.count-1), 0
	window := min(steps, forgettingSteps*arith.CeilDiv(windowBytes, forgettingSteps*ways*s.slots[lanes.Input]*8*lanes.Width))
	w.sweep = 0
	w.LoadWays(s.summary(), ways, s.uniforms, window)
	for k := range s.form.d * ways {
		for lane := range lanes.Width {
			w.State[s.Φ.slot(0, k/ways, k/ways)*ways+k%ways][lane] = 1
		}
	}
	advance := func(to int) (err error) {
		for done < to && err == nil {
			count := min(window, to-done)
			for way, g := range groups {
				s.fill(w.Input[way:], ways, s.stretch(g, done, count))
			}
			done, err = done+count, w.Run(ctx, count)
		}
		return err
	}
	for done+2*forgettingSteps < common {
		if err := advance(done + forgettingSteps); err != nil {
			return err
		}
		if s.forgotten(w, groups) {
			w.Switch(s.settled(), s.uniforms, window)
			if err := advance(common); err != nil {
				return err
			}
			w.Switch(s.summary(), s.uniforms, window)
		}
	}
	return advance(steps)
}

// forgotten reports whether the rows to come would show nothing of their blocks' starts.
func (s *sweep) forgotten(w *worker, groups []group) bool {
	d, variance := s.form.d, s.form.variance
	for k := range d * d {
		for way := range groups {
			for _, φ := range w.State[(s.Φ.at+k)*len(groups)+way][:groups[way].count] {
				if !(φ*φ*variance[k%d] <= forgottenShare*variance[k/d]) {
					return false
				}
			}
		}
	}
	return s.Φ.layers == 1 // a metric's derivatives have no such scale
}
