package choose

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/choose/holdout"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/table"
)

// This file picks the rows that a choice looks at.

// pool bounds the rows of a set. Half come from all over. The other half are all those at the upper end of the first
// input, which keep the true spacing, and from which a forecast starts.
func (d *data) pool(set schema.Dataset, most int) schema.Dataset {
	n := set.Table.Rows()
	if n <= most {
		return set
	}
	rows := holdout.Drawn(n, most/2, d.rng)
	first, _ := set.Table.Column(sourceOf(set.Roles, set.Roles.X[0])) // a dataset has all its columns
	value := func(i int) float64 {
		if first.Ints != nil {
			return float64(first.Ints[i])
		}
		return first.Floats[i]
	}
	if values := slices.DeleteFunc(arrays.Map(rows, value), math.IsNaN); len(values) > 0 {
		from := holdout.Quantile(values, 1-float64(most/2)/float64(n))
		for i := 0; i < n && len(rows) < most+most/4; i++ {
			if value(i) > from {
				rows = append(rows, i)
			}
		}
	}
	slices.Sort(rows)
	return set.Selected(slices.Compact(rows))
}

// sourceOf is the column that has an input's values.
func sourceOf(roles schema.Roles, input string) string {
	if interval, ok := roles.Interval(input); ok {
		return interval.From
	}
	return input
}

// members returns the rows of some of the groups, the largest first, each with its share of the query.
func (d *data) members() (sets []schema.Dataset, queries []table.Table, err error) {
	set, by := d.Set, d.Set.Roles.By
	if d.groups = 1; len(by) == 0 {
		return []schema.Dataset{set}, []table.Table{d.Query}, nil
	}
	asIs := func(_ int, c table.Column) table.Column { return c }
	groups, _, _, err := schema.Partition(set.Table, set.Roles, asIs)
	d.groups = max(len(groups), 1)
	if groups = slices.DeleteFunc(groups, func(g schema.Part) bool { return len(g.Rows) < leastRows }); len(groups) == 0 {
		return nil, nil, cmp.Or(err, errFewRows)
	}
	groups = arrays.Gather(groups, holdout.Drawn(len(groups), min(max(groupRows*d.groups/d.rows, leastGroups), mostGroups), d.rng))
	slices.SortStableFunc(groups, func(a, b schema.Part) int { return cmp.Compare(len(b.Rows), len(a.Rows)) })
	asked, _, _, _ := schema.Partition(d.Query, set.Roles, asIs) // a query without keys is for every group
	set.Roles.By = nil
	for _, g := range groups {
		member, query := set.Selected(g.Rows), d.Query
		if k := slices.IndexFunc(asked, func(q schema.Part) bool { return slices.Equal(q.Key, g.Key) }); k >= 0 {
			query = query.Select(asked[k].Rows)
		}
		member.Table = schema.Compacted(member.Table)
		sets, queries = append(sets, member), append(queries, query)
	}
	return sets, queries, nil
}

// withoutCopies keeps one of the rows that agree in every column. A copy would predict its twin perfectly, and
// favour models with no noise. Where copies are common they are true repeats of few values, and stay.
func withoutCopies(set schema.Dataset) schema.Dataset {
	roles := set.Roles
	roles.Keep = nil
	used := slices.DeleteFunc(slices.Clone(set.Table), func(c table.Column) bool { return !slices.Contains(roles.Used(), c.Name) })
	rows, compare := arrays.Sequence[int](used.Rows()), func(a, b int) int { return schema.CompareRows(used, a, b) }
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(compare(a, b), a-b) })
	rows = slices.CompactFunc(rows, func(a, b int) bool { return compare(a, b) == 0 })
	if copies := used.Rows() - len(rows); copies == 0 || float64(copies) > mostCopies*float64(used.Rows()) {
		return set
	}
	slices.Sort(rows)
	return set.Selected(rows)
}
