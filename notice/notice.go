// Package notice holds errors and warnings as data: a code, the columns and rows that they concern,
// and the options that would settle them. A program with options of its own can word them in its
// own terms, as the command does with its flags.
package notice

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Notice is an error or a warning. Notices that say the same thing are equal.
type Notice struct {
	// Code names the kind of fault, and is stable. It is empty for an error from outside this module.
	Code string
	// Template is the text, with marks in braces that the methods read.
	Template string
}

// Option is a setting that a notice names.
type Option struct {
	// Field is its name in Go, such as Options.NoiseVar.
	Field string
	// Value is the one that the notice advises, if any. A list is a line of CSV.
	Value string
}

// String spells the option for a Go program.
func (o Option) String() string {
	if o.Value == "" {
		return o.Field
	}
	return o.Field + " = " + strconv.Quote(o.Value)
}

// A mark is an option, as {Options.Solver=auto} or {Options.Missing="<5"}, or a tag of no width, as {column "x"} or {row 3}.
// A brace of the text itself is doubled.
var mark = regexp.MustCompile(`\{\{|\{([A-Z][\w.]*)(?:=([\w-]+|"(?:[^"\\]|\\.)*"))?\}|\{column ("(?:[^"\\]|\\.)*")\}|\{row (\d+)\}`)

// The groups of mark.
const (
	fieldGroup = iota + 1
	valueGroup
	columnGroup
	rowGroup
)

func escape(text string) string { return strings.ReplaceAll(text, "{", "{{") }

// Of returns the notice that an error is or wraps, with all the error's text.
func Of(err error) Notice {
	whole := escape(err.Error())
	inner, ok := errors.AsType[interface {
		error
		Notice() Notice
	}](err)
	if !ok {
		return Notice{Template: whole}
	}
	n := inner.Notice()
	n.Template = strings.Replace(whole, escape(inner.Error()), n.Template, 1)
	return n
}

// String is the text for a Go program.
func (n Notice) String() string { return n.Worded(Option.String) }

// Worded is the text, with each option as spell gives it.
func (n Notice) Worded(spell func(Option) string) string {
	return mark.ReplaceAllStringFunc(n.Template, func(found string) string {
		if found == "{{" {
			return "{"
		}
		if groups := mark.FindStringSubmatch(found); groups[fieldGroup] != "" {
			return spell(option(groups))
		}
		return ""
	})
}

func option(groups []string) Option {
	value, err := strconv.Unquote(groups[valueGroup])
	if err != nil {
		return Option{groups[fieldGroup], groups[valueGroup]}
	}
	return Option{groups[fieldGroup], strings.ReplaceAll(value, "{{", "{")}
}

// Options lists the options that are at fault, or that would settle the matter.
func (n Notice) Options() []Option {
	return marked(n, fieldGroup, func(groups []string) (Option, error) { return option(groups), nil })
}

// Columns lists the columns that are named.
func (n Notice) Columns() []string {
	return marked(n, columnGroup, func(groups []string) (string, error) { return strconv.Unquote(groups[columnGroup]) })
}

// Rows lists the rows that are named, counted from 0.
func (n Notice) Rows() []int {
	return marked(n, rowGroup, func(groups []string) (int, error) { return strconv.Atoi(groups[rowGroup]) })
}

// marked reads the marks of one kind, and gives each value once.
func marked[T comparable](n Notice, group int, read func(groups []string) (T, error)) (values []T) {
	for _, groups := range mark.FindAllStringSubmatch(n.Template, -1) {
		if value, err := read(groups); groups[group] != "" && err == nil && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}
