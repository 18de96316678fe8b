package lanes

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// Code is a series of runs, each an opcode, a count, and that many instructions. An instruction is
// the byte offset of its result followed by those of its operands. A long sum has its number of
// terms after the offset of c. The generator of the interpreter lists opcodes in this order.
type opcode uint32

// lead is how many instructions early the offset of a result is given, so the code begins with so many. Some
// processors, and virtual machines on any, hold each load until all earlier stores have their addresses. Were an address
// loaded just before its store, every instruction would wait for the one before it.
const lead = 4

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
	opProduct1 // opAdd1 and opAdd2, where c is zero
	opProduct2
	// The rest name registers that are filled before any code runs.
	opConstant
	opUniform
	opState
)

// Frames gives the number of slots in State, Input and Tape, and the order of the steps.
type Frames struct {
	State, Input, Tape int
	Backward           bool
}

// Program is a compiled Trace. It is immutable.
type Program struct {
	Frames
	setup, step []uint32
	unrolled    []uint32 // unroll steps at once, or nil
	registers   int
	constants   []constant
	uniforms    [][2]int // register and slot
}

// Bytes is the memory that a step works in, for each way.
func (p *Program) Bytes() int { return p.registers * vectorBytes }

type constant struct {
	register int
	value    float64
}

// code returns the node's opcode in the form that the interpreter takes.
func (n *node) code() opcode {
	if n.op == opAdd && n.c == Zero && len(n.terms) <= 2 {
		return opGate + opcode(len(n.terms))
	}
	if (n.op == opAdd || n.op == opSub) && len(n.terms) <= 3 {
		return n.op - 4 + opcode(len(n.terms))
	}
	return n.op
}

// Compile ends the trace.
func (t *Trace) Compile(frames Frames) *Program {
	p := &Program{Frames: frames, registers: frames.State}
	c := compiler{Trace: t, program: p}
	setup, step := c.needed()
	c.checkSlots()
	c.allocateSetup(setup)
	p.setup = c.encode(setup)
	shared := p.registers
	p.step = c.compileStep(slices.Clone(step))
	if len(step) <= shortStep {
		single := p.registers
		c.unroll(step)
		again, step := c.needed()
		if len(again) > 0 && !slices.Contains(setup, again[len(again)-1]) {
			panic("lanes: unrolling added to a setup that is already encoded")
		}
		p.registers = shared
		p.unrolled = c.compileStep(step)
		p.registers = max(p.registers, single)
	}
	return p
}

type compiler struct {
	*Trace
	program  *Program
	live     []bool
	register []int // by node
}

// needed returns the instructions on which stores depend, in the order of the trace.
func (c *compiler) needed() (setup, step []Value) {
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
	return setup, step
}

// checkSlots stands in for the bounds checks that the interpreter lacks.
func (c *compiler) checkSlots() {
	p := c.program
	sizes := [...]int{opState: p.State, opLoadInput: p.Input, opLoadTape: p.Tape, opStoreTape: p.Tape}
	for v, n := range c.nodes {
		framed := n.op == opState || (n.op >= opLoadInput && n.op <= opStoreTape)
		if framed && (c.live[v] || n.op == opState) && n.slot >= sizes[n.op] {
			panic("lanes: a slot lies outside its frame")
		}
	}
}

// compileStep orders instructions by level, which puts independent work side by side, and then by
// kind, which makes long runs.
func (c *compiler) compileStep(step []Value) []uint32 {
	slices.SortFunc(step, func(a, b Value) int {
		x, y := &c.nodes[a], &c.nodes[b]
		return cmp.Or(x.level-y.level, int(x.code())-int(y.code()), len(x.terms)-len(y.terms), int(a-b))
	})
	c.register = append(c.register, make([]int, len(c.nodes)-len(c.register))...)
	c.allocateStep(step)
	// A next state that could not be computed in place is copied at the end.
	for slot, v := range c.next {
		if v != Zero && c.register[v] != slot {
			step, c.register = append(step, c.copy(v, 1)), append(c.register, slot)
		}
	}
	return c.encode(step)
}

func (c *compiler) fresh() int {
	c.program.registers++
	return c.program.registers - 1
}

// allocateSetup gives a register for good to whatever outlasts a step. The first ones are the state.
func (c *compiler) allocateSetup(setup []Value) {
	p := c.program
	c.register = make([]int, len(c.nodes))
	for v, n := range c.nodes {
		switch {
		case n.op == opState:
			c.register[v] = n.slot
		case c.live[v] && n.op == opUniform:
			c.register[v] = c.fresh()
			p.uniforms = append(p.uniforms, [2]int{c.register[v], n.slot})
		}
	}
	for x, v := range c.constants {
		if c.live[v] {
			c.register[v] = c.fresh()
			p.constants = append(p.constants, constant{c.register[v], x})
		}
	}
	for _, v := range setup {
		c.register[v] = c.fresh()
	}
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
	code, places := make([]uint32, lead), arrays.Sequence[int](lead) // of the results' offsets
	emit := func(index int) { code = append(code, uint32(index*vectorBytes)) }
	header := -1
	for i, v := range instructions {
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
		code[places[i%lead]], places[i%lead] = uint32(dst*vectorBytes), len(code)
		emit(0)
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
