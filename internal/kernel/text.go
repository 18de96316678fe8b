package kernel

import (
	"math"
	"slices"
)

// String is the text with every parameter fixed at its value, to full precision.
func (m *Model) String() string { return m.text(false) }

// StartText is the text with fixed parameters fixed, and learned ones started at their values
// within the user's bounds.
func (m *Model) StartText() string { return m.text(true) }

// Values lists every parameter, fixed or learned, in an order that does not depend on θ.
func (m *Model) Values() []Value {
	var values []Value
	for _, l := range m.leaves {
		for _, w := range l.writers {
			values = append(values, w.values(m.theta)...)
		}
	}
	return values
}

func (m *Model) text(starts bool) string {
	e := Expr{sections: slices.Clone(m.sections)}
	for i, s := range e.sections {
		e.sections[i].root = s.root.clone()
		copies := e.sections[i].root.kernels(false)
		for j, n := range s.root.kernels(false) {
			copies[j].args = nil
			for _, w := range m.leafOf[n].writers {
				a := *w.argument(m.theta)
				if !starts {
					a.started, a.bounds = false, nil
				}
				copies[j].args = append(copies[j].args, &a)
			}
		}
	}
	return e.String()
}

// writer shows one argument of a leaf at θ.
type writer interface {
	// argument is started at θ if it is learned.
	argument(theta []float64) *argument
	values(theta []float64) []Value
}

// verbatim is an argument with no numbers.
type verbatim struct{ given *argument }

func (w verbatim) argument([]float64) *argument { return w.given }

func (verbatim) values([]float64) []Value { return nil }

// numbers is an argument that is one number or a list.
type numbers struct {
	key     *key
	given   *argument // nil if left out
	entries []entry
}

// shown is the entry's value in the text, kept within its bounds against rounding.
func (e entry) shown(theta []float64) float64 {
	v := e.at(theta).value * e.per
	if e.learned() {
		return min(max(v, e.lower), e.upper)
	}
	return v
}

func (w *numbers) argument(theta []float64) *argument {
	if w.given.fixed() {
		return w.given
	}
	a := &argument{key: w.key.name, started: true, rank: min(1, len(w.entries)-1)}
	for _, e := range w.entries {
		a.numbers = append(a.numbers, number{value: e.shown(theta)})
	}
	if w.given != nil && w.given.bounds != nil {
		a.bounds = plainNumbers(w.entries[0].lower, w.entries[0].upper)
	}
	return a
}

func (w *numbers) values(theta []float64) []Value {
	values := make([]Value, len(w.entries))
	for i, e := range w.entries {
		values[i] = Value{e.name, e.shown(theta), e.unit, !e.learned()}
	}
	return values
}

// covariances is the variance or cov of a leaf that begins a summand.
type covariances struct {
	numbers
	amplitude *amplitude
	per       float64
	pairs     []string // the names of the correlations
}

func (w *covariances) argument(theta []float64) *argument {
	a := w.numbers.argument(theta)
	if w.amplitude.correlation != nil {
		a.key, a.rank, a.numbers = "cov", 2, plainNumbers(w.amplitude.matrix(theta)...)
		for i := range a.numbers {
			a.numbers[i].value *= w.per
		}
	}
	return a
}

func (w *covariances) values(theta []float64) []Value {
	values := w.numbers.values(theta)
	b, q, pairs := w.amplitude.matrix(theta), w.amplitude.q, w.pairs
	for o := 1; len(pairs) > 0; o++ {
		for p, name := range pairs[:o] {
			v := Value{Name: name, Fixed: w.amplitude.correlation == nil}
			if b[o*q+p] != 0 {
				v.Value = b[o*q+p] / math.Sqrt(b[o*q+o]) / math.Sqrt(b[p*q+p])
			}
			values = append(values, v)
		}
		pairs = pairs[o:]
	}
	return values
}
