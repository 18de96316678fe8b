package kernel

import (
	"github.com/gpfit/gpfit/internal/kernel/syntax"
)

// String is the text with every parameter fixed at its value, to full precision.
func (m *Model) String() string { return m.text(false) }

// StartText is the text with fixed parameters fixed, and learned ones started at their values
// within the user's bounds. It has no priors.
func (m *Model) StartText() string { return m.text(true) }

// Values lists every parameter, fixed or learned, in an order that does not depend on θ.
func (m *Model) Values() (all []Value) {
	for _, l := range m.leaves {
		for _, write := range l.writers {
			_, values := write(m.theta)
			all = append(all, values...)
		}
	}
	return all
}

func (m *Model) text(starts bool) string {
	leaves := m.leaves // in the order of the text
	return m.expr.With(func(*syntax.Node) (args []*syntax.Argument) {
		for _, write := range leaves[0].writers {
			shown, _ := write(m.theta)
			a := *shown
			if args = append(args, &a); !starts {
				a.Started, a.Bounds = false, nil
			}
		}
		leaves = leaves[1:]
		return args
	})
}

// writer gives one argument of a leaf, started at θ if it is learned, and its values.
type writer func(theta []float64) (*syntax.Argument, []Value)

func (l *leaf) showAsGiven(a *syntax.Argument, values []Value) {
	l.writers = append(l.writers, func([]float64) (*syntax.Argument, []Value) { return a, values })
}

func (l *leaf) show(k *key, given *syntax.Argument, entries []entry) {
	l.writers = append(l.writers, func(theta []float64) (*syntax.Argument, []Value) { return written(k, given, entries, theta) })
}

// written is the writer of one number or a list. given is nil if it was left out.
func written(k *key, given *syntax.Argument, entries []entry, theta []float64) (*syntax.Argument, []Value) {
	a, values := &syntax.Argument{Key: k.Name, Started: true, Rank: min(1, len(entries)-1)}, make([]Value, len(entries))
	for i, e := range entries {
		v := e.at(theta).value * e.per
		if e.learned() {
			v = min(max(v, e.lower), e.upper) // against rounding
		}
		a.Numbers, values[i] = append(a.Numbers, syntax.Number{Value: v}), Value{e.name, v, e.unit, !e.learned()}
	}
	if given.Fixed() {
		return given, values
	}
	if given != nil && given.Bounds != nil {
		a.Bounds = syntax.Plain(entries[0].lower, entries[0].upper)
	}
	return a, values
}
