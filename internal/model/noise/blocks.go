package noise

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/solver"
)

// For returns N for these rows, training or query, as one shared block where it can. A direction
// that training did not have gets no white noise.
func (m *Model) For(rows *Rows) *solver.Noise {
	n := m.allocate(rows)
	m.fill(n, rows, nil)
	return n
}

// allocate returns N with room for its blocks, and with Full in place.
func (m *Model) allocate(rows *Rows) *solver.Noise {
	q, blocks := m.q(), max(rows.N, 1)
	if m.alike(rows) {
		blocks = 1
	}
	n := &solver.Noise{Q: q, Blocks: arrays.Roomy[float64](blocks * q * q), Full: rows.Full}
	if rows.Full != nil && m.Spec.ErrorScale != nil {
		n.Full = mat.NewSymDense(rows.N*q, nil)
		for a := range rows.N * q {
			for b := range a + 1 {
				n.Full.SetSym(a, b, m.Scale[a%q]*m.Scale[b%q]*rows.Full.At(a, b))
			}
		}
	}
	return n
}

func (m *Model) curved(rows *Rows) bool { return m.Curve != nil && rows.Varies != nil }

// plain reports whether all the rows have one σ² of one output and nothing else, which needs no walker.
func (m *Model) plain(rows *Rows) bool {
	return m.q() == 1 && m.labels() == 1 && m.Curve == nil && m.Cells[0] > 0 && m.alike(rows)
}

// alike reports whether the rows share one block.
func (m *Model) alike(rows *Rows) bool {
	return rows.Own == nil && rows.Label == nil && rows.Along == nil && rows.Weight == nil && rows.Standin == nil && !m.curved(rows)
}

// fill writes the blocks of the given rows, or all blocks if only is nil.
func (m *Model) fill(n *solver.Noise, rows *Rows, only []int32) {
	if rows.N == 0 {
		return
	}
	if m.plain(rows) {
		n.Blocks[0] = m.White[0] + m.Floor[0]
		return
	}
	q, w := m.q(), m.newWalker(rows)
	for j := range visited(n, only) {
		i := rowAt(n, only, j)
		w.visit(i)
		block := n.Blocks[i*q*q:][:q*q]
		for o, scale := range m.Scale {
			line := block[o*q:][:q]
			if rows.Own == nil {
				line[o] = 0
			} else {
				for p, own := range rows.Own[(i*q+o)*q:][:q] {
					line[p] = own * (scale * m.Scale[p]) * w.inflation
				}
			}
			if line[o] += w.white[o]*w.inflation + m.Floor[o]; rows.Standin != nil {
				line[o] += rows.Standin[i*q+o]
			}
		}
	}
}

// visited and rowAt enumerate the blocks of n that belong to the given rows, or all if only is nil.
func visited(n *solver.Noise, only []int32) int {
	if only == nil || n.Uniform() {
		return len(n.Blocks) / (n.Q * n.Q)
	}
	return len(only)
}

func rowAt(n *solver.Noise, only []int32, j int) int {
	if only == nil || n.Uniform() {
		return j
	}
	return int(only[j])
}

// walker works out the white noise of one row after another.
type walker struct {
	m    Model // a copy, so that the caller's may stay on the stack
	rows *Rows
	// table is σ² by class and output, with a first line for rows of no known label.
	table []float64

	class     int
	white     []float64 // σ² by output
	inflation float64   // 1/weight
	terms     []term    // the curve's basis at the row; empty where the curve does not apply
	scratch   []float64
}

func (m *Model) newWalker(rows *Rows) *walker {
	q := m.q()
	white := m.mean
	if m.curved(rows) {
		white = func(k int) float64 { return m.White[k] }
	}
	table := m.pooled(white)
	for k, cells := range m.Cells {
		if cells == 0 && k/q < m.labels() {
			table = append(table, table[k%q])
		} else {
			table = append(table, white(k))
		}
	}
	return &walker{m: *m, rows: rows, table: table, inflation: 1, scratch: make([]float64, q)}
}

func (w *walker) visit(i int) {
	m, q := &w.m, len(w.scratch)
	w.class = m.class(w.rows, i)
	w.white = w.table[(w.class+1)*q:][:q]
	if w.rows.Weight != nil {
		w.inflation = 1 / w.rows.Weight[i]
	}
	w.terms = w.terms[:0]
	if m.curved(w.rows) && w.class < m.labels() {
		w.terms = m.Curve.basis(w.terms, w.rows.Varies, i)
		for o, base := range w.white {
			w.scratch[o] = base * math.Exp(m.Curve.at(o, w.terms))
		}
		w.white = w.scratch
	}
}
