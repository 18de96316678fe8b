package ingest

import (
	"cmp"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/cell"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// resolved returns the roles with a name in the place of each entry that is an expression.
func (s *scan) resolved(src expr.Source) (cols Columns, err error) {
	var roles schema.Roles
	if err = format.Copy(&roles, &s.roles); err != nil {
		return s.roles, err
	}
	if s.KeepIsOptional { // a column that the source lacks is left out, whatever its name spells
		roles.Keep = nil
	}
	if roles, err = roles.Resolved(src); s.KeepIsOptional {
		roles.Keep = s.roles.Keep
	}
	err = cmp.Or(err, format.Copy(&cols, &roles))
	return cols, err
}

// guessSources tells each want what it would be made from, so that a header which has those is found.
func (s *scan) guessSources() {
	made := expr.Set(s.roles.Expressions).Supposing(arrays.Map(s.wants, func(w want) string { return w.name }))
	for k, w := range s.wants {
		s.wants[k].from = made.Roots(w.name)
	}
}

// resolve settles, by the first part's columns, which names are expressions, and puts the sources of each
// column that must be made in its place among the wants. A query takes the model's expressions alone.
func (s *scan) resolve(p *part) error {
	if !slices.ContainsFunc(s.wants, func(w want) bool { return w.from != nil || expr.MayBe(w.name) }) || s.plan == nil {
		return nil
	}
	fields := slices.Concat(p.fields, p.partitions)
	src := expr.Source{
		Names: p.fieldNames(),
		Spells: func(name string) bool {
			return slices.ContainsFunc(fields, func(f field) bool { return f.name == name })
		},
		Has: func(name string) bool {
			list, _, isElement := element(name)
			return slices.ContainsFunc(fields, func(f field) bool { return sameName(f.name, name) || isElement && sameName(f.name, list) })
		},
	}
	var err error
	if !s.query {
		s.roles, err = s.resolved(src)
	}
	made := expr.Set(s.roles.Expressions)
	if err = cmp.Or(err, made.Validate()); err != nil {
		if names := notice.Of(err).Columns(); names != nil && !message.IsUsage(err) && p.csv != nil && (p.csv.advice != nil || p.csv.notUTF8) {
			return p.absent(names[0])
		}
		return err
	}
	s.wants, s.reserved = s.plan(s.roles), append(slices.Clip(s.reserved), arrays.Map(made, func(e table.Expression) string { return e.Name })...)
	return s.wantSources(made, src)
}

// wantSources replaces each result that the file lacks by the columns that make it.
func (s *scan) wantSources(made expr.Set, src expr.Source) error {
	// A result's name is the user's own choice, so no column of another spelling stands for it.
	has, planned := src.Has, s.wants
	src.Has = func(name string) bool { return src.Spells(name) || made.Roots(name) == nil && has(name) }
	s.wants = nil
	for _, w := range planned {
		if err := made.Require(w.name, src); err != nil && w.required {
			return err
		} else if err != nil {
			continue
		}
		for _, name := range made.Needs(w.name, src.Has) {
			named, own := func(other want) bool { return other.name == name }, want{name: name, use: cell.AnyValue}
			if k := slices.IndexFunc(planned, named); k >= 0 && (planned[k].use != cell.Unused || name == w.name) {
				own = planned[k]
			} else if own.labels = made.Reads(name) == expr.Labels; made.Reads(name) == expr.Numbers {
				own.use = cell.Numbers
			}
			own.required, own.labels, own.from = own.required || w.required, own.labels || made.MakesLabels(name), nil
			if k := slices.IndexFunc(s.wants, named); k < 0 {
				s.wants = append(s.wants, own)
			} else if own.required {
				s.wants[k] = own
			}
		}
	}
	return nil
}

// derived returns the table with the columns that the expressions make, and the roles with their clocks.
func (s *scan) derived(t table.Table, cols Columns) (_ table.Table, _ Columns, err error) {
	if cols.TimeZone = cmp.Or(cols.TimeZone, s.zoneName); cols.Expressions == nil {
		return t, cols, nil
	}
	made := expr.Set(cols.Expressions).OnClock(s.knownExpressions, cols.TimeZone, t)
	cols.Expressions = made
	t, err = made.Derive(t, arrays.Map(s.plan(cols), func(w want) string { return w.name })...)
	return t, cols, err
}

// usedNames lists those of the names that have a part of their own, besides being the sources of others.
func usedNames(cols Columns, names func(Columns) []string) []string {
	made := expr.Set(cols.Expressions)
	cols.Covariates, cols.Expressions = slices.Concat(arrays.Map(cols.Covariates, made.Factors)...), nil
	return names(cols)
}
