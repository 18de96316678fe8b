package main

import (
	"errors"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/grid"
	"github.com/gpfit/gpfit/table"
)

// splitKeyTerms parts the terms of a --grid that choose groups from those that give the inputs.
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

// fleetRows are each chosen group's own grid or rows, one after another, with the groups' keys.
type fleetRows struct {
	keys table.Table
	// members indexes keys, and starts has the first row of each and then the number of all rows.
	members, starts []int
	parts           []madeRows
	// like has no rows, and column types that hold every part's values.
	like table.Table
}

func (a *app) fleetRows(f fleet, spec string) (rows madeRows, err error) {
	by, groups := f.Columns().By, f.All()
	r := &fleetRows{keys: f.Table()[:len(by)], starts: []int{0}}
	keySpec, spec := splitKeyTerms(spec, by)
	chosen, err := chooseGroups(r.keys, keySpec)
	if err != nil {
		return rows, err
	}
	a.warnOfFailures(f, r.keys.Select(chosen), nil)
	r.members = slices.DeleteFunc(chosen, func(k int) bool { return groups[k].Model == nil })
	if len(r.members) == 0 {
		return rows, errors.New("none of these groups has a model")
	}
	models := each(r.members, func(k int) gp.Observations { return groups[k].Model.Observations() })
	// The parts must have the same columns, so they are all grids or all training rows.
	gridless := spec == "" && slices.ContainsFunc(models, func(obs gp.Observations) bool { return defaultGrid(obs) == nil })
	for _, obs := range models {
		part := trainingRows(obs)
		if !gridless {
			if part, err = makeRows(spec, obs, f.timeUnit()); err != nil {
				return rows, err
			}
		}
		if rows.count += part.count; rows.count > grid.MaxPoints {
			return rows, usagef("--grid: the groups' grids may have at most %d points in all", grid.MaxPoints)
		}
		r.parts, r.starts = append(r.parts, part), append(r.starts, rows.count)
	}
	tables := each(r.parts, func(part madeRows) table.Table { return part.slice(0, 1) })
	firsts, err := tables[0].Concat(tables[1:]...)
	r.like, rows.slice = firsts.Slice(0, 0), r.slice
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
		return nil, nil, usagef("--grid: %w", err)
	}
	// Past one more than there are keys, some name is unknown.
	named := g.Rows(0, min(g.Len(), keys.Rows()+1))
	by, names = named.Names(), namesOfRows(named, named.Names())
	known := namesOfRows(keys, by)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !known[name] {
			return nil, nil, errors.New("--grid: there is no group " + name)
		}
	}
	return by, names, nil
}

func (r *fleetRows) slice(lo, hi int) table.Table {
	tables, owners := []table.Table{r.like}, make([]int, 0, hi-lo)
	for k := sort.SearchInts(r.starts, lo+1) - 1; r.starts[k] < hi; k++ {
		from, to := max(lo, r.starts[k]), min(hi, r.starts[k+1])
		tables = append(tables, r.parts[k].slice(from-r.starts[k], to-r.starts[k]))
		owners = append(owners, slices.Repeat(r.members[k:k+1], to-from)...)
	}
	rows, err := tables[0].Concat(tables[1:]...)
	must(err) // like was made of these parts
	keys := slices.DeleteFunc(r.keys.Select(owners), func(c table.Column) bool { return rows.Has(c.Name) })
	return append(keys, rows...)
}
