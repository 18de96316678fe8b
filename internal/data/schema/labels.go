package schema

import (
	"maps"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// LabelInputs lists the inputs that are to be labels, since only the category kernel reads them. t gives
// the columns' kinds, and numbers names those that the options need as numbers. Times stay times.
func (c Roles) LabelInputs(t table.Table, kernelText string, numbers ...string) (names []string) {
	if !kernel.ReadsLabels(kernelText) {
		return nil
	}
	columns := arrays.Map(c.X, func(name string) table.Column {
		column, _ := t.Column(name) // one that is yet to be made counts as numbers
		return column
	})
	inputs := make([]kernel.Input, len(c.X))
	for d, name := range c.X {
		inputs[d] = kernel.Input{Name: name, Label: columns[d].Labels != nil || c.Expressions.MakesLabels(name)}
	}
	only, together := kernel.LabelInputs(kernelText, inputs)
	numbers = slices.Concat(numbers, c.Factors(), c.errorNames(), c.NoiseVaries, c.computedFrom())
	for d, name := range c.X {
		if _, isInterval := c.Interval(name); only[d] && !isInterval && columns[d].Tick == 0 && !slices.Contains(numbers, name) {
			names = append(names, name)
		}
	}
	if together && len(names) < len(c.X) {
		return nil
	}
	return names
}

// computedFrom lists the sources of which expressions need the values.
func (c Roles) computedFrom() []string {
	return slices.DeleteFunc(c.Expressions.Sources(c.Used()...), func(name string) bool { return c.Expressions.Reads(name) == expr.Labels })
}

// AsLabels returns the table with the named columns as labels.
func AsLabels(t table.Table, names []string) table.Table {
	t = slices.Clone(t)
	for j, c := range t {
		if slices.Contains(names, c.Name) {
			t[j] = c.AsText()
		}
	}
	return t
}

// labelColumns has the labels of each column that the model reads as labels alone.
func (s *Schema) labelColumns() map[string][]string {
	axes := slices.Clone(s.inputs)
	for _, c := range s.covariates {
		axes = slices.Concat(axes, c.numbers, c.labelled)
	}
	columns := map[string][]string{}
	if s.NoiseBy != "" && !slices.Contains(slices.Concat(s.Y, s.errorNames(), s.NoiseVaries), s.NoiseBy) {
		columns[s.NoiseBy] = s.NoiseLabels
	}
	for _, a := range axes {
		if columns[a.Name] = a.Labels; a.Labels == nil {
			delete(columns, a.Name)
		}
	}
	return columns
}

// NeedsFormat2 reports whether the rules of format 1 would make another model of these rows, or give
// some query another answer. degree is that of the polynomial trend.
func (s *Schema) NeedsFormat2(degree int) bool {
	if s.LabelRule == label.Format1 {
		return false
	}
	for d, a := range s.inputs {
		if s.unsloped[d] && a.Labels == nil && degree > 0 {
			return true
		}
	}
	return label.AnyNumber(s.NoiseLabels) || slices.ContainsFunc(slices.Collect(maps.Values(s.labelColumns())), label.AnyNumber)
}

// LabelNames lists the inputs and covariates that are labels.
func (s *Schema) LabelNames() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(s.labelColumns())), func(name string) bool {
		return !slices.Contains(s.X, name) && !slices.Contains(s.Factors(), name)
	})
}

// Joining is the columns of a model's rows and of new rows, with their labels in one spelling.
type Joining struct {
	Old, New table.Table
	Warnings []notice.Notice
	// NewNumber says that a new label spells a number, which the model's schema could not match.
	NewNumber bool
}

// Join takes the model's table and one of new rows, which have the same columns.
func (s *Schema) Join(old, added table.Table) (j Joining, err error) {
	j.Old, j.New = slices.Clone(old), slices.Clone(added)
	columns := s.labelColumns()
	for k, c := range added {
		known, isLabels := columns[c.Name]
		switch {
		case isLabels:
			index := label.NewIndex(known, s.LabelRule)
			j.New[k] = JoinLabels(index, c, &j.Warnings)
			j.NewNumber = j.NewNumber || s.LabelRule == label.ByNumber &&
				slices.ContainsFunc(label.InUse(j.New[k]), func(text string) bool {
					_, found := slices.BinarySearch(known, text)
					return !found && label.IsNumber(text)
				})
			j.Old[k], j.New[k] = SameKind(old[k], j.New[k])
		case s.Expressions.Reads(c.Name) == expr.Labels && !slices.Contains(s.Used(), c.Name):
			j.Old[k], j.New[k] = SameKind(old[k], c.AsText())
		case c.Labels != nil && old[k].Labels == nil && old[k].Tick == 0 && slices.Contains(slices.Concat(s.X, s.Factors()), c.Name):
			j.New[k] = table.Column{Name: c.Name}
			if j.New[k].Floats, err = c.Reals(); err != nil {
				return j, err
			}
		}
	}
	return j, nil
}

// JoinLabels returns a column of new rows in a model's spelling, and warns if that is another.
func JoinLabels(index *label.Index, c table.Column, warnings *[]notice.Notice) table.Column {
	if c.Tick > 0 {
		return c
	}
	joined, changes := index.Joined(c)
	if len(changes) > 0 {
		pairs := arrays.Map(changes, func(change label.Change) string { return change.From + " as " + change.To })
		*warnings = append(*warnings, message.New("respelled-label", "in %q, new rows were added under the model's label of the same value: %s; "+
			"to keep two spellings apart, give rows of both in one update", message.Column(c.Name), message.Listed(pairs)))
	}
	return joined
}

// SameKind returns two columns that serve as labels in a kind that changes none: numbers or times if the
// first has those and they will do, or else text.
func SameKind(old, added table.Column) (table.Column, table.Column) {
	labels := label.InUse(added)
	switch {
	case len(labels) == 0, old.Tick > 0 && added.Tick > 0:
		return old, added
	case old.Labels == nil && old.Tick == 0:
		a, b, err := table.Unify(old, label.Narrowed(added.AsText()))
		widened := old.Ints != nil && a.Ints == nil
		if err == nil && slices.Equal(label.InUse(b), labels) && (!widened || slices.Equal(label.InUse(a), label.InUse(old))) {
			return a, b
		}
	}
	return old.AsText(), added.AsText()
}
