package app

import (
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/grid"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/table"
)

// splitKeyTerms parts the terms of a grid that choose groups from those that give the inputs.
func splitKeyTerms(spec string, by []string) (keys, inputs string) {
	var terms [2][]string
	for term := range strings.SplitSeq(spec, ",") {
		name, _, _ := strings.Cut(term, "=")
		if slices.Contains(by, strings.TrimSpace(name)) {
			terms[0] = append(terms[0], term)
		} else {
			terms[1] = append(terms[1], term)
		}
	}
	return strings.Join(terms[0], ","), strings.Join(terms[1], ",")
}

// groupRows are each chosen group's own grid or rows, one after another, with the groups' keys.
type groupRows struct {
	keys table.Table
	// members indexes keys, and starts has the first row of each and then the number of all rows.
	members, starts []int
	parts           []generatedRows
	// like has no rows, and column types that hold every part's values.
	like table.Table
}

func (r *Run) groupRows(g grouped, spec string) (rows generatedRows, err error) {
	by, groups := g.Columns().By, g.All()
	all := &groupRows{keys: g.Table()[:len(by)], starts: []int{0}}
	keySpec, spec := splitKeyTerms(spec, by)
	chosen, err := chooseGroups(all.keys, keySpec)
	if err != nil {
		return rows, err
	}
	r.warnOfFailures(g, all.keys.Select(chosen), nil)
	all.members = slices.DeleteFunc(chosen, func(k int) bool { return groups[k].Model == nil })
	if len(all.members) == 0 {
		return rows, message.Errorf(failedGroup, "none of these groups has a model")
	}
	models := each(all.members, func(k int) gp.Observations { return groups[k].Model.Observations() })
	// The parts must have the same columns, so they are all grids or all training rows.
	gridless := spec == "" && slices.ContainsFunc(models, func(obs gp.Observations) bool { return defaultGrid(obs) == nil })
	for _, obs := range models {
		part := trainingRows(obs)
		if !gridless {
			if part, err = generateRows(spec, obs, g.timeUnit()); err != nil {
				return rows, err
			}
		}
		if rows.count += part.count; rows.count > grid.MaxPoints {
			return rows, usagef("{Query.Grid}: the groups' grids may have at most %d points in all", grid.MaxPoints)
		}
		all.parts, all.starts = append(all.parts, part), append(all.starts, rows.count)
	}
	tables := each(all.parts, func(part generatedRows) table.Table { return part.slice(0, 1) })
	firsts, err := tables[0].Concat(tables[1:]...)
	all.like, rows.slice = firsts.Slice(0, 0), all.slice
	return rows, err
}

// chooseGroups returns the rows of keys that the terms of a grid name, or all if there are none.
func chooseGroups(keys table.Table, spec string) (chosen []int, err error) {
	var by []string
	wanted := map[string]bool{"": true} // the name of every key in no columns
	if spec != "" {
		if by, wanted, err = namedGroups(keys, spec); err != nil {
			return nil, err
		}
	}
	for k := range keys.Rows() {
		for name := range namesOfRows(keys.Slice(k, k+1), by) {
			if wanted[name] {
				chosen = append(chosen, k)
			}
		}
	}
	return chosen, nil
}

// namedGroups returns the key columns that the terms of a grid give, and their values as names.
// A name that no row of keys has is an error.
func namedGroups(keys table.Table, spec string) (by []string, names map[string]bool, err error) {
	g, err := grid.Parse(spec, keys, 0)
	if err != nil {
		return nil, nil, usagef("{Query.Grid}: %w", err)
	}
	// Past one more than there are keys, some name is unknown.
	named := g.Rows(0, min(g.Len(), keys.Rows()+1))
	by, names = named.Names(), namesOfRows(named, named.Names())
	known := namesOfRows(keys, by)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !known[name] {
			return nil, nil, message.Errorf("unknown-group", "{Query.Grid}: there is no group %s", name)
		}
	}
	return by, names, nil
}

func (all *groupRows) slice(lo, hi int) table.Table {
	tables, owners := []table.Table{all.like}, make([]int, 0, hi-lo)
	for k := sort.SearchInts(all.starts, lo+1) - 1; all.starts[k] < hi; k++ {
		from, to := max(lo, all.starts[k]), min(hi, all.starts[k+1])
		tables = append(tables, all.parts[k].slice(from-all.starts[k], to-all.starts[k]))
		owners = append(owners, slices.Repeat(all.members[k:k+1], to-from)...)
	}
	rows, err := tables[0].Concat(tables[1:]...)
	if err != nil {
		panic(err) // like was made of these parts
	}
	keys := slices.DeleteFunc(all.keys.Select(owners), func(c table.Column) bool { return rows.Has(c.Name) })
	return append(keys, rows...)
}
