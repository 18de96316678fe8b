package format

import (
	"slices"
	"strconv"

	"github.com/gpfit/gpfit/table"
)

// orderPrefix and a part's number name the column of its row order, which nulls pad to full length.
const orderPrefix = "gpfit:order:"

// parts returns the layouts that have an order.
func (l *Layout) parts() []*Layout {
	switch {
	case l == nil:
		return nil
	case len(l.Parts) > 0:
		return l.Parts
	}
	return []*Layout{l}
}

// MoveOrdersTo returns the rows with a further column for each of the layout's orders, and removes those.
func (p *Process) MoveOrdersTo(rows table.Table) table.Table {
	for k, part := range p.Solution.Layout.parts() {
		c := table.Column{Name: orderPrefix + strconv.Itoa(k), Ints: slices.Repeat([]int64{table.Null}, rows.Rows())}
		for i, row := range part.Order {
			c.Ints[i] = int64(row)
		}
		rows, part.Order = append(slices.Clip(rows), c), nil
	}
	return rows
}

// TakeOrdersFrom undoes MoveOrdersTo.
func (p *Process) TakeOrdersFrom(rows table.Table) (table.Table, error) {
	parts := p.Solution.Layout.parts()
	first := len(rows) - len(parts)
	for k, part := range parts {
		if first < 0 || part == nil || len(part.Parts) > 0 || rows[first+k].Name != orderPrefix+strconv.Itoa(k) || !part.setOrder(rows[first+k].Ints) {
			return nil, Damaged("the order of the rows is missing or wrong")
		}
	}
	return rows[:first], nil
}

// setOrder reports whether the column is a permutation that includes the inducing rows.
func (l *Layout) setOrder(column []int64) bool {
	order := column
	if slices.Contains(column, table.Null) {
		order = slices.DeleteFunc(slices.Clone(column), func(row int64) bool { return row == table.Null })
	}
	seen := make([]bool, len(order))
	l.Order = make([]int32, len(order))
	for i, row := range order {
		if row < 0 || row >= int64(len(order)) || seen[row] {
			return false
		}
		seen[row], l.Order[i] = true, int32(row)
	}
	return !slices.ContainsFunc(l.Inducing, func(row int32) bool { return row < 0 || int(row) >= len(order) })
}
