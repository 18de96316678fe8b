package lanes

import "slices"

// A short step is a chain of instructions that wait for each other. Several steps together leave
// only the chain through the state, and do all the rest side by side.
const (
	shortStep = 160 // instructions
	unroll    = 4
)

// unroll makes the trace's stores those of several steps, addressed from the lowest of their frames.
func (c *compiler) unroll(step []Value) {
	copies := make([]Value, len(c.nodes))
	for v := range copies {
		copies[v] = Value(v)
	}
	next := slices.Clone(c.next)
	c.stores = nil
	factors := make([][unroll]Value, len(c.logSums))
	for k := range unroll {
		frame := k
		if c.program.Backward {
			frame = unroll - 1 - k
		}
		for _, v := range step {
			copies[v] = c.repeat(c.nodes[v], copies, frame)
		}
		for i, sum := range c.logSums {
			factors[i][k] = copies[sum.of]
		}
		for slot, v := range next {
			if c.next[slot] = copies[v]; v != Zero {
				copies[c.loads[place{State, slot}]] = copies[v]
			}
		}
	}
	for i, x := range factors {
		slot := c.logSums[i].slot
		c.Store(State, slot, c.Add(c.Load(State, slot), c.Log(c.Mul(c.Mul(x[0], x[1]), c.Mul(x[2], x[3])))))
	}
}

// repeat adds a node like n, on the copies of its operands and on a later frame.
func (c *compiler) repeat(n node, copies []Value, frame int) Value {
	n.c, n.terms, n.level = copies[n.c], slices.Clone(n.terms), 1
	for i, p := range n.terms {
		n.terms[i] = Product{copies[p.A], copies[p.B]}
	}
	switch n.op {
	case opLoadInput:
		n.slot += frame * c.program.Input
	case opLoadTape:
		n.slot += frame * c.program.Tape
	case opStoreTape:
		n.slot += frame * c.program.Tape
		c.stores = append(c.stores, Value(len(c.nodes)))
	case opLog:
		n.level = unroll * shortStep // logs are slow and only summed, so they go last and together
	}
	return c.add(n)
}
