package ingest

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/internal/data/cell"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// findLabels marks, once the text has been surveyed, the columns that the model and the classes make labels.
func (s *scan) findLabels(hints cell.Hints) {
	kinds := make(table.Table, len(s.columns))
	for k, c := range s.columns {
		kinds[k] = c.likelyKind(hints)
	}
	inputs := s.Model.LabelInputs(gp.Observations{Table: kinds, Columns: s.roles})
	for k, c := range s.columns {
		numbers, isInput := kinds[k].Labels == nil && kinds[k].Tick == 0, slices.Contains(inputs, c.name)
		if !c.labels && (isInput && (numbers || c.textual) || numbers && s.isClasses(c) && c.mayMerge(hints)) {
			c.labels, c.numbered, c.worded = true, numbers, isInput && c.textual && !s.query
		}
		c.spelled = (c.labels || s.isCategorical(c)) && c.anyField(func(f field) bool { return arrowio.NeedsSpelling(f.typ) })
	}
}

// likelyKind returns an empty column of the kind that c would be read as.
func (c *column) likelyKind(hints cell.Hints) (kind table.Column) {
	switch reading, _ := c.survey.Settle(c.use, hints); {
	case c.use == cell.Unused:
	case c.labels, c.anyField(func(f field) bool { kind, _ = kindOf(f.typ); return kind.Labels != nil }):
		kind = table.Text("", nil)
	case c.survey.Dated():
		kind.Tick = table.Day
	case c.textual && reading.Form == cell.Text:
		kind = table.Text("", nil)
	}
	kind.Name = c.name
	return kind
}

// isClasses reports whether c's numbers only name things: it is among Options.Classes, or is only kept, as folds are.
func (s *scan) isClasses(c *column) bool {
	if c.use == cell.Unused || !slices.Contains(s.roles.Keep, c.name) || len(s.roles.X) == 0 {
		return slices.Contains(s.Classes, c.name)
	}
	others := s.roles
	others.Keep = nil
	return !slices.Contains(usedNames(others, Columns.Names), c.name)
}

// mayMerge reports whether reading c as numbers could make one value of two labels.
func (c *column) mayMerge(hints cell.Hints) bool {
	reading, _ := c.survey.Settle(c.use, hints)
	return reading.Form == cell.Point
}

func (c *column) anyField(is func(field) bool) bool {
	for p, i := range c.fieldIn {
		if is(p.fields[i]) {
			return true
		}
	}
	return false
}

// isCategorical reports whether c is a covariate of training rows that was stored as a dictionary.
func (s *scan) isCategorical(c *column) bool {
	isFactor := func(covariate string) bool {
		return slices.Contains(expr.Set(s.roles.Expressions).Factors(covariate), c.name)
	}
	return !s.query && slices.ContainsFunc(s.roles.Covariates, isFactor) && !slices.Contains(s.roles.X, c.name) &&
		c.anyField(func(f field) bool { return f.categorical || f.typ != nil && f.typ.ID() == arrow.DICTIONARY })
}

// finishLabels gives a column that has been read its last form, if it serves as labels.
func (s *scan) finishLabels(c table.Column, source *column) table.Column {
	switch kind, _ := kindOf(source.typ); {
	case s.isCategorical(source) && c.Tick == 0:
		return c.AsText()
	case source.spelled && kind.Labels == nil:
		return label.Narrowed(c)
	case !source.numbered || c.Labels == nil:
		return c
	}
	c = label.Mapped(c, cell.NumberLabel)
	if short := label.Mapped(c, label.Shortest); s.isClasses(source) && len(short.Labels) == len(c.Labels) {
		return label.Narrowed(short)
	}
	return c
}

// warnOfStrayLabel names the first word in a column of labels that are nearly all numbers.
func (g *tableBuilder) warnOfStrayLabel(c table.Column) {
	isWord := arrays.Map(c.Labels, func(text string) bool { return !cell.IsValue(text) })
	cells, words := 0, lineRun{}
	for i, code := range c.Ints {
		if code == table.Null || c.Labels == nil {
			continue
		}
		if cells++; isWord[code] {
			words.add(i)
		}
	}
	if cell.AreStray(words.count, cells) {
		g.scan.warn(strayText, "%v", cellFault(g.places.name(words.first), c.Name, strayReason(c.Cell(words.first))))
	}
}

const strayText = "stray-text"

func strayReason(text string) notice.Notice {
	return message.New("", "%.80q is not a number, so the whole column is read as labels; if it marks a missing value, give {Options.Missing=%q}", text, cell.List(text))
}
