package kernel

import (
	"fmt"
	"slices"
	"strings"
)

// The limits of the kernel language. Summands and factors are counted after multiplying out.
const (
	maxText     = 1 << 22
	maxNesting  = 32
	maxSummands = 256
	maxFactors  = 32
	maxSections = 1024
)

const defaultKernel = "matern52"

// Parse reads the kernel language. Its errors point at the place. Empty text is the default kernel.
func Parse(text string) (*Expr, error) {
	if len(text) > maxText {
		return nil, fmt.Errorf("kernel: the text has %d bytes, and the limit is %d", len(text), maxText)
	}
	switch strings.TrimSpace(text) {
	case "":
		text = defaultKernel
	case "auto":
		return &Expr{text: text}, nil
	}
	p := &parser{scanner: scanner{Expr: &Expr{text: text}}}
	for {
		if err := p.section(); err != nil {
			return nil, err
		}
		if !p.accept(';') && !p.atEnd() {
			return nil, p.errorAt(p.pos, `expected "+", "*" or the end`)
		}
		if p.atEnd() {
			return p.Expr, nil
		}
	}
}

type parser struct {
	scanner
	depth int
}

// size measures an expression once it is multiplied out.
type size struct{ summands, factors int }

func (p *parser) section() error {
	start := p.here()
	var s section
	if name, err := p.name(); err == nil && p.accept(':') {
		s.output = &name
	} else {
		p.pos = start
	}
	if len(p.sections) == maxSections {
		return p.errorAt(start, "more than %d outputs are named", maxSections)
	}
	for _, earlier := range p.sections {
		if earlier.output == nil || s.output == nil {
			return p.errorAt(start, `kernels separated by ";" each need an output's name, as in "east: rbf; up: matern12"`)
		}
		if earlier.output.text == s.output.text {
			return p.errorAt(start, "output %.64q already has a kernel", s.output.text)
		}
	}
	var err error
	s.root, _, err = p.sum()
	p.sections = append(p.sections, s)
	return err
}

func (p *parser) sum() (*node, size, error) {
	return p.chain('+', p.product, func(a, b size) size {
		return size{a.summands + b.summands, max(a.factors, b.factors)}
	})
}

func (p *parser) product() (*node, size, error) {
	return p.chain('*', p.operand, func(a, b size) size {
		return size{a.summands * b.summands, a.factors + b.factors}
	})
}

// chain reads operands joined by op, and flattens those that are such chains themselves.
func (p *parser) chain(op byte, operand func() (*node, size, error), combine func(a, b size) size) (*node, size, error) {
	chain := &node{op: op, pos: p.here()}
	var total size
	for {
		child, s, err := operand()
		if err != nil {
			return nil, total, err
		}
		if chain.children != nil {
			s = combine(total, s)
		}
		if total = s; total.summands > maxSummands || total.factors > maxFactors {
			return nil, total, p.errorAt(child.pos,
				"multiplied out, the kernel passes the limit of %d summands of %d factors each", maxSummands, maxFactors)
		}
		if child.op == op {
			chain.children = append(chain.children, child.children...)
		} else {
			chain.children = append(chain.children, child)
		}
		if p.accept(op) {
			continue
		}
		if len(chain.children) == 1 {
			return child, total, nil
		}
		return chain, total, nil
	}
}

func (p *parser) operand() (*node, size, error) {
	if !p.accept('(') {
		n, err := p.kernel()
		return n, size{1, 1}, err
	}
	if p.depth++; p.depth > maxNesting {
		return nil, size{}, p.errorAt(p.pos-1, "parentheses are nested past the limit of %d", maxNesting)
	}
	n, s, err := p.sum()
	if err != nil {
		return nil, s, err
	}
	p.depth--
	return n, s, p.expect(')', `"+", "*" or ")"`)
}

func (p *parser) kernel() (*node, error) {
	name := p.bare()
	n := &node{kind: findKind(name.text), pos: name.pos}
	switch {
	case name.text == "auto":
		return nil, p.errorAt(name.pos, "auto must be the whole kernel")
	case numberPattern.MatchString(name.text):
		return nil, p.errorAt(name.pos, "expected a kernel; to scale one, give its variance, as in rbf(variance=2)")
	case name.text == "":
		return nil, p.errorAt(name.pos, "expected a kernel: %s", kindNames())
	case n.kind == nil:
		return nil, p.errorAt(name.pos, "unknown kernel %.64q; the kernels are %s", name.text, kindNames())
	}
	if !p.accept('(') || p.accept(')') {
		return n, nil
	}
	for {
		if err := p.argument(n); err != nil {
			return nil, err
		}
		if !p.accept(',') {
			break
		}
	}
	if err := p.expect(')', `"," or ")"`); err != nil {
		return nil, err
	}
	return n, p.checkTogether(n)
}

func (p *parser) argument(n *node) error {
	name := p.bare()
	k := n.kind.key(name.text)
	switch {
	case name.text == "" || numberPattern.MatchString(name.text):
		return p.errorAt(name.pos, "expected key=value; %s takes %s", n.kind.name, n.kind.keyNames())
	case k == nil:
		return p.errorAt(name.pos, "%s has no parameter %.64q; it takes %s", n.kind.name, name.text, n.kind.keyNames())
	case n.arg(k.name) != nil:
		return p.errorAt(name.pos, "%s is given twice", k.name)
	}
	a := &argument{key: k.name, pos: name.pos, started: p.accept('~')}
	n.args = append(n.args, a)
	if a.started && k.neverLearned {
		return p.errorAt(a.pos, `%s is never learned; give it with "="`, k.name)
	}
	if !a.started {
		if err := p.expect('=', `"=" to fix the parameter, or "~" to start it`); err != nil {
			return err
		}
	}
	switch k {
	case onKey:
		return p.inputs(a)
	case rotateKey:
		return p.flag(a)
	}
	if err := p.numbers(a); err != nil {
		return err
	}
	return p.checkNumbers(a, k)
}

func (p *parser) inputs(a *argument) (err error) {
	if p.accept('[') {
		a.names, err = list(&p.scanner, p.name)
		return err
	}
	name, err := p.name()
	a.names = []word{name}
	return err
}

func (p *parser) flag(a *argument) error {
	w := p.bare()
	if a.flag = strings.EqualFold(w.text, "true"); !a.flag && !strings.EqualFold(w.text, "false") {
		return p.errorAt(w.pos, "expected true or false")
	}
	return nil
}

// numbers reads a number, a list or a matrix, and bounds. Either part may be absent.
func (p *parser) numbers(a *argument) (err error) {
	switch {
	case p.seesBounds():
	case !p.accept('['):
		a.numbers = make([]number, 1)
		a.numbers[0], err = p.number()
	case p.sees('['):
		a.rank = 2
		a.numbers, err = p.matrix()
	default:
		a.rank = 1
		a.numbers, err = list(&p.scanner, p.number)
	}
	if err != nil || !p.accept('[') {
		return err
	}
	if !a.started {
		return p.errorAt(p.pos-1, `a fixed parameter has no bounds; write "~" in place of "="`)
	}
	a.bounds = make([]number, 2)
	for i, closer := range []byte(":]") {
		if a.bounds[i], err = p.number(); err != nil {
			return err
		}
		if err := p.expect(closer, "bounds in the form [lower:upper]"); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) seesBounds() bool {
	ahead := p.scanner
	if !ahead.accept('[') {
		return false
	}
	_, err := ahead.number()
	return err == nil && ahead.sees(':')
}

func (p *parser) matrix() ([]number, error) {
	start := p.pos
	rows, err := list(&p.scanner, func() ([]number, error) {
		if err := p.expect('[', `"[" to open a row`); err != nil {
			return nil, err
		}
		return list(&p.scanner, p.number)
	})
	if err == nil && slices.ContainsFunc(rows, func(row []number) bool { return len(row) != len(rows) }) {
		err = p.errorAt(start, "the matrix must be square")
	}
	return slices.Concat(rows...), err
}
