package kernel

import (
	"strconv"
	"strings"
)

// Stencil writes and reads the text of a lone kernel of distances, such as matern52(variance=1, length=[2,3]), by its
// numbers alone. On a handful of rows, the general ways cost more than the fit. A nil Stencil serves for any other kernel.
type Stencil struct {
	like *Model
	// The text is the pieces, with the variance and then each length between two of them.
	pieces []string
	// loose has those numbers for its θ, in the model's units. It is made on the first Read.
	loose *plan
}

// NewStencil takes a model and its String. The result is for one goroutine.
func NewStencil(m *Model, text string) *Stencil {
	l := m.leaves[0]
	f, radial := m.summands[0].factors[0].(*Radial)
	if !radial || len(m.leaves) > 1 || len(m.outputs) > 1 || len(l.writers) != 2 || f.Full != nil || l.amplitude.fixed != nil {
		return nil
	}
	for _, p := range m.params {
		if p.Bounded { // its text is rounded into the bounds
			return nil
		}
	}
	s := &Stencil{like: m, pieces: []string{l.kind.name + "(variance=", ", length=", ")"}}
	if strings.HasSuffix(text, "])") {
		s.pieces = append(s.pieces[:1], ", length=[")
		for range len(f.length) - 1 {
			s.pieces = append(s.pieces, ",")
		}
		s.pieces = append(s.pieces, "])")
	}
	if s.Text(m) != text {
		return nil
	}
	return s
}

// Text is String, for the stencil's model at any θ.
func (s *Stencil) Text(m *Model) string {
	if s == nil {
		return m.String()
	}
	c := m.summands[0]
	text := appendNumber(append(make([]byte, 0, 128), s.pieces[0]...), c.B[0]*c.amplitude.per)
	for i, piece := range s.pieces[1 : len(s.pieces)-1] {
		text = appendNumber(append(text, piece...), c.factors[0].(*Radial).length[i].value)
	}
	return string(append(text, s.pieces[len(s.pieces)-1]...))
}

func appendNumber(text []byte, v float64) []byte { return strconv.AppendFloat(text, v, 'g', -1, 64) }

// Read returns a model with the values of what Bind would make of such a text, or nil for any other text.
// The model is for values alone, not for gradients or modes.
func (s *Stencil) Read(text string) *Model {
	if s == nil || !strings.HasPrefix(text, s.pieces[0]) {
		return nil
	}
	text, theta, k := text[len(s.pieces[0]):], make([]float64, len(s.pieces)-1), varianceKey
	for i, piece := range s.pieces[1:] {
		number, rest, found := strings.Cut(text, piece)
		v, err := strconv.ParseFloat(number, 64)
		if !found || err != nil || !(k.Min <= v && v <= k.Max) {
			return nil
		}
		theta[i], text, k = v, rest, lengthKey
	}
	if text != "" {
		return nil
	}
	if s.loose == nil {
		s.loosen()
	}
	theta[0] /= s.loose.leaves[0].amplitude.per
	return s.loose.model(theta, -1)
}

func (s *Stencil) loosen() {
	m := s.like
	p, l, amp, f := *m.plan, *m.leaves[0], *m.leaves[0].amplitude, *m.summands[0].factors[0].(*Radial)
	variance := amp.entries[0]
	variance.scalar = scalar{index: 0, linear: true}
	amp.given, amp.variance, amp.entries = nil, []scalar{variance.scalar}, []entry{variance}

	_, shown := l.writers[1](m.theta)
	lengths := make([]entry, len(shown))
	for i, v := range shown {
		lengths[i] = entry{scalar{index: 1 + i, linear: true}, slot{name: v.Name, per: 1}, v.Unit, lengthKey.Min, lengthKey.Max}
	}
	f.length = make([]scalar, len(f.length))
	for c := range f.length {
		f.length[c] = lengths[c%len(lengths)].scalar
	}
	l.amplitude, l.writers, l.firstParam, l.endScale, l.endParam = &amp, []writer{amp.write}, 0, 0, 0
	l.make = radialMaker(f.metric, f.shape, func(scalar) *profile { return f.profile })
	l.show(lengthKey, nil, lengths)
	p.params, p.leaves = nil, []*leaf{&l}
	p.products = []product{{p.leaves, m.products[0].name}}
	s.loose = &p
}
