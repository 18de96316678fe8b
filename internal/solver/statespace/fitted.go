package statespace

import (
	"context"
	"slices"
	"sort"
	"sync"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/statespace/lanes"
)

// A window has the answers at a run of the rows themselves, which the smoother gives as it passes. Where the
// rows are unsorted, any long run takes a pass over them all, so a window also serves the queries that follow.
type window struct {
	sync.Mutex
	lo, hi  int
	answers []float64 // by row, one for each of the fitting sweep's answerSlots
}

// runOf returns the first of the rows that a query repeats in their order, if it is worth a window.
func (p *predictor) runOf(q solver.Query) (first int, ok bool) {
	times, at := p.data.Sites.X[p.form.input], q.Sites.X[0]
	if q.Summand != solver.All || q.Sites.Along != nil || p.data.Sites.Along != nil || len(at) < leastRun || len(at) > len(times) {
		return 0, false
	}
	if at[0] > p.lastTime() { // a forecast need not sort the rows
		return 0, false
	}
	s := p.series(p.form)
	for k := sort.SearchFloat64s(s.times, at[0]); k < s.n && s.times[k] == at[0]; k++ {
		if first = s.row(k); first+len(at) <= s.n && times[first+len(at)-1] == at[len(at)-1] {
			return first, (s.order == nil || len(at) >= s.n/longestQueryBlock) && slices.Equal(times[first:][:len(at)], at)
		}
	}
	return 0, false
}

// predictRun answers a query at the rows from first on.
func (p *predictor) predictRun(ctx context.Context, first int, out *solver.Moments, count int) error {
	in, err := p.inside(ctx)
	if err != nil {
		return err
	}
	s, err := p.sweep(nil, p.columns, p.metrics, fitting)
	if err != nil {
		return err
	}
	w, slots, q := &p.window, s.answerSlots(), p.form.q
	w.Lock()
	defer w.Unlock()
	for done := 0; done < count; {
		row := first + done
		if row < w.lo || row >= w.hi {
			rows := count - done
			if s.series.order != nil {
				rows = min(max(rows, windowNumbers/len(slots)), s.series.n-row)
			}
			if err := w.fill(ctx, s, in.links, row, row+rows); err != nil {
				return err
			}
		}
		rows := min(w.hi-row, count-done)
		if err := parallel.Chunks(ctx, rows, taskRows, func(_, lo, hi int) error {
			unzip(out, done+lo, q, w.answers[(row-w.lo+lo)*len(slots):(row-w.lo+hi)*len(slots)], len(slots))
			return nil
		}); err != nil {
			return err
		}
		done += rows
	}
	if first+count == s.series.n || s.series.order == nil {
		w.lo, w.hi, w.answers = 0, 0, nil
	}
	return nil
}

// unzip copies rows of answers, each of this width, to the moments of the sites from first on.
func unzip(out *solver.Moments, first, q int, answers []float64, width int) {
	k, rows := 0, len(answers)/width
	for _, to := range slices.Concat(out.Means, [][]float64{out.V}, out.Forms) {
		size := q
		if k >= q*len(out.Means) {
			size = q * q
		}
		for e := 0; e < size && to != nil; e++ {
			dst, src := to[first*size+e:], answers[k+e:]
			for i := range rows {
				dst[i*size] = src[i*width]
			}
		}
		k += size
	}
}

// answerSlots lists where the tape has a row's entries of Moments.Means, V and Forms, in that order.
func (l *layout) answerSlots() (slots []int) {
	means, V := &l.tape.means, &l.tape.V
	for k := range means.rows * means.cols {
		slots = append(slots, means.slot(0, k%means.rows, k/means.rows))
	}
	for k := range V.layers * V.rows * V.rows {
		slots = append(slots, V.slot(k/(V.rows*V.rows), k/V.rows%V.rows, k%V.rows))
	}
	return slots
}

func (w *window) fill(ctx context.Context, s *sweep, links []link, lo, hi int) error {
	slots, frame, size := s.answerSlots(), s.slots[lanes.Tape], s.length*lanes.Width
	from, to := 0, s.groups()
	if s.series.order == nil {
		from, to = lo/size, (hi-1)/size+1
	}
	if w.hi = w.lo; len(w.answers) < (hi-lo)*len(slots) {
		w.answers = memory.Floats((hi - lo) * len(slots))
	}
	err := parallel.For(ctx, to-from, func(_, index int) error {
		own, g := workers.Get().(*worker), s.group(from+index)
		defer workers.Put(own)
		if err := s.smooth(ctx, own, g, links); err != nil {
			return err
		}
		for lane, block := range g.blocks[:g.count] {
			for k := range s.steps(g, lane) {
				if row := s.series.row(block*s.length + k); lo <= row && row < hi {
					answers, tape := w.answers[(row-lo)*len(slots):], own.Tape[k*frame:]
					for e, slot := range slots {
						answers[e] = tape[slot][lane]
					}
				}
			}
		}
		return nil
	})
	if err == nil {
		w.lo, w.hi = lo, hi
	}
	return err
}
