package statespace

import (
	"math"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/solver/statespace/lanes"
)

// load readies a program for a group's rows, and returns its number of steps.
func (s *sweep) load(w *worker, p *lanes.Program, g group) int {
	steps := s.steps(g, 0)
	w.Load(p, s.uniforms, steps)
	w.smoothed = false
	if w.sweep != s.id || w.group != g {
		w.sweep, w.group = s.id, g
		s.findRows(w, steps)
		s.fill(w)
	}
	return steps
}

// findRows pads a short lane with its last row, so that no time passes.
func (s *sweep) findRows(w *worker, steps int) {
	w.rows = arrays.Resized(w.rows, steps+1)
	rows := w.rows
	for lane := range lanes.Width {
		first, count := w.group.blocks[lane]*s.length, s.steps(w.group, lane)
		if rows[0][lane] = s.series.previous; first > 0 {
			rows[0][lane] = int32(s.series.row(first - 1))
		}
		own := rows[1 : 1+count]
		if order := s.series.order; order == nil {
			for k := range own {
				own[k][lane] = int32(first + k)
			}
		} else {
			for k, row := range order[first:][:len(own)] {
				own[k][lane] = row
			}
		}
		for k := count + 1; k < len(rows); k++ {
			rows[k][lane] = rows[count][lane]
		}
	}
}

func (s *sweep) fill(w *worker) {
	q, frame, rows := s.form.q, s.slots[lanes.Input], w.rows[1:]
	// Each step holds the times that it starts and ends at, so a pass in either direction can subtract them.
	gather(w.Input[s.time:], frame, s.series.times, 1, rows)
	gather(w.Input[s.before:], frame, s.series.times, 1, w.rows[:1])
	for k := 1; k < len(rows); k++ {
		w.Input[k*frame+s.before] = w.Input[(k-1)*frame+s.time]
	}
	for k := 0; s.slopes && k < len(rows); k++ {
		for lane, row := range rows[k] {
			w.Input[k*frame+s.slope][lane] = slopeOf(s.data.Sites.Along, int(row))
		}
	}
	for o := range q {
		if !s.ofData {
			gather(w.Input[s.y.at+o:], frame, s.data.Y[o:], q, rows)
		}
		for j, column := range s.columns {
			gather(w.Input[s.cells.slot(0, j, o):], frame, column[o:], q, rows)
		}
		for i, f := range s.noise {
			for p := 0; p <= o && f.area == lanes.Input; p++ {
				gather(w.Input[f.slot(0, o, p):], frame, s.noises[i].Blocks[o*q+p:], q*q, rows)
			}
		}
		for lane := range lanes.Width {
			for k := s.steps(w.group, lane); k < len(rows); k++ {
				w.Input[k*frame+s.y.at+o][lane] = math.NaN()
			}
		}
	}
}

func gather(dst []lanes.Vector, frame int, src []float64, stride int, rows [][lanes.Width]int32) {
	for k := range rows {
		v, r := &dst[k*frame], &rows[k]
		v[0], v[1], v[2], v[3] = src[int(r[0])*stride], src[int(r[1])*stride], src[int(r[2])*stride], src[int(r[3])*stride]
		v[4], v[5], v[6], v[7] = src[int(r[4])*stride], src[int(r[5])*stride], src[int(r[6])*stride], src[int(r[7])*stride]
	}
}

// scatter copies a slot of the tape to dst[row·stride], times scale.
func (s *sweep) scatter(dst []float64, stride int, scale float64, w *worker, slot int) {
	frame := s.slots[lanes.Tape]
	for lane := range w.group.count {
		for k := range s.steps(w.group, lane) {
			dst[int(w.rows[k+1][lane])*stride] = scale * w.Tape[k*frame+slot][lane]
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
