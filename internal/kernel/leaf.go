package kernel

import (
	"math"
	"slices"
	"time"
)

// leaf is one kernel of the expression, tied to data.
type leaf struct {
	node   *node
	number int // its place in plan.leaves
	name   string
	// Its variance is an amplitude if it begins a summand, and otherwise a weight.
	amplitude *amplitude
	weight    scalar
	make      maker
	// writers give its arguments and values at any θ, in the order in which they are shown.
	writers []writer
	// θ[firstParam:endParam] is its own, and θ[firstParam:endScale] sets its variance.
	firstParam, endScale, endParam int
}

func (l *leaf) scaleLearned() bool { return l.endScale > l.firstParam }

// leafBinder lays out the parameters of one leaf. It keeps the first error, and carries on with
// harmless values.
type leafBinder struct {
	*binder
	*leaf
	scaled bool // a learned variance multiplies the leaf
	err    error
}

func (b *binder) bindLeaf(n *node, at place) (*leaf, error) {
	l := &leaf{node: n, number: len(b.leaves), name: b.names[n], weight: fixedScalar(1), firstParam: len(b.theta)}
	lb := &leafBinder{binder: b, leaf: l}
	if on := n.arg("on"); on != nil {
		l.writers = append(l.writers, verbatim{on})
	}
	if at.leading {
		lb.bindAmplitude()
		b.bound++
	} else {
		lb.bindWeight(at.weighted)
	}
	l.endScale = len(b.theta)
	lb.scaled = at.scaled || l.scaleLearned()
	l.make = n.kind.bind(lb)
	l.endParam = len(b.theta)
	b.leaves, b.leafOf[n] = append(b.leaves, l), l
	return l, lb.err
}

func (b *leafBinder) fail(pos int, format string, args ...any) {
	if b.err == nil {
		b.err = b.expr.errorAt(pos, format, args...)
	}
}

func (b *leafBinder) bindWeight(learned bool) {
	if cov := b.node.arg("cov"); cov != nil {
		b.fail(cov.pos, "in a product only the first factor takes cov")
	}
	if a := b.node.arg("variance"); a != nil && a.rank > 0 {
		b.fail(a.pos, "in a product only the first factor takes a variance per output")
	} else if a != nil || learned {
		b.weight = b.unitless(weightKey)
	}
}

// axis is what one length applies to: an input, or longitude and latitude together.
type axis struct {
	name   string
	inputs []int // one, or two on the globe
	coords []int // one, or three on the globe
	unit   time.Duration
}

func (a axis) onGlobe() bool { return len(a.inputs) == 2 }

// inputs returns the inputs in on, or else those for which isDefault holds.
func (b *leafBinder) inputs(isDefault func(Input) bool) []int {
	var chosen []int
	names := make([]string, len(b.space.Inputs))
	for d, in := range b.space.Inputs {
		if names[d] = in.Name; isDefault(in) {
			chosen = append(chosen, d)
		}
	}
	on := b.node.arg("on")
	if on == nil {
		return chosen
	}
	chosen = nil
	for _, w := range on.names {
		d, err := b.find(w, names, "input")
		switch {
		case err != nil && b.err == nil:
			b.err = err
		case slices.Contains(chosen, d):
			b.fail(w.pos, "input %q is named twice", names[d])
		default:
			chosen = append(chosen, d)
		}
	}
	return chosen
}

// axes returns the axes of a numeric kernel; there is at least one.
func (b *leafBinder) axes() []axis {
	inputs := b.inputs(func(in Input) bool { return !in.Label })
	if inputs == nil {
		b.fail(b.node.pos, "%s needs a numeric input; for labels use category", b.node.kind.name)
		inputs = []int{0}
	}
	lonLat := b.space.LonLat
	globe := lonLat != nil && slices.Contains(inputs, lonLat[0]) && slices.Contains(inputs, lonLat[1])
	var axes []axis
	for _, d := range inputs {
		in := b.space.Inputs[d]
		if in.Label {
			b.fail(b.node.pos, "input %q holds labels, which only category reads", in.Name)
		}
		switch {
		case !globe || !slices.Contains(lonLat, d):
			axes = append(axes, axis{in.Name, []int{d}, []int{d}, in.Unit})
		case !slices.ContainsFunc(axes, axis.onGlobe):
			x := len(b.space.Inputs)
			axes = append(axes, axis{b.space.coordinateName(x), lonLat, []int{x, x + 1, x + 2}, 0})
		}
	}
	return axes
}

// distanceAxes returns the axes of a kernel that would be wrong across the date line.
func (b *leafBinder) distanceAxes() []axis {
	axes := b.axes()
	for _, a := range axes {
		if b.space.LonLat != nil && a.coords[0] == b.space.LonLat[0] {
			b.fail(b.node.pos, "longitude %q has no distance without latitude; put both in on", a.name)
		}
	}
	return axes
}

// oneAxis returns the axis of a kernel of one input.
func (b *leafBinder) oneAxis() []axis {
	axes := b.distanceAxes()
	if len(coordsOf(axes)) > 1 {
		b.fail(b.node.pos, "%s takes one input; choose it with on=[…]", b.node.kind.name)
	}
	return axes[:1]
}

func coordsOf(axes []axis) []int {
	var coords []int
	for _, a := range axes {
		coords = append(coords, a.coords...)
	}
	return coords
}

// extentOf summarises the training sites along axes that share one parameter.
func (b *leafBinder) extentOf(axes ...axis) extent {
	all := extent{spacing: math.Inf(1)}
	for _, a := range axes {
		e, known := b.extents[a.coords[0]]
		if !known {
			if a.onGlobe() {
				x := len(b.space.Inputs)
				e = globeExtent(b.sites, []int{x, x + 1, x + 2})
			} else {
				e = lineExtent(b.sites, a.coords[0])
			}
			b.extents[a.coords[0]] = e
		}
		all = extent{min(all.spacing, e.spacing), max(all.span, e.span), max(all.widest, e.widest)}
	}
	return all
}

// inUnits returns a number in the units of the axes that it applies to.
func (b *leafBinder) inUnits(n number, axes []axis) float64 {
	if n.unit == "" {
		return n.value
	}
	for _, a := range axes {
		if a.unit == 0 || a.unit != axes[0].unit {
			b.fail(n.pos, "a duration needs a date or time input, and %q is not one; give a plain number, or choose inputs with on=[…]", a.name)
			return 1
		}
	}
	return n.value * (seconds[n.unit] / axes[0].unit.Seconds())
}

// unitName names the unit that the axes have in common, if it is known.
func unitName(axes []axis) string {
	if slices.ContainsFunc(axes, func(a axis) bool { return a.unit != axes[0].unit || a.onGlobe() != axes[0].onGlobe() }) {
		return ""
	}
	const day = 24 * time.Hour
	names := map[time.Duration]string{
		0: "", time.Nanosecond: "ns", time.Microsecond: "us", time.Millisecond: "ms", time.Second: "s", time.Minute: "min",
		time.Hour: "h", day: "day", 7 * day: "week", 1461 * day / 48: "month", 1461 * day / 4: "year",
	}
	if axes[0].onGlobe() {
		return "km"
	}
	if name, known := names[axes[0].unit]; known {
		return name
	}
	return axes[0].unit.String()
}
