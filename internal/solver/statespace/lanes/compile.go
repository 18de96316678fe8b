package lanes

import (
	"cmp"
	"math"
	"slices"
)

// Code is a series of runs, each an opcode, a count, and that many instructions. An instruction is
// the byte offset of its result followed by those of its operands. A long sum has its number of
// terms after the offset of c. The generator of the interpreter lists opcodes in this order.
type opcode uint32

const (
	opEnd opcode = iota
	opAdd1
	opAdd2
	opAdd3
	opAdd // c + Σ a·b, of any length
	opSub1
	opSub2
	opSub3
	opSub // c − Σ a·b
	opLoadInput
	opLoadTape
	opStoreTape
	opReciprocal
	opSqrt
	opExp
	opLog
	opSin
	opCos
	opGate
	// The rest name registers that are filled before any code runs.
	opConstant
	opUniform
	opState
)

// Frames gives the number of slots in State, Input and Tape.
type Frames struct{ State, Input, Tape int }

// Program is a compiled Trace. It is immutable.
type Program struct {
	Frames
	setup, step []uint32
	registers   int
	constants   map[int]float64 // by register
	uniforms    [][2]int        // register and slot
}

// Size is the length of a step's code, to which its time is roughly proportional.
func (p *Program) Size() int { return len(p.step) }

// code returns the node's opcode in the form that the interpreter takes.
func (n *node) code() opcode {
	if (n.op == opAdd || n.op == opSub) && len(n.terms) <= 3 {
		return n.op - 4 + opcode(len(n.terms))
	}
	return n.op
}

// Compile ends the trace.
func (t *Trace) Compile(frames Frames) *Program {
	c := compiler{Trace: t, program: &Program{Frames: frames, registers: frames.State, constants: map[int]float64{}}}
	setup, step := c.schedule()
	c.allocate(setup, step)
	// A next state that could not be computed in place is copied at the end.
	for slot, v := range t.next {
		if v != Zero && c.register[v] != slot {
			step = append(step, t.copy(v, 1))
			c.register = append(c.register, slot)
		}
	}
	c.program.setup, c.program.step = c.encode(setup), c.encode(step)
	return c.program
}

type compiler struct {
	*Trace
	program  *Program
	live     []bool
	register []int // by node
}

// schedule returns the instructions on which stores depend. Those of a step are ordered by level,
// which puts independent work side by side, and then by kind, which makes long runs.
func (c *compiler) schedule() (setup, step []Value) {
	c.live = make([]bool, len(c.nodes))
	mark := func(v Value) { c.live[v] = true }
	for _, v := range slices.Concat(c.stores, c.next, []Value{One}) {
		mark(v)
	}
	for v := len(c.nodes) - 1; v >= 0; v-- {
		if c.live[v] {
			c.nodes[v].operands(mark)
		}
	}
	for v, n := range c.nodes {
		switch {
		case !c.live[v] || n.op >= opConstant:
		case n.level == 0:
			setup = append(setup, Value(v))
		default:
			step = append(step, Value(v))
		}
	}
	slices.SortFunc(step, func(a, b Value) int {
		x, y := &c.nodes[a], &c.nodes[b]
		return cmp.Or(x.level-y.level, int(x.op)-int(y.op), len(x.terms)-len(y.terms), int(a-b))
	})
	return setup, step
}

func (c *compiler) fresh() int {
	c.program.registers++
	return c.program.registers - 1
}

// allocate gives each node a register. The first registers are the state.
func (c *compiler) allocate(setup, step []Value) {
	c.register = make([]int, len(c.nodes))
	for v, n := range c.nodes {
		switch {
		case n.op == opState:
			c.register[v] = n.slot
		case c.live[v] && (n.op == opConstant || n.op == opUniform):
			c.register[v] = c.fresh()
			if n.op == opUniform {
				c.program.uniforms = append(c.program.uniforms, [2]int{c.register[v], n.slot})
			}
		}
	}
	for x, v := range c.constants {
		if c.live[v] {
			c.program.constants[c.register[v]] = x
		}
	}
	for _, v := range setup {
		c.register[v] = c.fresh()
	}
	c.allocateStep(step)
}

// allocateStep reuses the register that was freed last, which is the likeliest to be in cache.
func (c *compiler) allocateStep(step []Value) {
	lastUse, becomes := make([]int, len(c.nodes)), map[Value]int{}
	for i, v := range step {
		c.nodes[v].operands(func(u Value) { lastUse[u] = i })
	}
	for slot, v := range c.next {
		lastUse[v], becomes[v] = math.MaxInt, slot
	}
	var free []int
	for i, v := range step {
		c.nodes[v].operands(func(u Value) {
			if n := &c.nodes[u]; lastUse[u] == i && n.level > 0 && n.op != opState {
				free, lastUse[u] = append(free, c.register[u]), -1
			}
		})
		switch slot, isNext := becomes[v]; {
		case c.nodes[v].op == opStoreTape:
		case isNext && lastUse[c.loads[place{State, slot}]] <= i:
			c.register[v] = slot
		case len(free) > 0:
			c.register[v], free = free[len(free)-1], free[:len(free)-1]
		default:
			c.register[v] = c.fresh()
		}
	}
}

func (c *compiler) encode(instructions []Value) []uint32 {
	var code []uint32
	emit := func(index int) { code = append(code, uint32(index*vectorBytes)) }
	header := -1
	for _, v := range instructions {
		n := &c.nodes[v]
		op := n.code()
		if header < 0 || code[header] != uint32(op) {
			header, code = len(code), append(code, uint32(op), 0)
		}
		code[header+1]++
		dst, src := c.register[v], c.register[n.c]
		switch op {
		case opLoadInput, opLoadTape:
			src = n.slot
		case opStoreTape:
			dst = n.slot
		}
		if (op == opLoadInput && src >= c.program.Input) || ((op == opLoadTape || op == opStoreTape) && n.slot >= c.program.Tape) {
			panic("lanes: a slot lies outside its frame")
		}
		emit(dst)
		emit(src)
		if op == opAdd || op == opSub {
			code = append(code, uint32(len(n.terms)))
		}
		for _, p := range n.terms {
			emit(c.register[p.A])
			emit(c.register[p.B])
		}
	}
	return append(code, uint32(opEnd), 0)
}
