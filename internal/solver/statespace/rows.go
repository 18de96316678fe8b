package statespace

import (
	"math"

	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver/statespace/lanes"
)

// load readies a program for a group's rows, and returns its number of steps.
func (s *sweep) load(w *worker, p *lanes.Program, g group) int {
	steps := s.steps(g, 0)
	w.Load(p, s.uniforms, steps)
	w.smoothed = false
	if w.sweep != s.id || w.group != g {
		w.sweep, w.group = s.id, g
		if s.fill(w.Input, 1, s.stretch(g, 0, steps)); s.mixer != nil {
			s.mix(w, steps)
		}
	}
	return steps
}

// A stretch is the positions of a group's lanes over some steps. A short lane repeats its last, so that no time passes.
type stretch struct {
	first, last [lanes.Width]int
	// rows counts the steps for which each lane has one.
	rows  [lanes.Width]int
	steps int
	// tiled counts the steps, in whole tiles, over which the lanes are full and lie evenly apart.
	tiled int
}

func (s *sweep) stretch(g group, from, steps int) (at stretch) {
	at.steps = steps
	for lane, block := range g.blocks[:g.count] {
		rows := s.steps(g, lane)
		at.first[lane], at.last[lane], at.rows[lane] = block*s.length+min(from, rows), block*s.length+rows-1, min(max(rows-from, 0), steps)
	}
	if end := lanes.Width - 1; g.count == lanes.Width && g.blocks[end]-g.blocks[0] == end {
		at.tiled = at.rows[end] / simd.Strip * simd.Strip
	}
	return at
}

// A source has the number for a position at values[order[position]·stride], or with no order at values[position·stride].
type source struct {
	values []float64
	stride int
	order  []int32
}

func (s *sweep) byRow(values []float64, stride int) source {
	return source{values, stride, s.series.order}
}

func (src source) contiguous() bool { return src.order == nil && src.stride == 1 }

// gather sets every frame-th vector of dst.
func (at *stretch) gather(dst []lanes.Vector, frame int, src source) {
	k := 0
	if src.contiguous() && at.tiled > 0 {
		k = at.tiled
		simd.Transpose(lanes.Flat(dst), frame*lanes.Width, simd.Strip*frame*lanes.Width, src.values[at.first[0]:], at.first[1]-at.first[0], simd.Strip, k/simd.Strip)
	}
	for ; k < at.steps; k++ {
		v := &dst[k*frame]
		for lane := range v {
			row := min(at.first[lane]+k, at.last[lane])
			if src.order != nil {
				row = int(src.order[row])
			}
			v[lane] = src.values[row*src.stride]
		}
	}
}

// fill sets the first vector of each slot of an input, which has so many ways.
func (s *sweep) fill(input []lanes.Vector, ways int, at stretch) {
	q, frame := s.form.q, s.slots[lanes.Input]*ways
	slot := func(k int) []lanes.Vector { return input[k*ways:] }
	// Each step holds the times that it starts and ends at, so a pass in either direction can subtract them.
	before, time := slot(s.before), slot(s.time)
	at.gather(time, frame, source{s.series.times, 1, nil})
	for lane, first := range at.first {
		if before[0][lane] = s.series.start; first > 0 {
			before[0][lane] = s.series.times[first-1]
		}
	}
	for k := frame; k < at.steps*frame; k += frame {
		before[k] = time[k-frame]
	}
	for k := 0; s.slopes && k < at.steps; k++ {
		for lane, first := range at.first {
			slot(s.slope)[k*frame][lane] = slopeOf(s.data.Sites.Along, s.series.row(min(first+k, at.last[lane])))
		}
	}
	for o := range q {
		if !s.ofData {
			at.gather(slot(s.observed(o)), frame, s.byRow(s.data.Y[o:], q))
		}
		for j, column := range s.columns {
			src := s.byRow(column[o:], q)
			if j < len(s.inOrder) {
				src = source{s.inOrder[j][o:], q, nil}
			}
			at.gather(slot(s.cells.slot(0, o, j)), frame, src)
		}
		for i, f := range s.noise {
			for p := 0; p <= o && f.area == lanes.Input; p++ {
				at.gather(slot(f.slot(0, o, p)), frame, s.byRow(s.noises[i].Blocks[o*q+p:], q*q))
			}
		}
		for lane, rows := range at.rows {
			for k, observed := rows, slot(s.observed(o)); k < at.steps; k++ {
				observed[k*frame][lane] = math.NaN()
			}
		}
	}
}

// scatter copies a slot of the tape to dst[row·stride], times scale.
func (s *sweep) scatter(dst []float64, stride int, scale float64, w *worker, slot int) {
	frame, at, tiled := s.slots[lanes.Tape], s.stretch(w.group, 0, s.steps(w.group, 0)), 0
	if s.byRow(dst, stride).contiguous() {
		tiled = at.tiled
		simd.Transpose(dst[at.first[0]:], s.length, simd.Strip, lanes.Flat(w.Tape[slot:]), frame*lanes.Width, simd.Strip*frame*lanes.Width, tiled/simd.Strip)
	}
	for lane, first := range at.first[:w.group.count] {
		if scale != 1 && tiled > 0 {
			simd.Scale(dst[first:][:tiled], scale, dst[first:][:tiled])
		}
		for k := tiled; first+k <= at.last[lane]; k++ {
			dst[s.series.row(first+k)*stride] = scale * w.Tape[k*frame+slot][lane]
		}
	}
}

// scatterBlocks copies a layer of a q×q field of the tape to each row's block of dst, times scale.
func (s *sweep) scatterBlocks(dst []float64, scale float64, w *worker, f *field, layer int) {
	q := s.form.q
	for k := range q * q {
		s.scatter(dst[k:], q*q, scale, w, f.slot(layer, k/q, k%q))
	}
}

// scatterSolved copies A·columns from the tape.
func (s *sweep) scatterSolved(solved [][]float64, w *worker) {
	for j, z := range solved {
		for o := range s.form.q {
			s.scatter(z[o:], s.form.q, 1, w, s.tape.z.slot(0, o, j))
		}
	}
}
