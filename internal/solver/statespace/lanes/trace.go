// Package lanes turns one step of a recursion into straight-line code, and runs it on several
// independent problems at once, one in each vector lane.
//
// A Trace records the step's formulas. Entries known to be zero or one cost nothing, results that
// are not stored are never computed, and whatever is the same at every step is computed once. So
// each shape of problem gets code as lean as if it had been written for that shape alone.
package lanes

import "math"

// Value names a number in a Trace. Negating the name negates the number.
type Value int32

// The values that every Trace has.
const (
	Zero Value = iota
	One
)

func (v Value) abs() Value { return max(v, -v) }

// Area is a place in a Machine from which a step reads.
type Area uint8

// Steps may write State and Tape.
const (
	Uniform Area = iota // the same for all lanes and steps
	State               // handed from each step to the next
	Input               // a frame for each step
	Tape                // a frame for each step
)

// Product is a term of a sum.
type Product struct{ A, B Value }

// A node is one instruction: c ± Σ terms, a function of c, or a load or store.
type node struct {
	op    opcode
	c     Value
	terms []Product
	slot  int
	// level is the length of the longest chain of instructions that ends here, within a step.
	// It is zero for a node that is the same at every step.
	level int
}

type place struct {
	area Area
	slot int
}

// Trace records one step.
type Trace struct {
	nodes     []node
	loads     map[place]Value
	constants map[float64]Value
	rules     map[Value][]Product
	stores    []Value // the nodes that write to the tape
	next      []Value // by state slot; Zero for a slot that no step changes
	logSums   []logSum
}

// NewTrace returns an empty trace.
func NewTrace() *Trace {
	return &Trace{
		nodes:     []node{{op: opConstant}, {op: opConstant}},
		loads:     map[place]Value{},
		constants: map[float64]Value{0: Zero, 1: One},
		rules:     map[Value][]Product{},
	}
}

// operands calls visit with each node that n reads.
func (n *node) operands(visit func(Value)) {
	visit(n.c)
	for _, p := range n.terms {
		visit(p.A)
		visit(p.B)
	}
}

func (t *Trace) add(n node) Value {
	n.operands(func(v Value) {
		if level := t.nodes[v].level; level > 0 {
			n.level = max(n.level, level+1)
		}
	})
	t.nodes = append(t.nodes, n)
	return Value(len(t.nodes) - 1)
}

// Constant returns x.
func (t *Trace) Constant(x float64) Value {
	if x < 0 {
		return -t.Constant(-x)
	}
	v, ok := t.constants[x]
	if !ok {
		v = t.add(node{op: opConstant})
		t.constants[x] = v
	}
	return v
}

// Load returns what a slot holds when the step begins.
func (t *Trace) Load(area Area, slot int) Value {
	v, ok := t.loads[place{area, slot}]
	if !ok {
		op := [...]opcode{opUniform, opState, opLoadInput, opLoadTape}[area]
		v = t.add(node{op: op, slot: slot, level: min(int(area), 1)})
		t.loads[place{area, slot}] = v
	}
	return v
}

// Store writes a slot of State or Tape. A step must not load a slot of the tape that it stores.
func (t *Trace) Store(area Area, slot int, v Value) {
	if area == Tape {
		t.stores = append(t.stores, t.add(node{op: opStoreTape, c: t.unsigned(v), slot: slot, level: 1}))
		return
	}
	if v == t.Load(State, slot) {
		return
	}
	if n := t.nodes[v.abs()]; v < 0 || n.level == 0 || n.op == opState {
		v = t.copy(v, 1)
	}
	t.next = append(t.next, make([]Value, max(0, slot+1-len(t.next)))...)
	t.next[slot] = v
}

// A logSum is a slot of the state to which each step adds the log of a value.
type logSum struct {
	slot int
	of   Value
}

// AddLog adds ln x to a slot of the state that nothing else reads. x is zero, or within a factor of 1e75 from one,
// so that steps which run together can take one log of their product.
func (t *Trace) AddLog(slot int, x Value) {
	if x = t.unsigned(x); t.nodes[x].level > 0 { // or else the setup takes its one log
		t.logSums = append(t.logSums, logSum{slot, x})
	}
	t.Store(State, slot, t.Add(t.Load(State, slot), t.Log(x)))
}

// copy returns a new node, at this level or above, that equals v.
func (t *Trace) copy(v Value, level int) Value {
	n := node{op: opAdd, terms: []Product{{v.abs(), One}}, level: level}
	if v < 0 {
		n.op = opSub
	}
	return t.add(n)
}

func (t *Trace) unsigned(v Value) Value {
	if v < 0 {
		return t.copy(v, 0)
	}
	return v
}

// Sum returns c + Σ A·B.
func (t *Trace) Sum(c Value, terms ...Product) Value {
	var plus, minus []Product
	for _, p := range terms {
		a, b, negative := p.A.abs(), p.B.abs(), (p.A < 0) != (p.B < 0)
		switch {
		case min(a, b) == Zero:
		case min(a, b) == One && c == Zero && negative:
			c = -max(a, b)
		case min(a, b) == One && c == Zero:
			c = max(a, b)
		case negative:
			minus = append(minus, Product{a, b})
		default:
			plus = append(plus, Product{a, b})
		}
	}
	sign := Value(1)
	if c < 0 || c == Zero && plus == nil {
		sign, c, plus, minus = -1, -c, minus, plus
	}
	if plus != nil {
		c = t.add(node{op: opAdd, c: c, terms: plus})
	}
	if minus != nil {
		c = t.add(node{op: opSub, c: c, terms: minus})
	}
	return sign * c
}

// Add returns a + b.
func (t *Trace) Add(a, b Value) Value { return t.Sum(a, Product{b, One}) }

// Mul returns a·b.
func (t *Trace) Mul(a, b Value) Value { return t.Sum(Zero, Product{a, b}) }

// MulAdd returns a·b + c.
func (t *Trace) MulAdd(a, b, c Value) Value { return t.Sum(c, Product{a, b}) }

// Gate returns c where a > b, and elsewhere zero, even if c is NaN.
func (t *Trace) Gate(c, a, b Value) Value {
	if c <= 0 {
		if c == Zero {
			return Zero
		}
		return -t.Gate(-c, a, b)
	}
	return t.add(node{op: opGate, c: c, terms: []Product{{t.unsigned(a), t.unsigned(b)}}})
}

func (t *Trace) function(op opcode, x Value) Value { return t.add(node{op: op, c: t.unsigned(x)}) }

// Reciprocal returns 1/x.
func (t *Trace) Reciprocal(x Value) Value { return t.function(opReciprocal, x) }

// Sqrt returns √x.
func (t *Trace) Sqrt(x Value) Value { return t.function(opSqrt, x) }

// Log returns ln x.
func (t *Trace) Log(x Value) Value { return t.function(opLog, x) }

// Exp returns eˣ.
func (t *Trace) Exp(x Value) Value {
	e := t.function(opExp, x)
	t.Rule(e, Product{e, x})
	return e
}

// SinCos returns the sine and cosine of an angle of x whole turns.
func (t *Trace) SinCos(x Value) (sin, cos Value) {
	// Adding and subtracting this rounds to a whole number, so the angle stays small however long a gap is.
	rounder, turn := t.Constant(0x1.8p52), t.Constant(2*math.Pi)
	angle := t.Mul(turn, t.Add(x, -t.Add(t.Add(x, rounder), -rounder)))
	sin, cos = t.function(opSin, angle), t.function(opCos, angle)
	t.Rule(sin, Product{t.Mul(turn, cos), x})
	t.Rule(cos, Product{-t.Mul(turn, sin), x})
	return sin, cos
}
