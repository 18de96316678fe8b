package kernel

import (
	"slices"
	"strconv"
	"strings"
)

// Stencil stands numbers for the text of a lone kernel of distances, such as matern52(variance=1, length=[2,3]): the
// variance, and then each length. On a handful of rows, writing, parsing and binding text would cost more than the fit.
type Stencil struct {
	like *Model
	text string
	// loose has the numbers for its θ, in the model's units, and passing is the model that Passing overwrites. Each is made on first use.
	loose   *plan
	passing *Model
}

// NewStencil takes a model and its String. It returns nil for any other kernel. The result is for one goroutine.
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
	s := &Stencil{like: m, text: text}
	if !slices.Equal(s.Parse(text), s.AppendNumbers(nil, m)) { // as with a duration
		return nil
	}
	return s
}

// Size counts the numbers.
func (s *Stencil) Size() int { return 1 + strings.Count(s.text, ",") }

// AppendNumbers appends those of the stencil's model at any θ.
func (s *Stencil) AppendNumbers(numbers []float64, m *Model) []float64 {
	c := m.summands[0]
	numbers, lengths := append(numbers, c.B[0]*c.amplitude.per), c.factors[0].(*Radial).length
	for _, l := range lengths[:min(s.Size()-1, len(lengths))] {
		numbers = append(numbers, l.value)
	}
	return numbers
}

// pieces returns the parts of a stencil's text that stand before the variance, before the lengths, and after them.
func pieces(text string) (head, middle, tail string) {
	if head = text[:strings.IndexByte(text, '=')+1]; strings.HasSuffix(text, "])") {
		return head, ", length=[", "])"
	}
	return head, ", length=", ")"
}

// Respelled returns a stencil's text with other numbers.
func Respelled(text string, numbers []float64) string {
	before, middle, tail := pieces(text)
	out := make([]byte, 0, 128)
	for _, v := range numbers {
		out, before, middle = strconv.AppendFloat(append(out, before...), v, 'g', -1, 64), middle, ","
	}
	return string(append(out, tail...))
}

// Parse undoes Respelled. It returns nil for any other text.
func (s *Stencil) Parse(text string) []float64 {
	head, middle, tail := pieces(s.text)
	text, ok := strings.CutPrefix(text, head)
	if !ok || !strings.HasSuffix(head, "(variance=") {
		return nil
	}
	numbers, k := make([]float64, s.Size()), varianceKey
	for i := range numbers {
		if i == len(numbers)-1 {
			middle = tail
		}
		number, rest, found := strings.Cut(text, middle)
		v, err := strconv.ParseFloat(number, 64)
		if !found || err != nil || !(k.Min <= v && v <= k.Max) {
			return nil
		}
		numbers[i], text, middle, k = v, rest, ",", lengthKey
	}
	if text != "" {
		return nil
	}
	return numbers
}

// Model has the values of what Bind would make of the numbers' text. It is not for gradients or modes.
func (s *Stencil) Model(numbers []float64) *Model {
	if s.loose == nil {
		s.loosen()
	}
	theta := slices.Clone(numbers)
	theta[0] /= s.loose.leaves[0].amplitude.per
	return s.loose.model(theta, -1)
}

// Passing is Model for covariances between points alone, and overwrites its last result.
func (s *Stencil) Passing(numbers []float64) *Model {
	if s.passing == nil {
		s.passing = s.like.With(s.like.theta)
	}
	t := s.passing.summands[0].term
	t.whole[0] = numbers[0] / t.amplitude.per
	f, lengths := t.factors[0].(*Radial), numbers[1:]
	for c := range f.length {
		l := lengths[c%len(lengths)]
		f.length[c].value, f.Scale[c] = l, 1/l
	}
	return s.passing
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
