// Package message writes the errors and warnings of package notice.
//
// A format is as for fmt, and names an option by its Go field in braces, with any advised value:
// "{Options.Lambda} must be positive", "{Options.Solver=auto} takes another", "{Options.Missing=%q}".
// Arguments are always
// plain text, so nothing that a user wrote can pass for an option. A [Column] or [Row] is recorded
// as data too, and an [Option], a notice or an error keeps its own marks.
package message

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/notice"
)

// Codes that many errors share.
const (
	// BadOption is a fault in the options themselves, whatever the data: wrong usage.
	BadOption = "bad-option"
	// BadCell is a fault in one cell of a table.
	BadCell = "bad-cell"
	// BadData is a fault in the rows as a whole.
	BadData = "bad-data"
	// PastLimit is input beyond a stated limit.
	PastLimit = "past-limit"
)

type (
	// Column is a column's name.
	Column string
	// Columns are several names. The first few are written.
	Columns []string
	// Row counts from 0, and is written from 1.
	Row int
	// Rows are several. The first few are written and recorded.
	Rows []Row
	// Place is a row that is written under another name, such as its line in a file.
	Place struct {
		Row  int
		Name string
	}
	// Option is a Go field's name, for a message that serves several options.
	Option string
)

// New returns a warning, or a part of a longer message.
func New(code, format string, args ...any) notice.Notice {
	marked := make([]any, len(args))
	for i, arg := range args {
		marked[i] = argument{arg}
	}
	return notice.Notice{Code: code, Template: fmt.Sprintf(strings.ReplaceAll(format, "%w", "%v"), marked...)}
}

// Errorf returns an error that wraps those among its arguments. An empty code takes theirs.
func Errorf(code, format string, args ...any) error {
	e := &failure{notice: New(code, format, args...)}
	for _, arg := range args {
		if cause, ok := arg.(error); ok {
			if e.causes = append(e.causes, cause); e.notice.Code == "" {
				e.notice.Code = notice.Of(cause).Code
			}
		}
	}
	return e
}

// Require returns an error of wrong usage unless ok.
func Require(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return Errorf(BadOption, format, args...)
}

// IsUsage reports whether an error is one of wrong usage.
func IsUsage(err error) bool { return err != nil && notice.Of(err).Code == BadOption }

const mostListed = 8

// Listed joins the first few names.
func Listed(names []string) string { return listed(names[:min(len(names), mostListed)], len(names)) }

func listed(first []string, count int) string {
	if count > len(first) {
		return fmt.Sprintf("%s and %d more", strings.Join(first, ", "), count-len(first))
	}
	return strings.Join(first, ", ")
}

type failure struct {
	notice notice.Notice
	causes []error
}

func (e *failure) Error() string         { return e.notice.String() }
func (e *failure) Notice() notice.Notice { return e.notice }
func (e *failure) Unwrap() []error       { return e.causes }

// argument writes a value into a template.
type argument struct{ value any }

func (a argument) Format(f fmt.State, verb rune) {
	plain := func(value any) string {
		text, isText := value.(string)
		if format := fmt.FormatString(f, verb); !isText || format != "%s" {
			text = fmt.Sprintf(format, value)
		}
		return strings.ReplaceAll(text, "{", "{{")
	}
	var text string
	switch v := a.value.(type) {
	case Column:
		text = plain(v) + columnMark(string(v))
	case Columns:
		text = plain(Listed(v))
		for _, name := range v {
			text += columnMark(name)
		}
	case Row:
		text = plain(v+1) + fmt.Sprintf("{row %d}", v)
	case Rows:
		var first []string
		for _, row := range v[:min(len(v), mostListed)] {
			first = append(first, fmt.Sprintf("%d", argument{row}))
		}
		text = listed(first, len(v))
	case Place:
		text = plain(v.Name) + fmt.Sprintf("{row %d}", v.Row)
	case Option:
		text = "{" + string(v) + "}"
	case notice.Notice:
		text = v.Template
	case error:
		text = notice.Of(v).Template
	default:
		text = plain(v)
	}
	_, _ = io.WriteString(f, text) // fmt's buffer cannot fail
}

func columnMark(name string) string { return "{column " + strconv.Quote(name) + "}" }

// WithNew adds those warnings whose codes are not there yet.
func WithNew(warnings []notice.Notice, more ...notice.Notice) []notice.Notice {
	for _, w := range more {
		if !slices.ContainsFunc(warnings, func(old notice.Notice) bool { return old.Code == w.Code }) {
			warnings = append(warnings, w)
		}
	}
	return warnings
}
