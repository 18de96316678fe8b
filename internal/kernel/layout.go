package kernel

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// guess is the default start and bounds of a parameter, in the units of the text.
type guess struct {
	start, lower, upper float64
	extent              extent
}

// slot describes one number of an argument.
type slot struct {
	name   string
	axes   []axis  // those that it applies to
	output int     // -1 if of no single output
	per    float64 // the text's value is per times the model's
	given  *number // the user's value or start
	guess  func() guess
}

// entry is a slot, bound.
type entry struct {
	scalar
	name, unit   string
	per          float64
	lower, upper float64 // the user's bounds, if any
}

// ErrScale is the one fault in binding that lies in the data, and not in the kernel's text.
var ErrScale = errors.New("the data's scale is too extreme")

// entry fixes a slot at its given value, or appends it to θ.
func (b *leafBinder) entry(k *key, a *argument, s slot) entry {
	e := entry{name: s.name, per: s.per, lower: k.min, upper: k.max}
	if k.dimensional {
		e.unit = unitName(s.axes)
	}
	if a.fixed() {
		e.scalar = fixedScalar(b.inUnits(*s.given, s.axes) / s.per)
		return e
	}
	g := s.guess()
	if b.err == nil && (!k.allows(g.lower) || !k.allows(g.upper)) {
		b.err = fmt.Errorf("%w to learn %s; change the units of that column", ErrScale, s.name)
	}
	if s.given != nil {
		g.startAt(b.inUnits(*s.given, s.axes), k)
	}
	if a != nil && a.bounds != nil {
		e.lower, e.upper = b.inUnits(a.bounds[0], s.axes), b.inUnits(a.bounds[1], s.axes)
		if e.lower >= e.upper || s.given != nil && a.rank < 2 && (g.start < e.lower*(1-1e-12) || g.start > e.upper*(1+1e-12)) && !k.linear {
			b.fail(a.pos, "the start and bounds of %s are out of order", k.name)
		}
		g.boundBy(e.lower, e.upper, k, s.given != nil)
	}
	onScale := func(v float64) float64 {
		if k.linear {
			return v
		}
		return math.Log(v / s.per)
	}
	p := Param{
		Name: s.name, Role: k.role, Input: -1, Output: s.output, Started: s.given != nil,
		Lower: onScale(g.lower), Upper: onScale(g.upper), Spacing: g.extent.spacing, Span: g.extent.span,
	}
	if len(s.axes) == 1 && !s.axes[0].onGlobe() {
		p.Input = s.axes[0].inputs[0]
	}
	e.scalar = b.learn(p, onScale(g.start))
	e.linear = k.linear
	return e
}

// learn appends a parameter to θ.
func (b *binder) learn(p Param, start float64) scalar {
	b.params, b.theta = append(b.params, p), append(b.theta, min(max(start, p.Lower), p.Upper))
	return scalar{index: len(b.theta) - 1}
}

// startAt takes the user's start, and widens default bounds that leave it out.
func (g *guess) startAt(start float64, k *key) {
	const rounding, room = 1 + 1e-9, 100
	g.start = start
	if k.linear {
		return
	}
	if start*rounding < g.lower {
		g.lower = max(start/room, k.min)
	}
	if start > g.upper*rounding {
		g.upper = min(start*room, k.max)
	}
}

// boundBy takes the user's bounds. A lower bound of zero leaves a positive parameter's default.
func (g *guess) boundBy(lower, upper float64, k *key, started bool) {
	if lower == 0 && !k.linear {
		lower = max(min(g.lower, upper/1e4), k.min)
	}
	g.lower, g.upper = lower, upper
	if started || lower < g.start && g.start < upper {
		return
	}
	if g.start = (lower + upper) / 2; !k.linear {
		g.start = math.Sqrt(lower) * math.Sqrt(upper)
	}
}

func (k *key) guess() guess { return guess{start: k.start, lower: k.lower, upper: k.upper} }

// unitless binds a unitless parameter that is one number.
func (b *leafBinder) unitless(k *key) scalar { return b.single(k, k.guess()) }

func (b *leafBinder) single(k *key, g guess) scalar {
	a := b.node.arg(k.name)
	s := slot{name: b.name + "." + k.name, output: b.output, per: 1, guess: func() guess { return g }}
	if a != nil && a.numbers != nil {
		s.given = &a.numbers[0]
	}
	e := b.entry(k, a, s)
	b.writers = append(b.writers, &numbers{key: k, given: a, entries: []entry{e}})
	return e.scalar
}

// perAxis binds a parameter that is shared if it is one number, and otherwise one per axis. It
// returns a scalar for each coordinate.
func (b *leafBinder) perAxis(k *key, axes []axis, guessFor func(axes []axis) guess) []scalar {
	a := b.node.arg(k.name)
	w := &numbers{key: k, given: a}
	b.writers = append(b.writers, w)
	var scalars []scalar
	for _, s := range b.slots(k, a, axes) {
		s.guess = func() guess { return guessFor(s.axes) }
		e := b.entry(k, a, s)
		w.entries = append(w.entries, e)
		scalars = append(scalars, slices.Repeat([]scalar{e.scalar}, len(coordsOf(s.axes)))...)
	}
	return scalars
}

// slots matches an argument's numbers with axes.
func (b *leafBinder) slots(k *key, a *argument, axes []axis) []slot {
	name := b.name + "." + k.name
	given := b.numbersByAxis(a, axes)
	if len(axes) == 1 || len(given) == 1 {
		s := slot{name: name, axes: axes, output: b.output, per: 1}
		if given != nil {
			s.given = &given[0]
		}
		return []slot{s}
	}
	slots := make([]slot, len(axes))
	for i, axis := range axes {
		slots[i] = slot{name: indexed(name, axis.name), axes: axes[i : i+1], output: b.output, per: 1}
		if given != nil {
			slots[i].given = &given[i]
		}
	}
	return slots
}

// numbersByAxis returns no number, one for all axes, or one for each. A list may name longitude
// and latitude once, or twice with the same number.
func (b *leafBinder) numbersByAxis(a *argument, axes []axis) []number {
	if a == nil {
		return nil
	}
	if a.rank == 0 || len(a.numbers) == len(axes) {
		return a.numbers
	}
	inputs := b.inputs(func(in Input) bool { return !in.Label })
	if len(a.numbers) != len(inputs) || b.err != nil {
		b.fail(a.pos, "%s has %d numbers for %d inputs", a.key, len(a.numbers), len(inputs))
		return a.numbers[:1]
	}
	given := make([]number, len(axes))
	for i, axis := range axes {
		given[i] = a.numbers[slices.Index(inputs, axis.inputs[0])]
		last := a.numbers[slices.Index(inputs, axis.inputs[len(axis.inputs)-1])]
		if last.value != given[i].value {
			b.fail(last.pos, "on the globe, longitude and latitude share one %s in km", a.key)
		}
	}
	return given
}

// lengthGuess starts a length at a fraction of the span, and shorter in each later summand, so
// that like summands can part. An irrelevant input needs a very long length.
func (b *leafBinder) lengthGuess(dimensions int) func([]axis) guess {
	return func(axes []axis) guess {
		e := b.extentOf(axes...)
		start := 0.25 * e.span * math.Sqrt(float64(dimensions)) / math.Pow(4, float64(b.bound-1))
		return guess{start: max(start, e.spacing), lower: min(e.spacing/100, e.span/1e4), upper: e.span * 1e6, extent: e}
	}
}

// periodGuess allows periods below the spacing, which uneven sampling can resolve.
func (b *leafBinder) periodGuess(axes []axis) guess {
	e := b.extentOf(axes...)
	lower := max(e.spacing/100, e.widest/20)
	return guess{start: max(e.span/float64(3+b.bound), 3*e.spacing), lower: lower, upper: e.span * 1e3, extent: e}
}

// derived binds a parameter that is never learned, with a number for each axis. Where it is left
// out, fromData gives it.
func (b *leafBinder) derived(k *key, axes []axis, fromData func(axis) float64) []float64 {
	a := b.node.arg(k.name)
	if a == nil {
		a = &argument{key: k.name, rank: min(1, len(axes)-1)}
		b.fromData = append(b.fromData, b.name+"."+k.name)
		for _, axis := range axes {
			a.numbers = append(a.numbers, number{value: fromData(axis)})
		}
	}
	if a.rank > 0 && len(a.numbers) != len(axes) {
		b.fail(a.pos, "%s has %d numbers for %d coordinates", a.key, len(a.numbers), len(axes))
	}
	w := &numbers{key: k, given: a}
	b.writers = append(b.writers, w)
	values := make([]float64, len(axes))
	for i := range axes {
		s := slot{name: b.name + "." + k.name, axes: axes[i : i+1], per: 1, given: &a.numbers[i%len(a.numbers)]}
		if len(axes) > 1 {
			s.name = indexed(s.name, axes[i].name)
		}
		w.entries = append(w.entries, b.entry(k, a, s))
		values[i] = w.entries[i].value
	}
	return values
}

// splitGlobe gives each Cartesian coordinate of the globe an axis of its own.
func splitGlobe(axes []axis) []axis {
	var out []axis
	for _, a := range axes {
		if !a.onGlobe() {
			out = append(out, a)
			continue
		}
		for c, name := range []string{"globe.x", "globe.y", "globe.z"} {
			out = append(out, axis{name: name, inputs: a.inputs, coords: a.coords[c : c+1]})
		}
	}
	return out
}
