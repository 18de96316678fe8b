package kernel

import (
	"math"
	"slices"
)

// metric is r² = |T·Δ|². T is diag(1/length), or U·diag(1/length) with U unit upper triangular,
// whose entries are unitless and so untouched by rescaling an input.
type metric struct {
	coords   []int
	length   []scalar  // by coordinate; nil where a whole metric is fixed
	rotation []scalar  // U above its diagonal by rows, or nil
	scale    []float64 // T's diagonal, where full is nil
	full     []float64 // T
}

// maxRotation bounds U, and with it the ratio of the longest axis to the shortest.
const maxRotation = 100

// bindMetric binds length, rotate and metric.
func (b *leafBinder) bindMetric() metric {
	axes := b.distanceAxes()
	m := metric{coords: coordsOf(axes)}
	given, rotate := b.node.arg("metric"), b.node.arg("rotate")
	if given != nil && given.numbers != nil && given.side() != len(m.coords) {
		b.fail(given.pos, "metric must be %d×%[1]d, for its inputs; the globe counts as three", len(m.coords))
		return m
	}
	switch {
	case given.fixed():
		m.full = cholesky(given.values(), len(m.coords), 0)
		b.writers = append(b.writers, fixedMetric{verbatim{given}, b.name, splitGlobe(axes)})
	case given != nil || rotate != nil && rotate.flag && len(m.coords) > 1:
		b.bindRotation(&m, axes)
	default:
		m.length = b.perAxis(lengthKey, axes, b.lengthGuess(len(axes)))
	}
	return m
}

func (b *leafBinder) bindRotation(m *metric, axes []axis) {
	n, split := len(m.coords), splitGlobe(axes)
	a, lengths, t := b.rotationStart(axes)
	w := &learnedMetric{numbers: numbers{key: lengthKey, given: a}}
	guessFor := b.lengthGuess(len(axes))
	for i, axis := range split {
		s := slot{name: indexed(b.name+".length", axis.name), axes: split[i : i+1], output: b.output, per: 1}
		s.guess = func() guess { return guessFor(s.axes) }
		if lengths != nil {
			s.given = &lengths[i]
		}
		w.entries = append(w.entries, b.entry(lengthKey, a, s))
		m.length = append(m.length, w.entries[i].scalar)
	}
	for i := range n {
		for j := i + 1; j < n; j++ {
			p := Param{
				Name: indexed(b.name+".rotation", split[i].name, split[j].name), Role: Rotation,
				Input: -1, Output: b.output, Lower: -maxRotation, Upper: maxRotation, Started: t != nil,
			}
			start := 0.0
			if t != nil {
				start = t[i*n+j] / t[j*n+j]
			}
			u := b.learn(p, start)
			u.linear = true
			m.rotation, w.pairs = append(m.rotation, u), append(w.pairs, p.Name)
		}
	}
	w.metric = *m
	b.writers = append(b.writers, w)
}

// rotationStart returns the argument that starts a learned metric, the length of each coordinate
// and T, as far as the user gave them.
func (b *leafBinder) rotationStart(axes []axis) (a *argument, lengths []number, t []float64) {
	if a = b.node.arg("metric"); a == nil {
		a = b.node.arg("length")
		given := b.numbersByAxis(a, axes)
		for i := 0; i < len(axes) && given != nil; i++ {
			lengths = append(lengths, slices.Repeat([]number{given[i%len(given)]}, len(axes[i].coords))...)
		}
	} else if n := a.side(); n > 0 {
		t = cholesky(a.values(), n, 1e-14)
		for i := range n {
			lengths = append(lengths, number{value: 1 / t[i*n+i]})
		}
	}
	return a, lengths, t
}

// at returns the metric at θ.
func (m metric) at(theta []float64) metric {
	if m.length == nil {
		return m
	}
	n := len(m.coords)
	m.length, m.scale = scalarsAt(m.length, theta), make([]float64, n)
	for i, l := range m.length {
		m.scale[i] = 1 / l.value
	}
	if m.rotation == nil {
		return m
	}
	m.rotation, m.full = scalarsAt(m.rotation, theta), make([]float64, n*n)
	u := m.rotation
	for i := range n {
		m.full[i*n+i] = m.scale[i]
		for j := i + 1; j < n; j++ {
			m.full[i*n+j], u = u[0].value*m.scale[j], u[1:]
		}
	}
	m.scale = nil
	return m
}

// matrix returns T as a square.
func (m *metric) matrix() []float64 {
	if m.full != nil {
		return m.full
	}
	return diagonalMatrix(len(m.coords), func(i int) float64 { return m.scale[i] })
}

// addGradient adds the gradient through T, given s = Σ w·(dφ/dr²)·uuᵀ with u = T·Δ, or its
// diagonal where T is diagonal. It overwrites s. The derivative by T is G = 2·s·T⁻ᵀ.
func (m *metric) addGradient(grad, s []float64) {
	if m.full == nil {
		for i, l := range m.length {
			l.addGradient(grad, -2*s[i])
		}
		return
	}
	if m.rotation == nil {
		return
	}
	n, t, u := len(m.coords), m.full, m.rotation
	for i := range n {
		row := s[i*n : (i+1)*n]
		for j := n - 1; j >= i; j-- {
			for k := j + 1; k < n; k++ {
				row[j] -= row[k] * t[j*n+k]
			}
			row[j] /= t[j*n+j]
			m.length[j].addGradient(grad, -2*row[j]*t[i*n+j])
			if j > i {
				u[j-i-1].addGradient(grad, 2*row[j]*t[j*n+j])
			}
		}
		u = u[n-1-i:]
	}
}

// reaches returns, for each coordinate, its largest Δ on the ellipsoid r = 1: √(M⁻¹)_dd.
func (m *metric) reaches() []float64 {
	n := len(m.coords)
	out, row := make([]float64, n), make([]float64, n)
	for i := range n {
		if m.full == nil {
			out[i] = 1 / m.scale[i]
			continue
		}
		for j := i; j < n; j++ { // row i of T⁻¹
			if row[j] = 0; j == i {
				row[j] = 1
			}
			for k := i; k < j; k++ {
				row[j] -= row[k] * m.full[k*n+j]
			}
			if row[j] != 0 {
				row[j] /= m.full[j*n+j]
			}
			if out[i] = math.Hypot(out[i], row[j]); math.IsInf(out[i], 0) {
				break
			}
		}
	}
	return out
}

// learnedMetric writes a rotated metric. Bounds on it apply to its lengths.
type learnedMetric struct {
	numbers
	metric metric
	pairs  []string // the names of the rotations
}

func (w *learnedMetric) argument(theta []float64) *argument {
	a, m := w.numbers.argument(theta), w.metric.at(theta)
	a.key, a.rank, a.numbers = "metric", 2, plainNumbers(gram(m.matrix(), len(m.coords))...)
	return a
}

func (w *learnedMetric) values(theta []float64) []Value {
	values := w.numbers.values(theta)
	for i, name := range w.pairs {
		values = append(values, Value{Name: name, Value: w.metric.rotation[i].at(theta).value})
	}
	return values
}

// fixedMetric writes a metric that the user fixed.
type fixedMetric struct {
	verbatim
	name string
	axes []axis
}

func (w fixedMetric) values([]float64) []Value {
	var values []Value
	for i, a := range w.axes {
		for j := i; j < len(w.axes); j++ {
			name := indexed(w.name+".metric", a.name, w.axes[j].name)
			values = append(values, Value{Name: name, Value: w.given.numbers[i*len(w.axes)+j].value, Fixed: true})
		}
	}
	return values
}
