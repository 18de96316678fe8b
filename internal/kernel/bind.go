package kernel

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Coupling says how outputs share the kernel.
type Coupling int

// The couplings: a learned B per summand, a kernel per output, and B = v·I.
const (
	Correlated Coupling = iota
	Independent
	Shared
)

// Setting is what an expression needs to know of the data.
type Setting struct {
	Space    Space
	Outputs  []string
	Coupling Coupling
	// Unit is the value, in the data's units, of y = 1 in the model. The text form is in the data's
	// units, so each B in the model is the text's divided by Unit².
	Unit float64
	// Variance is each output's variance about its trend, in the model's units. It is positive.
	Variance []float64
	// Sites are the embedded training sites. They set starts, bounds and linear's centre.
	Sites *Sites
}

// plan is the part of a model that does not depend on θ.
type plan struct {
	space    Space
	outputs  []string
	variance []float64
	unit     float64
	params   []Param
	leaves   []*leaf
	products []product
	sections []section // the expression, with a tree of its own for each independent output
	leafOf   map[*node]*leaf
	fromData []string // the parameters that are neither given nor learned
}

// product is a summand: leaves[0] brings B, and the later leaves their weights.
type product struct {
	leaves []*leaf
	name   string
}

// binder builds a plan.
type binder struct {
	*plan
	expr     *Expr
	coupling Coupling
	sites    *Sites
	theta    []float64
	extents  map[int]extent // by an axis's first coordinate
	// The section being bound.
	output int // -1 for all outputs
	prefix string
	names  map[*node]string
	terms  int // its leaves that bring a B
	bound  int // how many of those are done
}

// Bind ties an expression to data. θ is the user's start, or a plain one from the data.
// An expression with every parameter fixed costs O(1) in the number of sites.
func Bind(e *Expr, s Setting) (*Model, error) {
	if e.Auto() {
		return nil, errors.New("kernel: auto is a search for a kernel, and cannot be used here")
	}
	b := &binder{
		plan: &plan{space: s.Space, outputs: s.Outputs, variance: s.Variance, unit: s.Unit, leafOf: map[*node]*leaf{}},
		expr: e, coupling: s.Coupling, sites: s.Sites, extents: map[int]extent{},
	}
	sections, err := b.sectionsByOutput()
	if err != nil {
		return nil, err
	}
	for o, section := range sections {
		b.output, b.prefix = -1, ""
		if section.output != nil && len(s.Outputs) > 1 {
			b.output, b.prefix = o, s.Outputs[o]+":"
		}
		section.root = section.root.clone()
		if err := b.bindSection(section.root); err != nil {
			return nil, err
		}
		b.sections = append(b.sections, section)
	}
	b.locateParams()
	return b.model(b.theta, -1), nil
}

// sectionsByOutput returns one section for all outputs, or one for each in their order.
func (b *binder) sectionsByOutput() ([]section, error) {
	given := b.expr.sections
	if given[0].output == nil && (b.coupling != Independent || len(b.outputs) == 1) {
		return given, nil
	}
	sections := make([]section, len(b.outputs))
	for _, s := range given {
		if s.output == nil {
			for o := range sections {
				sections[o].root = s.root
			}
			continue
		}
		o, err := b.find(*s.output, b.outputs, "output")
		if err != nil {
			return nil, err
		}
		if sections[o].root != nil {
			return nil, b.expr.errorAt(s.output.pos, "output %q already has a kernel", b.outputs[o])
		}
		sections[o].root = s.root
	}
	for o, name := range b.outputs {
		if sections[o].root == nil {
			return nil, b.expr.errorAt(len(b.expr.text), "output %q has no kernel", name)
		}
		sections[o].output = &word{text: name}
	}
	return sections, nil
}

// find looks a column up by its name, in any letter case if that is not ambiguous.
func (b *binder) find(w word, names []string, what string) (int, error) {
	if i := slices.Index(names, w.text); i >= 0 {
		return i, nil
	}
	alike := func(name string) bool { return strings.EqualFold(name, w.text) }
	if i := slices.IndexFunc(names, alike); i >= 0 && !slices.ContainsFunc(names[i+1:], alike) {
		return i, nil
	}
	return 0, b.expr.errorAt(w.pos, "there is no %s %.64q; the %ss are %q", what, w.text, what, names)
}

func (n *node) clone() *node {
	out := *n
	out.children = make([]*node, len(n.children))
	for i, child := range n.children {
		out.children[i] = child.clone()
	}
	return &out
}

// kernels lists the leaves under n; if leading is set, only those that begin a summand.
func (n *node) kernels(leading bool) []*node {
	if n.op == 0 {
		return []*node{n}
	}
	if leading && n.op == '*' {
		return n.children[0].kernels(true)
	}
	var out []*node
	for _, child := range n.children {
		out = append(out, child.kernels(leading)...)
	}
	return out
}

func (b *binder) bindSection(root *node) error {
	kernels := root.kernels(false)
	names := make([]string, len(kernels))
	for i, n := range kernels {
		names[i] = n.kind.name
	}
	b.names = map[*node]string{}
	for i, name := range numberRepeats(names) {
		b.names[kernels[i]] = b.prefix + name
	}
	b.terms, b.bound = len(root.kernels(true)), 0
	products, err := b.bindNode(root, place{leading: true})
	if err != nil {
		return err
	}
	names = make([]string, len(products))
	for c, leaves := range products {
		factors := make([]*kind, len(leaves))
		for f, l := range leaves {
			factors[f] = l.node.kind
		}
		names[c] = join(factors, "*")
	}
	for c, name := range numberRepeats(names) {
		b.products = append(b.products, product{products[c], name})
	}
	return nil
}

// numberRepeats appends #1, #2, … to the names that occur more than once.
func numberRepeats(names []string) []string {
	total, seen := map[string]int{}, map[string]int{}
	for _, name := range names {
		total[name]++
	}
	out := slices.Clone(names)
	for i, name := range names {
		if seen[name]++; total[name] > 1 {
			out[i] += "#" + strconv.Itoa(seen[name])
		}
	}
	return out
}

// place says what a variance that is left out means. In a product the first factor carries the
// scale. A later factor that is a sum learns the weights of its terms relative to its first.
type place struct {
	leading  bool // the variance is B
	weighted bool // the variance is a learned weight, where it would otherwise be 1
	scaled   bool // an earlier factor has a learned variance
}

// bindNode binds the leaves under n and multiplies them out.
func (b *binder) bindNode(n *node, at place) ([][]*leaf, error) {
	if n.op == 0 {
		l, err := b.bindLeaf(n, at)
		return [][]*leaf{{l}}, err
	}
	var products [][]*leaf
	for i, child := range n.children {
		next, err := b.bindNode(child, at)
		if err != nil {
			return nil, err
		}
		if n.op == '+' {
			products = append(products, next...)
			at.weighted, at.scaled = true, false
			continue
		}
		if i == 0 {
			products = next
		} else {
			products = multiplyOut(products, next)
		}
		fixedScale := slices.ContainsFunc(products, func(leaves []*leaf) bool {
			return !slices.ContainsFunc(leaves, (*leaf).scaleLearned)
		})
		at = place{scaled: at.scaled || !fixedScale}
	}
	return products, nil
}

func multiplyOut(left, right [][]*leaf) [][]*leaf {
	var out [][]*leaf
	for _, l := range left {
		for _, r := range right {
			out = append(out, slices.Concat(l, r))
		}
	}
	return out
}

// locateParams gives each parameter the first summand and factor that it acts on.
func (b *binder) locateParams() {
	for c, product := range slices.Backward(b.products) {
		for f, l := range product.leaves {
			for i := l.firstParam; i < l.endParam; i++ {
				b.params[i].Summand, b.params[i].Factor = c, f
				if i < l.endScale {
					b.params[i].Factor = -1
				}
			}
		}
	}
}

// indexed returns name[labels], or name alone without labels.
func indexed(name string, labels ...string) string {
	if len(labels) == 0 {
		return name
	}
	return fmt.Sprintf("%s[%s]", name, strings.Join(labels, ","))
}
