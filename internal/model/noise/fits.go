package noise

import "slices"

// Fits reports whether a model that was read from a file has the sizes that its use will assume.
func (m *Model) Fits(outputs, inputs, labels, varies int) bool {
	size := (max(labels, 1) + inputs) * outputs
	optional := func(values []float64) bool { return values == nil || len(values) == outputs }
	ok := m.q() == outputs && len(m.Spec.Inputs) == inputs && len(m.Spec.Labels) == labels &&
		len(m.White) == size && len(m.Cells) == size && len(m.Scale) == outputs && len(m.Floor) == outputs &&
		optional(m.Spec.Fixed) && optional(m.Spec.ErrorScale)
	c := m.Curve
	if !ok || c == nil {
		return ok
	}
	return varies > 0 && len(c.Knots) == varies && len(c.Coefficients) == outputs && len(m.Average) == size &&
		!slices.ContainsFunc(c.Knots, func(k []float64) bool { return len(k) < 6 || len(k) != len(c.Knots[0]) || !slices.IsSorted(k) }) &&
		!slices.ContainsFunc(c.Coefficients, func(w []float64) bool { return len(w) != c.size() })
}
