package expr

import (
	"cmp"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
)

// Factors lists the columns of an interaction. Any other name is its own one factor.
func (s Set) Factors(name string) []string {
	if _, n := s.find(name); n != nil && n.op == interaction {
		return arrays.Map(n.factors(), func(f *node) string { return cmp.Or(f.column, f.text) })
	}
	return []string{name}
}

// Free lists the factors of the covariates that do not follow from the inputs.
func (s Set) Free(covariates, inputs []string) []string {
	return slices.DeleteFunc(slices.Concat(arrays.Map(covariates, s.Factors)...), func(name string) bool {
		return s.Available(name, func(source string) bool { return slices.Contains(inputs, source) })
	})
}

// Sources lists the columns from which the named ones are made, directly or through others.
func (s Set) Sources(names ...string) (sources []string) {
	for names = slices.Clone(names); len(names) > 0 && len(s) > 0; names = names[1:] {
		if _, n := s.find(names[0]); n != nil {
			n.columns(nil, func(c, _ *node) {
				if !slices.Contains(sources, c.column) {
					sources, names = append(sources, c.column), append(names, c.column)
				}
			})
		}
	}
	return sources
}

// Roots lists the sources of a made column that are not made themselves. It is nil for any other column.
func (s Set) Roots(name string) []string {
	if _, n := s.find(name); n == nil {
		return nil
	}
	return slices.DeleteFunc(append([]string{}, s.Sources(name)...), func(source string) bool {
		_, n := s.find(source)
		return n != nil
	})
}

// Operands lists the named columns, and the sources that reach them through arithmetic alone.
func (s Set) Operands(names ...string) []string {
	var visit func(n *node)
	visit = func(n *node) {
		if op := operations[n.op]; op.calendar || op.labels {
			return
		}
		if n.column != "" && !slices.Contains(names, n.column) {
			names = append(names, n.column)
		}
		for _, arg := range n.args {
			visit(arg)
		}
	}
	names = slices.Clip(names)
	for k := 0; k < len(names); k++ {
		if _, n := s.find(names[k]); n != nil {
			visit(n)
		}
	}
	return names
}

// Needs lists the columns to read for the named one: itself, unless it is made and the source lacks it.
func (s Set) Needs(name string, has func(string) bool) (needed []string) {
	seen := map[string]bool{}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		_, n := s.find(queue[0])
		switch {
		case seen[queue[0]]:
		case n == nil || has(queue[0]):
			needed = append(needed, queue[0])
		default:
			n.columns(nil, func(c, _ *node) { queue = append(queue, c.column) })
		}
		seen[queue[0]] = true
	}
	return needed
}

// Available reports whether a source has the named column, or all that makes it.
func (s Set) Available(name string, has func(string) bool) bool {
	return has(name) || !slices.ContainsFunc(s.Needs(name, has), func(needed string) bool { return !has(needed) })
}

// Require refuses a source that has neither a made column nor all that makes it.
func (s Set) Require(name string, src Source) error {
	for _, needed := range s.Needs(name, src.Has) {
		if e, _ := s.find(name); needed != name && !src.Has(needed) {
			return message.Errorf("no-column", "no column %q, nor %q, from which %s makes it; the columns are %s",
				message.Column(name), message.Column(needed), e.Text, src.Names)
		}
	}
	return nil
}

// MakesLabels reports whether the named column is made as labels.
func (s Set) MakesLabels(name string) bool {
	_, n := s.find(name)
	return n != nil && operations[n.op].labels
}

// Kind is what an operation takes its arguments for.
type Kind int

// The kinds.
const (
	Values  Kind = iota // numbers, times or labels, as they come
	Numbers             // and nothing else
	Labels              // whose text stays as it is written
)

// Reads returns the kind that all the expressions which read a source agree on, or else Values.
func (s Set) Reads(name string) Kind {
	var kinds []Kind
	for _, e := range s {
		_, n := s.find(e.Name)
		n.columns(&node{}, func(c, parent *node) {
			if c.column == name {
				kinds = append(kinds, operations[parent.op].takes)
			}
		})
	}
	if kinds = slices.Compact(kinds); len(kinds) != 1 {
		return Values
	}
	return kinds[0]
}
