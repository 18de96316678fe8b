package kernel

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel/syntax"
)

// metric is r² = |T·Δ|². T is diag(1/length), or U·diag(1/length) with U unit upper triangular,
// whose entries are unitless and so untouched by rescaling an input.
type metric struct {
	Coords   []int     // the embedded coordinates that make up Δ
	length   []scalar  // by coordinate; nil where a whole metric is fixed
	rotation []scalar  // U above its diagonal by rows, or nil
	Scale    []float64 // T's diagonal, where Full is nil
	Full     []float64 // T, row-major, for a rotated metric
}

// bindMetric binds length, rotate and metric.
func (b *leafBinder) bindMetric() metric {
	m := metric{Coords: b.distanceCoords()}
	n, given, rotate := len(m.Coords), b.node.Arg("metric"), b.node.Arg("rotate")
	switch {
	case given != nil && given.Numbers != nil && given.Side() != n:
		b.Fail(given.Pos, "metric must be %d×%[1]d, for its inputs; the globe counts as three", n)
	case given.Fixed():
		m.Full = cholesky(given.Values(), n, 0)
		var values []Value
		for i, split := 0, splitGlobe(b.axes); i < n; i++ {
			for j := i; j < n; j++ {
				values = append(values, Value{Name: indexed(b.name+".metric", split[i].name, split[j].name), Value: given.Numbers[i*n+j].Value, Fixed: true})
			}
		}
		b.showAsGiven(given, values)
	case given != nil || rotate != nil && rotate.Flag && n > 1:
		b.bindRotation(&m)
	default:
		m.length = b.parameter(lengthKey)
	}
	return m
}

// bindRotation binds a learned metric. Bounds on it apply to its lengths.
func (b *leafBinder) bindRotation(m *metric) {
	n, split := len(m.Coords), splitGlobe(b.axes)
	a, starts, t := b.rotationStart(b.axes)
	lengths := b.entries(lengthKey, a, split, starts)
	m.length = arrays.Map(lengths, func(e entry) scalar { return e.scalar })
	var pairs []string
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
			m.rotation, pairs = append(m.rotation, b.learn(p, start, true)), append(pairs, p.Name)
		}
	}
	b.writers = append(b.writers, func(theta []float64) (*syntax.Argument, []Value) {
		shown, values := written(lengthKey, a, lengths, theta)
		at := m.at(theta)
		shown.Key, shown.Rank, shown.Numbers = "metric", 2, syntax.Plain(gram(n, at.Entry)...)
		for i, name := range pairs {
			values = append(values, Value{Name: name, Value: at.rotation[i].value})
		}
		return shown, values
	})
}

// rotationStart returns the argument that starts a learned metric, the length of each coordinate
// and T, as far as the user gave them.
func (b *leafBinder) rotationStart(axes []axis) (a *syntax.Argument, lengths []syntax.Number, t []float64) {
	if a = b.node.Arg("metric"); a == nil {
		a = b.node.Arg("length")
		given := b.numbersByAxis(a, axes)
		for i := 0; i < len(axes) && given != nil; i++ {
			lengths = append(lengths, slices.Repeat([]syntax.Number{given[i%len(given)]}, len(axes[i].coords))...)
		}
	} else if n := a.Side(); n > 0 {
		t = cholesky(a.Values(), n, startPivot)
		for i := range n {
			lengths = append(lengths, syntax.Number{Value: 1 / t[i*n+i]})
		}
	}
	return a, lengths, t
}

// at returns the metric at θ.
func (m metric) at(theta []float64) metric {
	if m.length == nil {
		return m
	}
	n := len(m.Coords)
	m.length, m.Scale = scalarsAt(m.length, theta), make([]float64, n)
	for i, l := range m.length {
		m.Scale[i] = 1 / l.value
	}
	if m.rotation == nil {
		return m
	}
	m.rotation, m.Full = scalarsAt(m.rotation, theta), make([]float64, n*n)
	u := m.rotation
	for i := range n {
		m.Full[i*n+i] = m.Scale[i]
		for j := i + 1; j < n; j++ {
			m.Full[i*n+j], u = u[0].value*m.Scale[j], u[1:]
		}
	}
	m.Scale = nil
	return m
}

// Entry returns T_ij.
func (m *metric) Entry(i, j int) float64 {
	switch {
	case m.Full != nil:
		return m.Full[i*len(m.Coords)+j]
	case i == j:
		return m.Scale[i]
	}
	return 0
}

// AddMetricGradient adds the gradient of Σ w·φ through T, given s = Σ w·(dφ/dr²)·uuᵀ with u = T·Δ,
// or its diagonal where Full is nil. The derivative by T is G = 2·s·T⁻ᵀ.
func (m *metric) AddMetricGradient(grad, s []float64) {
	if m.Full == nil {
		for i, l := range m.length {
			l.addGradient(grad, -2*s[i])
		}
		return
	}
	if m.rotation == nil {
		return
	}
	var room [16]float64
	n, t, u, g := len(m.Coords), m.Full, m.rotation, append(room[:0], s...)
	for i := range n {
		row := g[i*n : (i+1)*n]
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

// reach is the largest Δ along coordinate c on the ellipsoid r = 1: √(M⁻¹)_cc.
func (m *metric) reach(c int) (norm float64) {
	if m.Full == nil {
		return 1 / m.Scale[c]
	}
	row := make([]float64, len(m.Coords)) // of T⁻¹
	row[c] = 1
	for j := c; j < len(row) && !math.IsInf(norm, 0); j++ {
		for k := c; k < j; k++ {
			row[j] -= row[k] * m.Entry(k, j)
		}
		if row[j] != 0 {
			row[j] /= m.Entry(j, j)
		}
		norm = math.Hypot(norm, row[j])
	}
	return norm
}

// lengthAlong is 1/√M_cc.
func (m *metric) lengthAlong(c int) float64 {
	var norm float64
	for row := range c + 1 {
		norm = math.Hypot(norm, m.Entry(row, c))
	}
	return 1 / norm
}

// crossings appends the Δ along embedded coordinate d at which r has a given value, with the other
// coordinates as in p. They are the roots of r² = A·Δ² + 2B·Δ + C.
func (m *metric) crossings(roots []float64, r float64, d int, p *pair) []float64 {
	var A, B, C float64
	for i := range m.Coords {
		var own, rest float64
		for j, e := range m.Coords {
			if e == d {
				own = m.Entry(i, j)
			} else {
				rest += m.Entry(i, j) * (p.a[e] - p.b[e])
			}
		}
		A, B, C = A+own*own, B+own*rest, C+rest*rest
	}
	if half := math.Sqrt(B*B - A*(C-r*r)); half > 0 {
		return append(roots, (-B-half)/A, (-B+half)/A)
	}
	return roots
}
