package schema

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/table"
)

// covariate is a column, or an interaction of several: the product of those that are numbers, with a
// coefficient for each combination of those that are labels.
type covariate struct {
	name    string
	numbers []Axis
	// levels has the combinations of the labelled columns, under their joint name.
	labelled []Axis
	levels   Axis
}

func newCovariate(name string, factors table.Table, unit time.Duration) covariate {
	c := covariate{name: name}
	var labelled table.Table
	for _, column := range factors {
		if column.Labels != nil {
			labelled = append(labelled, column)
		} else {
			c.numbers = append(c.numbers, NewAxis(column, unit))
		}
	}
	if labelled != nil {
		c.labelled, c.levels = arrays.Map(labelled, LabelAxis), LabelAxis(jointLabels(labelled))
	}
	return c
}

func (c covariate) isInteraction() bool { return len(c.numbers)+len(c.labelled) > 1 }

// jointLabels returns a label for each row's combination, which is missing if any part is.
func jointLabels(t table.Table) table.Column {
	if len(t) == 1 {
		return t[0]
	}
	cells := make([]string, t.Rows())
	for i := range cells {
		key := RowKey(t, i)
		for j, text := range key {
			if strings.ContainsAny(text, `:"`) {
				key[j] = strconv.Quote(text)
			}
		}
		if !slices.Contains(key, "") {
			cells[i] = strings.Join(key, ":")
		}
	}
	return table.Text(strings.Join(t.Names(), ":"), cells)
}

// covariate returns the product of a covariate's numbers, if it has any, and then its labels' codes, if it has any.
func (r *reader) covariate(c covariate) (columns [][]float64) {
	for k, a := range c.numbers {
		if values := r.required(a.Name, a); k == 0 {
			columns = [][]float64{values}
		} else {
			columns[0] = floats.MulTo(make([]float64, r.rows), columns[0], values)
		}
	}
	if len(c.labelled) > 1 {
		factors := arrays.Map(c.labelled, func(a Axis) table.Column {
			column, err := r.column(a.Name)
			r.failure = cmp.Or(r.failure, err)
			return label.NewIndex(a.Labels, r.LabelRule).Respelled(column)
		})
		if r.failure == nil {
			r.table = append(table.Table{jointLabels(factors)}, slices.DeleteFunc(slices.Clone(r.table), func(old table.Column) bool { return old.Name == c.levels.Name })...)
		}
	}
	if c.labelled != nil {
		columns = append(columns, r.known(c.levels))
	}
	return columns
}

// covariateTerms follows the given terms with those of the single covariates, and then the interactions'.
// A covariate's first label is left out where the trend already spans the sum over its labels.
func (s *Schema) covariateTerms(before []trend.Term, at model.Places) (terms []trend.Term) {
	hasConstant := len(before) > 0 && before[0].Factors == nil
	// spanned has the names of products of numbers, of which the constant is the empty one, and of labels.
	spanned := map[string]bool{"": hasConstant}
	for _, term := range before {
		spanned[term.Name] = true
	}
	for _, interactions := range []bool{false, true} {
		next := 0
		for _, c := range s.covariates {
			first := next
			if next += min(len(c.numbers), 1) + min(len(c.labelled), 1); c.isInteraction() != interactions || s.withinInteraction(c) {
				continue
			}
			var slope trend.Term
			if c.numbers != nil {
				// Centring changes no fit, so long as the trend has a level to take up the shift.
				slope = s.slopeTerm(c, first, at, c.labelled == nil && hasConstant || c.labelled != nil && spanned["="+c.levels.Name])
			}
			terms = append(terms, c.perLabel(slope, next-1, spanned[slope.Name])...)
			spanned[slope.Name], spanned["="+c.levels.Name] = true, spanned["="+c.levels.Name] || c.numbers == nil
		}
	}
	return terms
}

// withinInteraction reports whether a covariate is a label whose levels those of an interaction span.
func (s *Schema) withinInteraction(c covariate) bool {
	return !c.isInteraction() && slices.ContainsFunc(s.covariates, func(other covariate) bool {
		return other.isInteraction() && other.numbers == nil && slices.ContainsFunc(other.labelled, func(a Axis) bool { return a.Name == c.name })
	})
}

// slopeTerm is the product of a covariate's numbers, which is the given column of the places' covariates.
func (s *Schema) slopeTerm(c covariate, column int, at model.Places, centred bool) trend.Term {
	a := c.numbers[0]
	// A covariate that is also an input has a slope along it.
	if d := slices.Index(s.X, a.Name); len(c.numbers) == 1 && d >= 0 && s.inputs[d].Labels == nil {
		term := s.inputs[d].slopeTerm(at.Sites, d)
		if !centred {
			term.Factors[0].Centre = -s.inputs[d].origin()
		}
		return term
	}
	value := &trend.Covariate{Column: column}
	if value.Centre, value.Scale = trend.CentreAndScale(at.Covariates[column]); !centred && len(c.numbers) == 1 {
		value.Centre = -a.origin()
	} else if !centred {
		value.Centre = 0
	}
	names := arrays.Map(c.numbers, func(a Axis) string { return a.Name })
	return trend.Term{Name: strings.Join(names, ":"), Per: strings.Join(arrays.Map(c.numbers, Axis.unitName), "/"), Covariate: value}
}

// perLabel repeats a term for each of the covariate's labels, whose codes are the given column.
func (c covariate) perLabel(term trend.Term, column int, skipFirst bool) (terms []trend.Term) {
	if c.labelled == nil {
		return []trend.Term{term}
	}
	prefix := strings.TrimPrefix(term.Name+":", ":") + c.levels.Name + "="
	for code, text := range c.levels.Labels {
		if term.Name, term.Level = prefix+text, (&trend.Level{Column: column, Code: float64(code)}); code > 0 || !skipFirst {
			terms = append(terms, term)
		}
	}
	return terms
}
