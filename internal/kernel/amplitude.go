package kernel

import (
	"math"
	"slices"
)

// amplitude is the B of a leaf that begins a summand. It is fixed, or B_op = s_o·s_p·⟨l_o, l_p⟩
// with s_o² a variance and l_o the unit vector along (sinh θ_o1, …, sinh θ_o,o−1, 1). For two
// outputs the correlation is tanh θ.
type amplitude struct {
	q           int
	fixed       []float64 // B, or nil
	variance    []scalar  // by output; those of other independent outputs are fixed at zero
	correlation []scalar  // the strict lower triangle by rows, or nil
}

// maxCorrelation bounds θ, and so keeps 1 − |correlation| above 1e-7.
const maxCorrelation = 8

func (b *leafBinder) bindAmplitude() {
	q := len(b.outputs)
	b.amplitude = &amplitude{q: q, variance: slices.Repeat([]scalar{fixedScalar(0)}, q)}
	a := b.amplitudeArgument()
	if b.err != nil {
		return
	}
	w := &covariances{numbers: numbers{key: varianceKey, given: a}, amplitude: b.amplitude, per: b.unit * b.unit}
	b.writers = append(b.writers, w)
	tied := q == 1 || b.output >= 0 || (a == nil || a.rank == 0) && (b.coupling == Shared || a.fixed())
	for o := range q {
		if b.output >= 0 && o != b.output {
			continue
		}
		if !tied || w.entries == nil {
			w.entries = append(w.entries, b.entry(varianceKey, a, b.varianceSlot(a, o, tied)))
		}
		b.amplitude.variance[o] = w.entries[len(w.entries)-1].scalar
	}
	full := a != nil && a.rank == 2
	if !tied && (full || !a.fixed() && b.coupling == Correlated) {
		b.bindCorrelations(a, w)
	}
}

// amplitudeArgument returns variance or cov, cut down to the output that is being bound.
func (b *leafBinder) amplitudeArgument() *argument {
	a, q := b.node.arg("variance"), len(b.outputs)
	if a == nil {
		a = b.node.arg("cov")
	}
	if a == nil || a.rank == 0 {
		return a
	}
	size := len(a.numbers)
	if a.rank == 2 {
		size = a.side()
	}
	if size != q {
		b.fail(a.pos, "%s is for %d outputs, and there are %d", a.key, size, q)
		return nil
	}
	if b.output < 0 {
		return a
	}
	if a.rank == 2 && !isDiagonal(a.values(), q) {
		b.fail(a.pos, "independent outputs take only a diagonal cov")
	}
	own := *a
	own.key, own.rank, own.numbers = "variance", 0, []number{*a.diagonal(b.output)}
	return &own
}

// diagonal returns the number that is output o's variance.
func (a *argument) diagonal(o int) *number {
	return &a.numbers[o*[...]int{0, 1, a.side() + 1}[a.rank]]
}

func isDiagonal(m []float64, n int) bool {
	for i, v := range m {
		if v != 0 && i%(n+1) != 0 {
			return false
		}
	}
	return true
}

// varianceSlot describes output o's variance, or the one that is tied between outputs.
func (b *leafBinder) varianceSlot(a *argument, o int, tied bool) slot {
	s := slot{name: b.name + ".variance", output: o, per: b.unit * b.unit}
	if !tied {
		s.name = indexed(s.name, b.outputs[o])
	}
	if a != nil && a.numbers != nil {
		s.given = a.diagonal(o)
	}
	lo, hi := o, o+1
	if tied && b.output < 0 && len(b.outputs) > 1 {
		s.output, hi = -1, len(b.outputs)
	}
	s.guess = func() guess {
		least, most := slices.Min(b.variance[lo:hi])*s.per, slices.Max(b.variance[lo:hi])*s.per
		return guess{start: (least + most) / float64(2*b.terms), lower: 1e-12 * least, upper: 1e8 * most}
	}
	return s
}

func (b *leafBinder) bindCorrelations(a *argument, w *covariances) {
	q, started := len(b.outputs), a != nil && a.rank == 2
	var t []float64
	if a.fixed() {
		b.amplitude.fixed = a.values()
		for o := range q {
			for p := range o + 1 {
				v := a.numbers[p*q+o].value / w.per
				b.amplitude.fixed[o*q+p], b.amplitude.fixed[p*q+o] = v, v
			}
		}
	} else if started {
		t = cholesky(a.values(), q, 1e-14)
	}
	for o := range q {
		for p := range o {
			name := indexed(b.name+".correlation", b.outputs[p], b.outputs[o])
			w.pairs = append(w.pairs, name)
			if a.fixed() {
				continue
			}
			start := 0.0
			if started {
				start = math.Asinh(t[p*q+o] / t[o*q+o])
			}
			param := Param{Name: name, Role: Correlation, Input: -1, Output: -1, Lower: -maxCorrelation, Upper: maxCorrelation, Started: started}
			b.amplitude.correlation = append(b.amplitude.correlation, b.learn(param, start))
		}
	}
}

// diagonal reports whether B is diagonal at every θ.
func (a *amplitude) diagonal() bool { return a.correlation == nil && isDiagonal(a.fixed, a.q) }

// silent reports whether output o's variance is zero at every θ.
func (a *amplitude) silent(o int) bool { return !a.variance[o].learned() && a.variance[o].value == 0 }

// matrix returns B at θ.
func (a *amplitude) matrix(theta []float64) []float64 {
	if a.fixed != nil {
		return slices.Clone(a.fixed)
	}
	q := a.q
	b := make([]float64, q*q)
	if a.correlation != nil {
		rows := a.rows(theta)
		for o := range q {
			for p := range o {
				for k := range p + 1 {
					b[o*q+p] += rows[o*q+k] * rows[p*q+k]
				}
				b[p*q+o] = b[o*q+p]
			}
		}
	}
	for o, v := range a.variance {
		b[o*q+o] = v.at(theta).value
	}
	return b
}

// rows returns the vectors s_o·l_o, which make a Cholesky factor of B.
func (a *amplitude) rows(theta []float64) []float64 {
	q := a.q
	rows := make([]float64, q*q)
	for o := range q {
		row := rows[o*q : o*q+o+1]
		row[o] = 1
		squares := 1.0
		for k := range o {
			row[k] = math.Sinh(theta[a.correlation[o*(o-1)/2+k].index])
			squares += row[k] * row[k]
		}
		scale := math.Sqrt(a.variance[o].at(theta).value / squares)
		for k := range row {
			row[k] *= scale
		}
	}
	return rows
}

// addGradient adds Σ dB_op ∂(weight·B_op)/∂θ to grad, given weighted = weight·B.
func (a *amplitude) addGradient(grad, dB, weighted, theta []float64, weight float64) {
	q := a.q
	var rows []float64
	if a.correlation != nil {
		rows = a.rows(theta)
	}
	for o, variance := range a.variance {
		var scaling float64 // by log s_o
		for p := range q {
			scaling += (dB[o*q+p] + dB[p*q+o]) * weighted[o*q+p]
		}
		variance.addGradient(grad, scaling/2)
		for k := 0; k < o && rows != nil; k++ {
			var byRow float64 // by rows[o][k]
			for p := range q {
				byRow += weight * (dB[o*q+p] + dB[p*q+o]) * rows[p*q+k]
			}
			c := a.correlation[o*(o-1)/2+k]
			alongSphere := byRow - scaling*rows[o*q+k]/variance.at(theta).value
			grad[c.index] += math.Cosh(theta[c.index]) * rows[o*q+o] * alongSphere
		}
	}
}
