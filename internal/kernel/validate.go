package kernel

import (
	"math"
	"slices"
)

// checkNumbers refuses the numbers of an argument that no data could make right.
func (e *Expr) checkNumbers(a *argument, k *key) error {
	switch {
	case a.numbers == nil:
	case k.rank == 2 && a.rank != 2:
		return e.errorAt(a.pos, "%s takes a matrix, as in [[1,0],[0,1]]", k.name)
	case a.rank > k.rank:
		return e.errorAt(a.pos, "%s takes %s", k.name, [...]string{"one number", "a number or a list"}[k.rank])
	}
	for _, n := range slices.Concat(a.numbers, a.bounds) {
		if n.unit != "" && !k.dimensional {
			return e.errorAt(n.pos, "this %s has no unit", k.name)
		}
	}
	if a.rank == 2 {
		if err := e.checkMatrix(a); err != nil {
			return err
		}
	} else {
		for _, n := range a.numbers {
			if !k.allows(n.value) && (k != varianceKey || n.value != 0 || a.started) {
				return e.errorAt(n.pos, "%s must be %s", k.name, k.domain())
			}
		}
	}
	for i, n := range a.bounds {
		if !k.allows(n.value) && (i > 0 || n.value != 0) {
			return e.errorAt(n.pos, "the bounds of %s must be %s", k.name, k.domain())
		}
	}
	return e.checkOrder(a)
}

// checkOrder compares a start and its bounds, as far as their units allow.
func (e *Expr) checkOrder(a *argument) error {
	if a.bounds == nil {
		return nil
	}
	lower, upper := a.bounds[0], a.bounds[1]
	if lower.exceeds(upper) || lower.value == upper.value && lower.unit == upper.unit {
		return e.errorAt(lower.pos, "the lower bound must be below the upper")
	}
	for _, n := range a.numbers {
		if a.rank < 2 && (lower.exceeds(n) || n.exceeds(upper)) {
			return e.errorAt(n.pos, "the start lies outside its bounds")
		}
	}
	return nil
}

// exceeds reports whether n is known to be greater than m.
func (n number) exceeds(m number) bool {
	if n.unit == m.unit {
		return n.value > m.value
	}
	return n.unit != "" && m.unit != "" && n.value*seconds[n.unit] > m.value*seconds[m.unit]
}

func (e *Expr) checkMatrix(a *argument) error {
	m, side := a.values(), a.side()
	for i := range side {
		if a.started && m[i*side+i] <= 0 {
			return e.errorAt(a.pos, "a start for %s needs a positive diagonal", a.key)
		}
		for j := range i {
			if math.Abs(m[i*side+j]-m[j*side+i]) > 1e-12*math.Abs(m[i*side+j]) {
				return e.errorAt(a.numbers[i*side+j].pos, "%s must be symmetric", a.key)
			}
		}
	}
	if !semidefinite(m, side) {
		return e.errorAt(a.pos, "%s must be positive semidefinite", a.key)
	}
	return nil
}

// checkTogether refuses arguments that contradict each other.
func (e *Expr) checkTogether(n *node) error {
	for _, pair := range [][2]string{{"variance", "cov"}, {"length", "metric"}} {
		if n.arg(pair[0]) != nil && n.arg(pair[1]) != nil {
			return e.errorAt(n.arg(pair[1]).pos, "give %s or %s, not both", pair[0], pair[1])
		}
	}
	if rotate := n.arg("rotate"); rotate != nil && rotate.flag && n.arg("length").fixed() {
		return e.errorAt(rotate.pos, `rotate=true learns the lengths too; start them with "~", or fix the whole with metric=`)
	}
	return nil
}
