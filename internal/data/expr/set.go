package expr

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// Set is the expressions of a model. One may read the results of others.
type Set []table.Expression

// find returns the expression of that name, and its tree, which is nil if there is none.
func (s Set) find(name string) (table.Expression, *node) {
	for _, e := range s {
		if e.Name == name {
			if n, err := parse(e.Text); err == nil {
				return e, n
			}
		}
	}
	return table.Expression{}, nil
}

// read splits an entry into a name and an expression. The tree is nil for what can only be a column.
func read(entry string) (e table.Expression, n *node, err error) {
	if !MayBe(entry) {
		return e, nil, nil
	}
	e = table.Expression{Name: entry, Text: entry}
	if name, text, named := strings.Cut(entry, "="); named && strings.TrimSpace(name) != "" && !strings.ContainsAny(name, "(`") {
		e = table.Expression{Name: strings.TrimSpace(name), Text: strings.TrimSpace(text)}
	}
	n, err = parse(e.Text)
	return e, n, err
}

// MayBe reports whether an entry has any sign of an expression.
func MayBe(entry string) bool { return strings.ContainsAny(entry, signs) }

// Supposing returns the set with each entry that reads as an expression taken for one, under its own
// spelling too. It is for a guess, before a source's columns are known.
func (s Set) Supposing(entries []string) Set {
	s = slices.Clip(s)
	for _, entry := range entries {
		if e, n, err := read(entry); n != nil && err == nil {
			s = append(s, e, table.Expression{Name: entry, Text: e.Text})
		}
	}
	return s
}

// Source is a table whose columns may not have been read yet.
type Source struct {
	// Has reports whether a name finds a column, and Spells whether one has that very name.
	Has, Spells func(name string) bool
	// Names lists its columns, for a message.
	Names string
}

// SourceOf describes a table in memory.
func SourceOf(t table.Table) Source { return Source{t.Has, t.Has, strings.Join(t.Names(), ", ")} }

// Entries gives each list memory of its own, and returns the places of its names, but for those to skip.
func Entries(skip func(name string) bool, lists ...*[]string) (places []*string) {
	for _, list := range lists {
		*list = slices.Clone(*list)
		for k, name := range *list {
			if !skip(name) {
				places = append(places, &(*list)[k])
			}
		}
	}
	return places
}

// Resolve returns the set with an expression for each entry that is one, and puts its name in the entry's
// place. A real column of the same spelling wins. Only the covariates may be interactions.
func (s Set) Resolve(src Source, entries, covariates []*string) (Set, error) {
	known := len(s)
	s = slices.Clip(s)
	for k, entry := range slices.Concat(entries, covariates) {
		if _, n := s.find(*entry); !MayBe(*entry) || n != nil || src.Has(*entry) {
			continue
		}
		e, n, err := read(*entry)
		switch old, defined := s.find(e.Name); {
		case err != nil:
			return nil, src.lacks(*entry, e.Text, err)
		case n == nil:
			continue
		case defined != nil && old.Text == e.Text:
		case defined != nil || src.Spells(e.Name):
			return nil, message.Errorf(message.BadOption, "%s: there is a column %q already; give the result another name", *entry, message.Column(e.Name))
		case n.op == interaction && k < len(entries):
			return nil, src.lacks(*entry, e.Text, message.New("", "at position %d, an interaction can only be among {Columns.Covariates}", n.position))
		default:
			s = s.with(e, n, src)
		}
		*entry = e.Name
	}
	for _, e := range s[known:] {
		if err := s.requireSources(e, src); err != nil {
			return nil, err
		}
	}
	return s, s.Validate()
}

// with adds an expression, and one for each factor of an interaction that is not a column.
func (s Set) with(e table.Expression, n *node, src Source) Set {
	for _, factor := range n.factors() {
		if _, old := s.find(factor.text); factor != n && factor.column == "" && old == nil && !src.Has(factor.text) {
			s = append(s, table.Expression{Name: factor.text, Text: factor.text})
		}
	}
	return append(s, e)
}

// lacks is the error of an entry that is neither a column nor a sound expression. It is not wrong usage,
// since another table might have such a column.
func (src Source) lacks(entry, text string, fault any) error {
	if err, ok := fault.(error); ok {
		fault = notice.Of(err)
	}
	return message.Errorf("no-column", "no column %.100q; the columns are %s. Nor is %.100s an expression: %s", message.Column(entry), src.Names, text, fault)
}

func (s Set) requireSources(e table.Expression, src Source) (err error) {
	_, n := s.find(e.Name)
	n.columns(nil, func(c, _ *node) {
		if _, made := s.find(c.column); made == nil && !src.Has(c.column) && err == nil {
			err = message.Errorf("no-column", "no column %q, nor %q, at position %d of that expression; the columns are %s",
				e.Text, message.Column(c.column), c.position, src.Names)
		}
	})
	return err
}

// Validate refuses expressions that cannot be evaluated, whatever the table.
func (s Set) Validate() error {
	for k, e := range s {
		n, err := parse(e.Text)
		_, zoneErr := timetext.Location(e.Zone)
		if err = cmp.Or(err, zoneErr); err != nil {
			return message.Errorf(message.BadOption, "the expression %.100s of %q: %w", e.Text, message.Column(e.Name), err)
		}
		if _, twin := s[:k].find(e.Name); twin != nil || e.Name == "" || slices.Contains(s.Sources(e.Name), e.Name) {
			return message.Errorf(message.BadOption, "%q needs one expression, which does not depend on itself", message.Column(e.Name))
		}
		n.columns(nil, func(c, _ *node) {
			err = cmp.Or(err, message.Require(len(s.Factors(c.column)) == 1, "the interaction %q cannot be part of another expression", message.Column(c.column)))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
