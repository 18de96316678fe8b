package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/kernel/syntax"
)

// amplitude is the B of a leaf that begins a summand. It is fixed, or B_op = s_o·s_p·⟨l_o, l_p⟩
// with s_o² a variance and l_o the unit vector along (sinh θ_o1, …, sinh θ_o,o−1, 1). For two
// outputs the correlation is tanh θ.
type amplitude struct {
	q           int
	fixed       []float64 // B, or nil
	variance    []scalar  // by output; those of other independent outputs are fixed at zero
	correlation []scalar  // the strict lower triangle by rows, or nil
	// The rest serves the text, whose B is per times the model's.
	per     float64
	given   *syntax.Argument
	entries []entry  // the variances
	pairs   []string // the names of the correlations
}

func (b *leafBinder) bindAmplitude() {
	q := len(b.outputs)
	amp := &amplitude{q: q, per: b.Unit * b.Unit, variance: slices.Repeat([]scalar{fixedScalar(0)}, q)}
	amp.given, b.amplitude = b.amplitudeArgument(), amp
	b.writers = append(b.writers, amp.write)
	a := amp.given
	tied := q == 1 || b.output >= 0 || (a == nil || a.Rank == 0) && (b.Coupling == Shared || a.Fixed())
	for o := range q {
		if b.output >= 0 && o != b.output {
			continue
		}
		if !tied || amp.entries == nil {
			amp.entries = append(amp.entries, b.varianceEntry(a, o, tied))
		}
		amp.variance[o] = amp.entries[len(amp.entries)-1].scalar
	}
	full := a != nil && a.Rank == 2
	if !tied && (full || !a.Fixed() && b.Coupling == Correlated) {
		b.bindCorrelations(a)
	}
}

// amplitudeArgument returns variance or cov, cut down to the output that is being bound.
func (b *leafBinder) amplitudeArgument() *syntax.Argument {
	a, q := b.node.Arg("variance"), len(b.outputs)
	if a == nil {
		a = b.node.Arg("cov")
	}
	if a == nil || a.Rank == 0 {
		return a
	}
	size := len(a.Numbers)
	if a.Rank == 2 {
		size = a.Side()
	}
	if size != q {
		b.Fail(a.Pos, "%s is for %d outputs, and there are %d", a.Key, size, q)
		return nil
	}
	if b.output < 0 {
		return a
	}
	if a.Rank == 2 && !isDiagonal(a.Values(), q) {
		b.Fail(a.Pos, "independent outputs take only a diagonal cov")
	}
	own := *a
	own.Key, own.Rank, own.Numbers = "variance", 0, varianceOf(a, b.output)
	return &own
}

// varianceOf returns the number that is output o's variance.
func varianceOf(a *syntax.Argument, o int) []syntax.Number {
	return a.Numbers[o*[...]int{0, 1, a.Side() + 1}[a.Rank]:][:1]
}

func isDiagonal(m []float64, n int) bool {
	for i, v := range m {
		if v != 0 && i%(n+1) != 0 {
			return false
		}
	}
	return true
}

// varianceEntry binds output o's variance, or the one that is tied between outputs.
func (b *leafBinder) varianceEntry(a *syntax.Argument, o int, tied bool) entry {
	s, variances := slot{name: b.name + ".variance", output: o, per: b.amplitude.per}, b.Variance[o:o+1]
	if !tied {
		s.name = indexed(s.name, b.outputs[o])
	} else if b.output < 0 && len(b.outputs) > 1 {
		s.output, variances = -1, b.Variance[:len(b.outputs)]
	}
	if a != nil && a.Numbers != nil {
		s.given = &varianceOf(a, o)[0]
	}
	k, least, most := *varianceKey, slices.Min(variances)*s.per, slices.Max(variances)*s.per
	k.usual = guess{start: (least + most) / float64(2*b.terms), lower: 1e-12 * least, upper: 1e8 * most}
	return b.entry(&k, a, s)
}

func (b *leafBinder) bindCorrelations(a *syntax.Argument) {
	amp, q := b.amplitude, len(b.outputs)
	var t []float64
	if a.Fixed() {
		for i := range q * q {
			amp.fixed = append(amp.fixed, a.Numbers[min(i, i%q*q+i/q)].Value/amp.per) // from the upper triangle
		}
	} else if a != nil && a.Rank == 2 {
		t = cholesky(a.Values(), q, startPivot)
	}
	for o := range q {
		for p := range o {
			name, start := indexed(b.name+".correlation", b.outputs[p], b.outputs[o]), 0.0
			if amp.pairs = append(amp.pairs, name); t != nil {
				start = correlationTheta(t, q, o, p)
			}
			if !a.Fixed() {
				param := Param{Name: name, Role: Correlation, Input: -1, Output: -1, Lower: -maxCorrelation, Upper: maxCorrelation, Started: t != nil}
				amp.correlation = append(amp.correlation, b.learn(param, start, true))
			}
		}
	}
}

// correlationTheta is the element of θ for output o against an earlier one, where B = TᵀT.
func correlationTheta(t []float64, q, o, p int) float64 { return math.Asinh(t[p*q+o] / t[o*q+o]) }

// ThetaWithB returns θ with another B for the first summand, which must learn it in full. An output that those
// before it all but determine gets just the variance of its own that brings it inside the bounds.
func (m *Model) ThetaWithB(b []float64) []float64 {
	c, theta := m.summands[0], m.Theta()
	a, q := c.amplitude, c.amplitude.q
	steepest := math.Sinh(maxCorrelation - correlationMargin)
	t := raisedCholesky(floats.ScaleTo(make([]float64, len(b)), 1/c.weight, b), q, func(o int, t []float64) float64 {
		index, shared, least := a.variance[o].index, 0.0, 0.0
		for p := range o {
			square := t[p*q+o] * t[p*q+o]
			shared, least = shared+square, max(least, square/(steepest*steepest))
		}
		pivot := max(t[o*q+o], least, math.Exp(m.params[index].Lower)-shared)
		theta[index] = math.Log(shared + pivot)
		return pivot
	})
	pairs := a.correlation
	for o := range q {
		for p, pair := range pairs[:o] {
			theta[pair.index] = correlationTheta(t, q, o, p)
		}
		pairs = pairs[o:]
	}
	return theta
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

// write is the writer of variance or cov.
func (a *amplitude) write(theta []float64) (*syntax.Argument, []Value) {
	shown, values := written(varianceKey, a.given, a.entries, theta)
	b, q, pairs := a.matrix(theta), a.q, a.pairs
	for o := 1; len(pairs) > 0; o++ {
		for p, name := range pairs[:o] {
			v := Value{Name: name, Fixed: a.correlation == nil}
			if b[o*q+p] != 0 {
				v.Value = b[o*q+p] / math.Sqrt(b[o*q+o]) / math.Sqrt(b[p*q+p])
			}
			values = append(values, v)
		}
		pairs = pairs[o:]
	}
	if a.correlation != nil {
		floats.Scale(a.per, b)
		shown.Key, shown.Rank, shown.Numbers = "cov", 2, syntax.Plain(b...)
	}
	return shown, values
}
