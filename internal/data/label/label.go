// Package label has the one rule for when two labels are the same. A label is its text, so 1 and 1.0
// are two, and a typed number takes its shortest spelling. A label that a model lacks stands for the
// one that is equal to it as a number, if there is just one.
package label

import (
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/gpfit/gpfit/table"
)

// Rule says what a label with no exact match stands for.
type Rule uint8

const (
	// ByNumber takes the one label that is equal to it as a number.
	ByNumber Rule = iota
	// ByText takes none. It suits rows whose labels are already in the model's spelling.
	ByText
	// Format1 is the rule of the models of that format. They spell a typed number as a float64, and take only that.
	Format1
)

// Stored returns the rule of a saved model, given whether its file asks for the rules of format 2.
func Stored(rules2 bool) Rule {
	if rules2 {
		return ByNumber
	}
	return Format1
}

// Index finds labels among a model's. It is safe for concurrent use.
type Index struct {
	labels []string
	rule   Rule
	exact  map[string]int
	// equal has, for each number, the place of the label that spells it, or -1 if several do.
	equal func() map[number]int
}

// NewIndex takes labels that all differ.
func NewIndex(labels []string, rule Rule) *Index {
	x := &Index{labels: labels, rule: rule, exact: make(map[string]int, len(labels))}
	for k, text := range labels {
		x.exact[text] = k
	}
	x.equal = sync.OnceValue(func() map[number]int {
		places := map[number]int{}
		for k, text := range labels {
			if n, ok := valueOf(text); ok {
				if _, taken := places[n]; taken {
					k = -1
				}
				places[n] = k
			}
		}
		return places
	})
	return x
}

// Find returns the place of the label that a text stands for, or -1.
func (x *Index) Find(text string) int {
	if k, found := x.exact[text]; found {
		return k
	}
	n, isNumber := valueOf(text)
	switch {
	case isNumber && x.rule == ByNumber:
		if k, found := x.equal()[n]; found {
			return k
		}
	case x.rule == Format1 && AllNumbers([]string{text}):
		// Only a text that a typed number could have given: a wide integer or decimal, or a float32.
		wide, _ := strconv.ParseFloat(text, 64)
		narrow, _ := strconv.ParseFloat(text, 32)
		if k, found := x.exact[Of(wide)]; found && !Equal(text, Of(wide)) {
			return k
		}
		if k, found := x.exact[Of(narrow)]; found && text == Of(wide) && Equal(text, strconv.FormatFloat(narrow, 'g', -1, 32)) {
			return k
		}
	}
	return -1
}

// Spelling returns the label that a text stands for, or else the text.
func (x *Index) Spelling(text string) string {
	if k := x.Find(text); k >= 0 {
		return x.labels[k]
	}
	return text
}

// Respelled returns a query's column as labels, each in the spelling of the one that it stands for.
func (x *Index) Respelled(c table.Column) table.Column { return Mapped(c.AsText(), x.Spelling) }

// Change is a label of new rows, and the model's label that it was taken for.
type Change struct{ From, To string }

// Joined is Respelled for rows that are added to a model. Labels that those rows themselves tell apart
// stay apart, so the one way to add 1.10 beside 1.1 is to bring both.
func (x *Index) Joined(c table.Column) (_ table.Column, changes []Change) {
	c = c.AsText()
	own := NewIndex(InUse(c), ByNumber)
	return Mapped(c, func(text string) string {
		known := x.Spelling(text)
		if n, _ := valueOf(text); known == text || own.Find(text) < 0 || own.equal()[n] < 0 {
			return text
		}
		changes = append(changes, Change{text, known})
		return known
	}), changes
}

// InUse lists the labels that some row has, sorted by their bytes. It is never nil.
func InUse(c table.Column) []string {
	c = c.AsText()
	labels, used := []string{}, make([]bool, len(c.Labels))
	for _, code := range c.Ints {
		if code != table.Null && !used[code] {
			used[code], labels = true, append(labels, c.Labels[code])
		}
	}
	slices.Sort(labels)
	return labels
}

// Mapped returns a column of labels with each in another spelling. Those that become alike are one,
// and those that become empty are missing.
func Mapped(c table.Column, spell func(string) string) table.Column {
	texts := make([]string, len(c.Labels))
	for code, text := range c.Labels {
		texts[code] = spell(text)
	}
	if slices.Equal(texts, c.Labels) {
		return c
	}
	return gathered(table.Text(c.Name, texts), c.Ints)
}

// gathered returns the row of values that each code names.
func gathered(values table.Column, codes []int64) table.Column {
	rows := make([]int, len(codes))
	for i, code := range codes {
		if rows[i] = int(code); code == table.Null {
			rows[i] = values.Len()
		}
	}
	if values.Ints != nil {
		values.Ints = append(values.Ints, table.Null)
	} else {
		values.Floats = append(values.Floats, math.NaN())
	}
	return table.Table{values}.Select(rows)[0]
}
