package schema

import (
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/table"
)

// Settings lists the columns that an experimenter sets, and from which the inputs and covariates follow. One that is
// made from a single column gives way to it, as log(dose) does to dose, unless it is among the named. One that is made
// from several stays, unless any of those is named or is a setting anyway.
func (s *Schema) Settings(data table.Table, named []string) (settings []string) {
	read := distinct(s.X, s.Factors())
	isSet := func(name string) bool { return slices.Contains(named, name) || slices.Contains(read, name) }
	for _, name := range read {
		roots := s.Expressions.Roots(name)
		known := len(roots) > 0 && !slices.ContainsFunc(roots, func(root string) bool { return !isWhole(data, root) })
		if known && (slices.ContainsFunc(roots, isSet) || len(roots) == 1 && !slices.Contains(named, name)) {
			settings = append(settings, roots...)
		} else {
			settings = append(settings, name)
		}
	}
	return distinct(settings)
}

// isWhole reports whether every row has a column. A source is lacking in rows that brought only its result.
func isWhole(data table.Table, name string) bool {
	c, err := data.Column(name)
	return err == nil && len(arrays.Where(c.Len(), c.Missing)) == 0
}

// Span returns the values that a column took in the data, with both ends of an interval. They are labels,
// in order, if the model reads them only as such.
func (s *Schema) Span(data table.Table, name string) table.Column {
	c, _ := data.Column(name)
	if v, ok := s.Interval(name); ok {
		from, _ := data.Column(v.From)
		to, _ := data.Column(v.To)
		from.Name, to.Name = name, name
		if both, err := (table.Table{from}).Concat(table.Table{to}); err == nil {
			return both[0]
		}
		return from
	}
	if s.readsAsLabel(c) {
		return table.Text(name, Axis{Labels: label.InUse(c)}.ByValue().Labels)
	}
	if values, err := c.Reals(); c.Labels != nil && err == nil {
		return table.Column{Name: name, Floats: values}
	}
	return c
}

func (s *Schema) readsAsLabel(c table.Column) bool {
	if d := slices.Index(s.X, c.Name); d >= 0 {
		only, _ := kernel.LabelInputs(s.Kernel, s.Space.Inputs)
		return s.inputs[d].Labels != nil || only[d] && c.Tick == 0
	}
	makesLabels := func(name string) bool {
		return s.Expressions.MakesLabels(name) && slices.Contains(s.Expressions.Roots(name), c.Name)
	}
	isSource := slices.Contains(s.Expressions.Sources(distinct(s.X, s.Factors())...), c.Name)
	return c.Labels != nil && !isSource || c.Tick == 0 && slices.ContainsFunc(distinct(s.X, s.Factors()), makesLabels)
}

// Conditions lists the columns that a query may bring for its measurements, but on which f does not depend.
func (c Roles) Conditions() []string {
	return distinct(c.errorNames(), c.NoiseVaries, []string{c.NoiseBy, c.Exposure, c.Trials})
}
