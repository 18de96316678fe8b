package app

import (
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/grid"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/table"
)

// splitKeyTerms parts the terms of a grid that choose groups from those that give the inputs.
func splitKeyTerms(spec string, by []string) (keys, inputs string) {
	terms := map[bool][]string{}
	for term := range strings.SplitSeq(spec, ",") {
		name, _, _ := strings.Cut(term, "=")
		isKey := slices.Contains(by, strings.TrimSpace(name))
		terms[isKey] = append(terms[isKey], term)
	}
	return strings.Join(terms[true], ","), strings.Join(terms[false], ",")
}

// groupRows are each chosen group's own grid or rows, one after another, with the groups' keys. A contrast
// between groups takes the rows of its first.
func (r *Run) groupRows(g grouped, spec string, s schema.Study) (rows generatedRows, err error) {
	by, groups, options := g.Columns().By, g.entries(math.MaxInt), g.Options()
	keys := g.Keys()
	keySpec, spec := splitKeyTerms(spec, by)
	chosen, err := r.chooseGroups(keys, keySpec, g.Label)
	if err != nil {
		return rows, err
	}
	if j, c := slices.Index(by, s.Contrast.Column), s.Contrast; j >= 0 {
		// If there is no such group, the contrast says so.
		if first := slices.DeleteFunc(slices.Clone(chosen), func(k int) bool { return groups[k].Key[j] != g.Label(c.Column, c.A) }); len(first) > 0 {
			chosen = first
		}
		keys = slices.Delete(slices.Clone(keys), j, j+1)
	}
	r.warnOfFailures(g, keys.Select(chosen), nil)
	if chosen = slices.DeleteFunc(chosen, func(k int) bool { return groups[k].Rows() == 0 }); len(chosen) == 0 {
		return rows, message.Errorf(failedGroup, "none of these groups has a model")
	}
	models := each(chosen, func(k int) gp.Observations { return groups[k].Observations() })
	// The parts must have the same columns, so they are all grids or all training rows.
	gridless := spec == "" && slices.ContainsFunc(models, func(obs gp.Observations) bool {
		rest := narrowed(obs, s)
		return rest.Columns.X != nil && defaultGrid(rest) == nil
	})
	parts, starts := make([]generatedRows, len(models)), []int{0}
	for k, obs := range models {
		if gridless {
			parts[k] = trainingRows(forQuery(obs, s))
		} else if parts[k], err = r.askedRows(spec, s, obs, options); err != nil {
			return rows, err
		}
		if rows.count += parts[k].count; rows.count > grid.MaxPoints {
			return rows, usagef("{Query.Grid}: the groups' grids may have at most %d points in all", grid.MaxPoints)
		}
		starts = append(starts, rows.count)
	}
	// Every slice takes the column types of these rows, which hold every part's values.
	tables := each(parts, func(part generatedRows) table.Table { return part.slice(0, 1) })
	firsts, err := tables[0].Concat(tables[1:]...)
	rows.slice = func(lo, hi int) table.Table {
		tables, owners := []table.Table{}, make([]int, 0, hi-lo)
		for k := sort.SearchInts(starts, lo+1) - 1; starts[k] < hi; k++ {
			from, to := max(lo, starts[k]), min(hi, starts[k+1])
			tables = append(tables, parts[k].slice(from-starts[k], to-starts[k]))
			owners = append(owners, slices.Repeat(chosen[k:k+1], to-from)...)
		}
		joined, _ := firsts.Slice(0, 0).Concat(tables...) // These parts have been joined before.
		return append(slices.DeleteFunc(keys.Select(owners), func(c table.Column) bool { return joined.Has(c.Name) }), joined...)
	}
	return rows, err
}

// chooseGroups returns the rows of keys that the terms of a grid name, or all if there are none.
// A name that no row has is an error. spell gives the label of a column that a text stands for.
func (r *Run) chooseGroups(keys table.Table, spec string, spell func(column, text string) string) ([]int, error) {
	all := arrays.Sequence[int](keys.Rows())
	if spec == "" {
		return all, nil
	}
	g, err := grid.ParseIn(spec, keys, 0, r.zone)
	if err != nil {
		return nil, usagef("{Query.Grid}: %w", err)
	}
	r.warnOfTyped(g.Warnings())
	// Past one more than there are keys, some name is unknown.
	named := g.Rows(0, min(g.Len(), keys.Rows()+1))
	for j, c := range named {
		named[j] = label.Mapped(c.AsText(), func(text string) string { return spell(c.Name, text) })
	}
	wanted, known := namesOfRows(named, named.Names()), namesOfRows(keys, named.Names())
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if !known[name] {
			return nil, message.Errorf("unknown-group", "{Query.Grid}: there is no group %s", name)
		}
	}
	nameOf := rowNamer(keys, named.Names())
	return slices.DeleteFunc(all, func(k int) bool { return !wanted[nameOf(k)] }), nil
}
