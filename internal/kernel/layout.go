package kernel

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel/syntax"
)

// slot describes one number of an argument.
type slot struct {
	name   string
	axes   []axis         // those that it applies to
	output int            // -1 if of no single output
	per    float64        // the text's value is per times the model's
	given  *syntax.Number // the user's value or start
}

// entry is a slot, bound.
type entry struct {
	scalar
	slot
	unit         string
	lower, upper float64 // the user's bounds, if any
}

// ErrScale is the one fault in binding that lies in the data, and not in the kernel's text.
var ErrScale = errors.New("the data's scale is too extreme")

// entry fixes a slot at its given value, or appends it to θ.
func (b *leafBinder) entry(k *key, a *syntax.Argument, s slot) entry {
	e := entry{slot: s, lower: k.Min, upper: k.Max}
	if k.Dimensional {
		e.unit = unitName(s.axes)
	}
	if a.Fixed() {
		e.scalar = fixedScalar(b.inUnits(*s.given, s.axes) / s.per)
		return e
	}
	g := k.usual
	if k.fromData != nil {
		g = k.fromData(b, s.axes)
	}
	if b.Err == nil && (!k.Allows(g.lower) || !k.Allows(g.upper)) {
		b.Err = message.Errorf(message.BadData, "%w to learn %s; change the units of that column", ErrScale, s.name)
	}
	typical := g.start
	if s.given != nil {
		g.startAt(b.inUnits(*s.given, s.axes), k)
	}
	if a != nil && a.Bounds != nil {
		e.lower, e.upper = b.inUnits(a.Bounds[0], s.axes), b.inUnits(a.Bounds[1], s.axes)
		if e.lower >= e.upper || s.given != nil && a.Rank < 2 && (g.start < e.lower*(1-1e-12) || g.start > e.upper*(1+1e-12)) && !k.linear {
			b.Fail(a.Pos, "the start and bounds of %s are out of order", k.Name)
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
		Name: s.name, Role: k.role, Input: -1, Output: s.output, Started: s.given != nil, Bounded: a != nil && a.Bounds != nil, Typical: onScale(typical),
		Lower: onScale(g.lower), Upper: onScale(g.upper), Spacing: g.extent.spacing, Span: g.extent.span,
	}
	if s.given != nil && s.given.Factor != 0 {
		sd := math.Log(s.given.Factor)
		p.Prior, p.Started = Prior{onScale(g.start), 1 / (sd * sd)}, k.role != Length
	}
	for _, along := range s.axes {
		p.Inputs = append(p.Inputs, along.inputs...)
	}
	if p.Slope = k == runKey; len(s.axes) == 1 && !s.axes[0].onGlobe() {
		p.Input = s.axes[0].inputs[0]
	}
	e.scalar = b.learn(p, onScale(g.start), k.linear)
	return e
}

// learn appends a parameter to θ.
func (b *binder) learn(p Param, start float64, linear bool) scalar {
	b.params, b.theta = append(b.params, p), append(b.theta, min(max(start, p.Lower), p.Upper))
	return scalar{index: len(b.theta) - 1, linear: linear}
}

// parameter binds a key that can be learned. If it may be a list, it is one per axis unless a
// single number is given, and the result has a scalar for each coordinate.
func (b *leafBinder) parameter(k *key) (scalars []scalar) {
	var axes []axis
	if k.Rank > 0 {
		axes = b.axes
	}
	a := b.node.Arg(k.Name)
	entries := b.entries(k, a, axes, b.numbersByAxis(a, axes))
	b.show(k, a, entries)
	for _, e := range entries {
		scalars = append(scalars, slices.Repeat([]scalar{e.scalar}, max(1, len(coordsOf(e.axes))))...)
	}
	return scalars
}

// entries binds a number for each axis, or one for all if only one is given.
func (b *leafBinder) entries(k *key, a *syntax.Argument, axes []axis, given []syntax.Number) []entry {
	entries := make([]entry, cmp.Or(len(given), len(axes), 1))
	for i := range entries {
		s := slot{name: b.name + "." + k.Name, axes: axes, output: b.output, per: 1}
		if len(entries) > 1 || a != nil && a.Key == metricKey.Name {
			s.name, s.axes = indexed(s.name, axes[i].name), axes[i:i+1]
		}
		if given != nil {
			s.given = &given[i]
		}
		entries[i] = b.entry(k, a, s)
	}
	return entries
}

// numbersByAxis returns no number, one for all axes, or one for each. A list may name longitude
// and latitude once, or twice with the same number.
func (b *leafBinder) numbersByAxis(a *syntax.Argument, axes []axis) []syntax.Number {
	if a == nil {
		return nil
	}
	if a.Rank == 0 || len(a.Numbers) == len(axes) {
		return a.Numbers
	}
	inputs := b.inputs(false)
	if len(a.Numbers) != len(inputs) || b.Err != nil {
		b.Fail(a.Pos, "%s has %d numbers for %d inputs", a.Key, len(a.Numbers), len(inputs))
		return a.Numbers[:1]
	}
	given := make([]syntax.Number, len(axes))
	for i, axis := range axes {
		given[i] = a.Numbers[slices.Index(inputs, axis.inputs[0])]
		last := a.Numbers[slices.Index(inputs, axis.inputs[len(axis.inputs)-1])]
		if last.Value != given[i].Value || last.Factor != given[i].Factor {
			b.Fail(last.Pos, "on the globe, longitude and latitude share one %s in km", a.Key)
		}
	}
	return given
}

// derived binds a parameter that is never learned, with a number for each axis. Where it is left
// out, fromData gives it.
func (b *leafBinder) derived(k *key, axes []axis, fromData func(axis) float64) []float64 {
	a, values := b.node.Arg(k.Name), make([]float64, len(axes))
	if a == nil {
		for i, axis := range axes {
			values[i] = fromData(axis)
		}
		a = &syntax.Argument{Key: k.Name, Rank: min(1, len(axes)-1), Numbers: syntax.Plain(values...)}
		b.fromData = append(b.fromData, b.name+"."+k.Name)
	}
	if a.Rank > 0 && len(a.Numbers) != len(axes) {
		b.Fail(a.Pos, "%s has %d numbers for %d coordinates", a.Key, len(a.Numbers), len(axes))
	}
	entries := b.entries(k, a, axes, slices.Repeat(a.Numbers[:min(len(a.Numbers), len(axes))], len(axes))[:len(axes)])
	b.show(k, a, entries)
	for i, e := range entries {
		values[i] = e.value
	}
	return values
}
