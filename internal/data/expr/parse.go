// Package expr makes columns from other columns, by the expressions that table.Expression describes.
package expr

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/message"
)

// Stated limits, far above real use. They bound the recursion too.
const (
	maxDepth  = 32
	maxLength = 2000
)

// node is a column, a number, or an operator or function with its arguments.
type node struct {
	// op is a key of operations, or empty.
	op   string
	args []*node
	// column is empty for a number.
	column string
	number float64
	// text is how the node was written, and position counts the characters up to its operator or start, from 1.
	text     string
	position int
}

// interaction is the operator that joins covariates. It has no value of its own.
const interaction = ":"

// signs end a name that is not quoted.
const signs = "+-*/^(),:=`"

var numeral = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*($|[` + regexp.QuoteMeta("*/^(),:=`+") + `-])`)

// parser keeps its first fault, and then reads nothing more.
type parser struct {
	text      string
	at, depth int
	fault     error
}

// parse reads EXPR. A fault names its position.
func parse(text string) (*node, error) {
	if len(text) > maxLength {
		return nil, message.Errorf(message.BadOption, "it is longer than the limit of %d bytes", maxLength)
	}
	p := &parser{text: text}
	n := p.chain(interaction, p.sum)
	if p.peek() != 0 {
		p.fail(p.at, "%.1q is out of place", p.text[p.at:])
	}
	return n, p.fault
}

func (p *parser) position(at int) int { return utf8.RuneCountInString(p.text[:at]) + 1 }

func (p *parser) fail(at int, format string, args ...any) {
	if p.fault == nil {
		p.fault = message.Errorf(message.BadOption, "at position %d, %s", p.position(at), message.New("", format, args...))
	}
	p.at = len(p.text)
}

// peek skips spaces, and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	if p.at = len(p.text) - len(strings.TrimLeft(p.text[p.at:], " \t")); p.at == len(p.text) {
		return 0
	}
	return max(p.text[p.at], 1)
}

func (p *parser) take(sign byte) bool {
	found := p.peek() == sign
	p.at += arith.Bit(found)
	return found
}

// finished returns a node that began at start and ends here, with its operator or name at at.
func (p *parser) finished(n node, start, at int) *node {
	n.text, n.position = strings.TrimSpace(p.text[start:p.at]), p.position(at)
	return &n
}

// chain reads operands between any of some operators, which group from the left.
func (p *parser) chain(operators string, operand func() *node) *node {
	start := p.at
	n := operand()
	for strings.IndexByte(operators, p.peek()) >= 0 {
		at := p.at
		p.at++
		n = p.finished(node{op: p.text[at : at+1], args: []*node{n, operand()}}, start, at)
	}
	return n
}

func (p *parser) sum() *node     { return p.chain("+-", p.product) }
func (p *parser) product() *node { return p.chain("*/", p.power) }

// power groups from the right, and binds more tightly than a sign: -a^b^c is -(a^(b^c)).
func (p *parser) power() *node {
	p.peek()
	start := p.at
	if p.depth++; p.depth > maxDepth {
		p.fail(start, "the nesting is deeper than the limit of %d", maxDepth)
		return &node{}
	}
	defer func() { p.depth-- }()
	if p.take('-') {
		return p.finished(node{op: "-", args: []*node{{text: "0"}, p.power()}}, start, start)
	}
	n := p.atom()
	if p.take('^') {
		at := p.at - 1
		return p.finished(node{op: "^", args: []*node{n, p.power()}}, start, at)
	}
	return n
}

func (p *parser) atom() *node {
	start, rest := p.at, p.text[p.at:]
	if p.take('(') {
		n := p.sum()
		p.close(start)
		return n
	}
	if p.take('`') {
		name, _, closed := strings.Cut(rest[1:], "`")
		if p.at += len(name) + 1; !closed || name == "" {
			p.fail(start, "the backquote is not closed around a name")
		}
		return p.finished(node{column: name}, start, start)
	}
	if match := numeral.FindStringSubmatch(rest); match != nil {
		p.at += len(match[1] + match[2])
		value, err := strconv.ParseFloat(match[1]+match[2], 64)
		if err != nil {
			p.fail(start, "the number is too large")
		}
		return p.finished(node{number: value}, start, start)
	}
	p.at += strings.IndexAny(rest+signs, signs)
	name := strings.TrimSpace(p.text[start:p.at])
	switch {
	case name == "":
		p.fail(start, "a column, a number or a function is missing")
	case p.take('('):
		return p.call(name, start)
	}
	return p.finished(node{column: name}, start, start)
}

func (p *parser) close(open int) {
	if p.peek() == 0 {
		p.fail(open, "the parenthesis is not closed")
	} else if !p.take(')') {
		p.fail(p.at, "%.1q is out of place", p.text[p.at:])
	}
}

func (p *parser) call(name string, start int) *node {
	open := p.at - 1
	f, known := operations[name]
	if !known {
		p.fail(start, "%q is not a function; the functions are %s", name, functionNames())
	}
	args := []*node{p.sum()}
	for p.take(',') {
		args = append(args, p.sum())
	}
	if p.close(open); len(args) > f.most {
		p.fail(start, "%s takes at most %d argument(s), not %d", name, f.most, len(args))
	} else if len(args) < f.least {
		p.fail(start, "%s takes at least %d arguments, not %d", name, f.least, len(args))
	}
	return p.finished(node{op: name, args: args}, start, start)
}

// columns calls visit with each column that the node reads, and the node that it is an argument of.
func (n *node) columns(parent *node, visit func(column, parent *node)) {
	if n.column != "" {
		visit(n, parent)
	}
	for _, arg := range n.args {
		arg.columns(n, visit)
	}
}

// factors lists the parts of an interaction, or the node itself.
func (n *node) factors() []*node {
	if n.op != interaction {
		return []*node{n}
	}
	return append(n.args[0].factors(), n.args[1])
}

// Split cuts a list of columns at the commas outside parentheses and backquotes. An entry that starts
// with a double quote is quoted as in CSV.
func Split(list string) (entries []string) {
	for rest := list; ; rest = rest[1:] {
		rest = strings.TrimLeft(rest, " \t")
		end := entryEnd(rest)
		entry := rest[:end]
		if quoted := csvQuoted.FindStringSubmatch(rest); quoted != nil {
			entry, end = strings.ReplaceAll(quoted[1], `""`, `"`), len(quoted[1])+2
		}
		if entries, rest = append(entries, entry), rest[end:]; rest == "" {
			return entries
		}
	}
}

var csvQuoted = regexp.MustCompile(`^"((?:[^"]|"")*)"(?:,|$)`)

// entryEnd finds the comma that ends the first entry. A name may have a lone parenthesis or backquote.
func entryEnd(list string) int {
	depth, quoted := 0, false
	for i, c := range []byte(list) {
		switch {
		case c == '`':
			quoted = !quoted
		case quoted:
		case c == '(':
			depth++
		case c == ')':
			depth = max(depth-1, 0)
		case c == ',' && depth == 0:
			return i
		}
	}
	// What is left open after a function's name is a fault to report whole.
	if name, _, _ := strings.Cut(list, "("); depth == 0 && !quoted || operations[strings.TrimSpace(name[strings.LastIndexAny(name, signs)+1:])].apply != nil {
		return len(list)
	}
	return strings.IndexByte(list+",", ',')
}
