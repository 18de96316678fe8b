package kernel

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Expr is a parsed kernel expression, not yet tied to data.
type Expr struct {
	text     string
	sections []section // none for auto
}

// section is the kernel of one named output, or of all outputs.
type section struct {
	output *word
	root   *node
}

// node is a sum or a product of children, or else one kernel with its arguments.
type node struct {
	op       byte // '+', '*' or 0
	children []*node
	kind     *kind
	args     []*argument
	pos      int
}

// argument is key=value, or key~value[lower:upper].
type argument struct {
	key     string
	pos     int
	started bool
	rank    int      // 0 for a number, 1 for a list, 2 for a square matrix
	numbers []number // none where only bounds are given
	bounds  []number // none, or lower and upper
	names   []word
	flag    bool
}

// number is a plain number or a duration.
type number struct {
	value float64
	unit  string
	pos   int
}

// word is the name of a column.
type word struct {
	text string
	pos  int
}

// Auto reports whether the expression asks for a search. Such an expression cannot be bound.
func (e *Expr) Auto() bool { return len(e.sections) == 0 }

// String returns text that Parse takes back.
func (e *Expr) String() string {
	if e.Auto() {
		return "auto"
	}
	parts := make([]string, len(e.sections))
	for i, s := range e.sections {
		parts[i] = s.root.String()
		if s.output != nil {
			parts[i] = QuoteName(s.output.text) + ": " + parts[i]
		}
	}
	return strings.Join(parts, "; ")
}

func (n *node) String() string {
	if n.op == 0 {
		if len(n.args) == 0 {
			return n.kind.name
		}
		return n.kind.name + "(" + join(n.args, ", ") + ")"
	}
	parts := make([]string, len(n.children))
	for i, child := range n.children {
		parts[i] = child.String()
		if child.op == '+' {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	return strings.Join(parts, " "+string(n.op)+" ")
}

// arg returns the argument with this key, or nil.
func (n *node) arg(key string) *argument {
	for _, a := range n.args {
		if a.key == key {
			return a
		}
	}
	return nil
}

func (a *argument) String() string {
	switch a.key {
	case "on":
		return "on=[" + join(a.names, ",") + "]"
	case "rotate":
		return "rotate=" + strconv.FormatBool(a.flag)
	}
	text := a.key + "="
	if a.started {
		text = a.key + "~"
	}
	switch a.rank {
	case 0:
		text += join(a.numbers, "")
	case 1:
		text += "[" + join(a.numbers, ",") + "]"
	case 2:
		side := a.side()
		rows := make([]string, side)
		for i := range rows {
			rows[i] = join(a.numbers[i*side:(i+1)*side], ",")
		}
		text += "[[" + strings.Join(rows, "],[") + "]]"
	}
	if a.bounds != nil {
		text += "[" + join(a.bounds, ":") + "]"
	}
	return text
}

// side is the number of rows of a matrix.
func (a *argument) side() int { return int(math.Sqrt(float64(len(a.numbers)))) }

// fixed reports whether the argument is present and fixes its parameter.
func (a *argument) fixed() bool { return a != nil && !a.started }

// values returns the numbers, without their units.
func (a *argument) values() []float64 {
	out := make([]float64, len(a.numbers))
	for i, n := range a.numbers {
		out[i] = n.value
	}
	return out
}

func plainNumbers(values ...float64) []number {
	out := make([]number, len(values))
	for i, v := range values {
		out[i].value = v
	}
	return out
}

func (n number) String() string { return FormatNumber(n.value) + n.unit }

func (w word) String() string { return QuoteName(w.text) }

// FormatNumber returns the shortest text that reads back as v.
func FormatNumber(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

// QuoteName returns a column's name as the kernel language spells it.
func QuoteName(name string) string {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) }) {
		return strconv.Quote(name)
	}
	return name
}

func join[T fmt.Stringer](items []T, separator string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = item.String()
	}
	return strings.Join(parts, separator)
}

// errorAt returns an error that points at byte pos of the text.
func (e *Expr) errorAt(pos int, format string, args ...any) error {
	place := "at its end"
	if pos < len(e.text) {
		place = fmt.Sprintf("at character %d (%.24q)", utf8.RuneCountInString(e.text[:pos])+1, e.text[pos:])
	}
	return fmt.Errorf("kernel, %s: %s", place, fmt.Sprintf(format, args...))
}
