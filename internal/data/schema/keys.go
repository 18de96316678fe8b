package schema

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/table"
)

// Part is the rows of a table that share a key.
type Part struct {
	Key  []string
	Rows []int
}

// JoinKey spells a key as one text, which differs for different keys.
func JoinKey(key []string) string {
	text := append(make([]byte, 0, 64), '[')
	for j, value := range key {
		if j > 0 {
			text = append(text, ' ')
		}
		text = strconv.AppendQuote(text, value)
	}
	return string(append(text, ']'))
}

// KeyName spells a key for people.
func KeyName(by, key []string) string {
	pairs := make([]string, len(key))
	for j, value := range key {
		pairs[j] = by[j] + "=" + value
	}
	return strings.Join(pairs, ",")
}

// Keys finds the groups' labels, with an index for each key column.
type Keys []*label.Index

// NewKeys takes a table with the key of each group.
func NewKeys(keys table.Table, rule label.Rule) Keys {
	return arrays.Map(keys, func(c table.Column) *label.Index { return label.NewIndex(label.InUse(c), rule) })
}

// Respelled is for Partition.
func (k Keys) Respelled(j int, c table.Column) table.Column { return k[j].Respelled(c) }

// Spelling returns the key that a query's stands for.
func (k Keys) Spelling(key []string) []string {
	key = slices.Clone(key)
	for j := range min(len(key), len(k)) {
		key[j] = k[j].Spelling(key[j])
	}
	return key
}

// Partition returns the parts in order of first appearance, a table with the key of each, and the
// rows that lack a key. respell, unless it is nil, first gives each key column the groups' spelling.
func Partition(t table.Table, roles Roles, respell func(j int, c table.Column) table.Column) (parts []Part, keys table.Table, keyless []int, err error) {
	if t, err = Derived(t, roles.Expressions, roles.By...); err != nil {
		return nil, nil, nil, err
	}
	for j, name := range roles.By {
		c, err := t.Column(name)
		if err = cmp.Or(roles.Expressions.Require(name, expr.SourceOf(t)), err); err != nil {
			return nil, nil, nil, err
		}
		if respell != nil {
			c = respell(j, c)
		}
		keys = append(keys, c)
	}
	if err := SameLengths(t); err != nil {
		return nil, nil, nil, err
	}
	// Each column in turn refines the numbering of the rows. A row with no key gets -1.
	number, count := make([]int, t.Rows()), min(t.Rows(), 1)
	for _, c := range keys {
		var refined numbering
		last := [2]int64{-1}
		for i, old := range number {
			if old < 0 || c.Missing(i) {
				number[i], last[0] = -1, -1
				continue
			}
			pair := [2]int64{int64(old), cellBits(c, i)}
			if pair == last { // a group's rows mostly lie together
				number[i] = number[i-1]
				continue
			}
			number[i], last = refined.of(pair), pair
		}
		count = len(refined.rising) + len(refined.others)
	}
	sizes, firsts, rows := make([]int, count), make([]int, 0, count), make([]int, len(number))
	for _, k := range number {
		if k >= 0 {
			sizes[k]++
		}
	}
	parts, cells := slices.Grow(parts, count), make([]string, 0, count*len(keys))
	for i, k := range number {
		if k < 0 {
			keyless = append(keyless, i)
			continue
		}
		if k == len(parts) {
			cells = appendKey(cells[len(cells):], keys, i)
			parts, firsts, rows = append(parts, Part{slices.Clip(cells), rows[:0:sizes[k]]}), append(firsts, i), rows[sizes[k]:]
		}
		parts[k].Rows = append(parts[k].Rows, i)
	}
	return parts, keys.Select(firsts), keyless, nil
}

// numbering numbers pairs in order of first appearance. For as long as they rise, as sorted keys do, it needs no map.
type numbering struct {
	rising [][2]int64
	others map[[2]int64]int
}

func (n *numbering) of(pair [2]int64) int {
	if n.others == nil {
		if count := len(n.rising); count == 0 || slices.Compare(n.rising[count-1][:], pair[:]) < 0 {
			n.rising = append(n.rising, pair)
			return count
		}
		n.others = make(map[[2]int64]int, len(n.rising))
		for k, earlier := range n.rising {
			n.others[earlier] = k
		}
		n.rising = nil
	}
	k, seen := n.others[pair]
	if !seen {
		k, n.others[pair] = len(n.others), len(n.others)
	}
	return k
}

func cellBits(c table.Column, i int) int64 {
	if c.Ints != nil {
		return c.Ints[i]
	}
	return int64(math.Float64bits(c.Floats[i] + 0)) // −0 + 0 is 0
}

// RowKey returns the text of each cell of a row.
func RowKey(keys table.Table, i int) []string {
	return appendKey(make([]string, 0, len(keys)), keys, i)
}

func appendKey(key []string, keys table.Table, i int) []string {
	for j := range keys {
		key = append(key, keys[j].Cell(i))
	}
	return key
}

// CompareRows orders numbers and times by value, and labels as text.
func CompareRows(t table.Table, a, b int) (order int) {
	for j := range t {
		switch c := &t[j]; {
		case c.Labels != nil:
			order = cmp.Or(order, cmp.Compare(c.Cell(a), c.Cell(b)))
		case c.Ints != nil:
			order = cmp.Or(order, cmp.Compare(c.Ints[a], c.Ints[b]))
		default:
			order = cmp.Or(order, cmp.Compare(c.Floats[a], c.Floats[b]))
		}
	}
	return order
}

// Compacted drops the labels that a table does not use, which may be all the other groups'.
func Compacted(t table.Table) table.Table {
	for j, c := range t {
		if c.Labels != nil {
			cells := make([]string, c.Len())
			for i := range cells {
				cells[i] = c.Cell(i)
			}
			t[j] = table.Text(c.Name, cells)
		}
	}
	return t
}

// Distinguishing returns a text for each row, which is equal for rows with the same covariates and noise label.
func (c Roles) Distinguishing(t table.Table) func(row int) string {
	var columns table.Table
	for _, name := range distinct(c.Factors(), []string{c.NoiseBy}) {
		column, _ := t.Column(name)      // a dataset has all its columns
		if !slices.Contains(c.X, name) { // inputs are compared as coordinates, in which a meridian has one name
			columns = append(columns, column)
		}
	}
	return func(row int) string { return JoinKey(RowKey(columns, row)) }
}
