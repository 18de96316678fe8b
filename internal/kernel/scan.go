package kernel

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// seconds gives the length of each unit of duration.
var seconds = map[string]float64{
	"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600,
	"d": 86400, "w": 7 * 86400, "mo": 365.25 * 86400 / 12, "y": 365.25 * 86400,
}

var numberPattern = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`)

// scanner reads the tokens of an expression. Every method skips the spaces before its token.
type scanner struct {
	*Expr
	pos int
}

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '_' || r == '.' || r == '-'
}

// here skips spaces and returns the position of the next token.
func (s *scanner) here() int {
	s.pos = len(s.text) - len(strings.TrimLeftFunc(s.text[s.pos:], unicode.IsSpace))
	return s.pos
}

func (s *scanner) atEnd() bool { return s.here() == len(s.text) }

func (s *scanner) sees(c byte) bool { return !s.atEnd() && s.text[s.pos] == c }

func (s *scanner) accept(c byte) bool {
	if !s.sees(c) {
		return false
	}
	s.pos++
	return true
}

// expect reads c, or fails saying what could have stood here.
func (s *scanner) expect(c byte, wanted string) error {
	if s.accept(c) {
		return nil
	}
	return s.errorAt(s.pos, "expected %s", wanted)
}

// bare reads an unquoted name, which may be empty.
func (s *scanner) bare() word {
	start := s.here()
	for s.pos < len(s.text) {
		r, size := utf8.DecodeRuneInString(s.text[s.pos:])
		if !isNameRune(r) {
			break
		}
		s.pos += size
	}
	return word{s.text[start:s.pos], start}
}

// name reads a column's name: bare, in double quotes with Go's escapes, or in single quotes.
func (s *scanner) name() (word, error) {
	start := s.here()
	switch {
	case s.sees('"'):
		quoted, err := strconv.QuotedPrefix(s.text[start:])
		if err != nil {
			return word{}, s.errorAt(start, "this quoted name is not closed, or has a bad escape")
		}
		s.pos += len(quoted)
		text, err := strconv.Unquote(quoted)
		return word{text, start}, err
	case s.accept('\''):
		text, _, closed := strings.Cut(s.text[s.pos:], "'")
		if !closed {
			return word{}, s.errorAt(start, "this quoted name is not closed")
		}
		s.pos += len(text) + 1
		return word{text, start}, nil
	}
	w := s.bare()
	if w.text == "" {
		return w, s.errorAt(start, "expected the name of a column; put it in quotes if it has spaces or signs")
	}
	return w, nil
}

// number reads a number and the unit of duration that may follow it.
func (s *scanner) number() (number, error) {
	start := s.here()
	digits := numberPattern.FindString(s.text[start:])
	if digits == "" {
		return number{}, s.errorAt(start, "expected a number")
	}
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return number{}, s.errorAt(start, "this number is too large")
	}
	s.pos += len(digits)
	unit := s.bare()
	if _, known := seconds[unit.text]; !known && unit.text != "" {
		return number{}, s.errorAt(unit.pos, "unknown unit %.24q; durations take ns, us, ms, s, min, h, d, w, mo or y", unit.text)
	}
	return number{value, unit.text, start}, nil
}

// list reads the items of a list and its closing bracket.
func list[T any](s *scanner, item func() (T, error)) ([]T, error) {
	var items []T
	for {
		next, err := item()
		if err != nil {
			return nil, err
		}
		items = append(items, next)
		if !s.accept(',') {
			return items, s.expect(']', `"," or "]"`)
		}
	}
}
