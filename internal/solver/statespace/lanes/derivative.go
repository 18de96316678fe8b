package lanes

import "github.com/gpfit/gpfit/internal/base/arrays"

// Rule states that dv = Σ A·dB, in place of what follows from how v was computed.
// Each B must have been made before v.
func (t *Trace) Rule(v Value, differential ...Product) {
	if v < 0 {
		panic("lanes: a rule for a negated value")
	}
	t.rules[v] = differential
}

// differential returns the terms of dv = Σ A·dB.
func (t *Trace) differential(v Value) []Product {
	if rule, ok := t.rules[v]; ok {
		return rule
	}
	switch n := t.nodes[v]; n.op {
	case opConstant, opUniform, opState, opLoadInput, opLoadTape:
		return nil
	case opReciprocal:
		return []Product{{-t.Mul(v, v), n.c}}
	case opAdd, opSub:
		out := []Product{{One, n.c}}
		for _, p := range n.terms {
			if n.op == opSub {
				p.A = -p.A
			}
			out = append(out, p, Product{p.B, p.A})
		}
		return out
	}
	panic("lanes: no derivative of this instruction")
}

// Tangent differentiates along one direction.
type Tangent struct {
	trace *Trace
	known map[Value]Value
}

// NewTangent returns a direction along which nothing changes, until Seed says otherwise.
func (t *Trace) NewTangent() *Tangent { return &Tangent{t, map[Value]Value{}} }

// Seed sets the derivative of a loaded value.
func (d *Tangent) Seed(v, derivative Value) { d.known[v] = derivative }

// Of returns the derivative of v.
func (d *Tangent) Of(v Value) Value {
	if v < 0 {
		return -d.Of(-v)
	}
	derivative, ok := d.known[v]
	if ok {
		return derivative
	}
	if n := d.trace.nodes[v]; n.op == opGate {
		derivative = d.trace.Gate(d.Of(n.c), n.terms[0].A, n.terms[0].B)
	} else {
		terms := arrays.Map(d.trace.differential(v), func(p Product) Product { return Product{p.A, d.Of(p.B)} })
		derivative = d.trace.Sum(Zero, terms...)
	}
	d.known[v] = derivative
	return derivative
}

// Gradient returns the derivatives, by the given loaded values, of a function whose differential
// is Σ A·dB.
func (t *Trace) Gradient(differential []Product, by []Value) []Value {
	shares := make([][]Product, len(t.nodes))
	hand := func(weight Value, differential []Product) {
		for _, p := range differential {
			if p.B < 0 {
				p = Product{-p.A, -p.B}
			}
			shares[p.B] = append(shares[p.B], Product{weight, p.A})
		}
	}
	hand(One, differential)
	totals := make([]Value, len(shares))
	for v := Value(len(shares) - 1); v > One; v-- {
		if totals[v] = t.Sum(Zero, shares[v]...); totals[v] != Zero {
			hand(totals[v], t.differential(v))
		}
	}
	return arrays.Map(by, func(v Value) Value { return totals[v] })
}
