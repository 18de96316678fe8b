// Command interpreter generates the loop that runs the programs of package statespace/lanes.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gpfit/gpfit/internal/numeric/simd/gen/vec"
)

//go:generate go run .

// These are lanes.Width, and the lead of that package.
const width, lead = 8, 4

func main() {
	const signature = "func(code []uint32, registers, input, tape []float64, inputAt, inputStride, tapeAt, tapeStride, steps int)"
	vec.Generate("../../../../solver/statespace/lanes/interpret", func(v vec.ISA) {
		v.Func("interpret", signature, func() { flushingToZero(func() { interpret(v) }) })
		const several = "func(code []uint32, registers, input []float64, inputStride, steps int)"
		v.Func("interpretTwo", several, func() { flushingToZero(func() { interpretSeveral(v, 2) }) })
		v.Func("interpretFour", several, func() { flushingToZero(func() { interpretSeveral(v, 4) }) })
	})
}

// flushingToZero runs body with subnormals read and written as zero. A filter's memory of its start
// decays through them, and each would cost a hundred cycles.
func flushingToZero(body func()) {
	const flushToZero, denormalsAreZero = 1 << 15, 1 << 6
	saved, changed, bits := build.AllocLocal(8), build.AllocLocal(8), build.GP32()
	build.VSTMXCSR(saved)
	build.MOVL(saved, bits)
	build.ORL(operand.U32(flushToZero|denormalsAreZero), bits)
	build.MOVL(bits, changed)
	build.VLDMXCSR(changed)
	body()
	build.VLDMXCSR(saved)
}

// An area is the address of some vectors.
type area struct{ reg.Register }

// machine holds the interpreter's general registers.
type machine struct {
	vec.ISA
	ways                   int // vectors in each slot
	pc                     reg.Register
	registers, input, tape area
	count                  reg.GPVirtual       // instructions left in the run
	results                [lead]reg.GPVirtual // the offsets of the next ones
}

func interpret(v vec.ISA) {
	m := machine{ISA: v, ways: 1, registers: area{vec.Base("registers")}, input: area{vec.Base("input")}, tape: area{vec.Base("tape")}}
	m.input.advance("inputAt")
	m.tape.advance("tapeAt")
	m.run(func() {
		m.input.advance("inputStride")
		m.tape.advance("tapeStride")
	})
}

// interpretSeveral is for code that has no tape.
func interpretSeveral(v vec.ISA, ways int) {
	m := machine{ISA: v, ways: ways, registers: area{vec.Base("registers")}, input: area{vec.Base("input")}}
	m.tape = m.input
	m.run(func() { m.input.advance("inputStride") })
}

func (a area) advance(by string) {
	build.LEAQ(operand.Mem{Base: a.Register, Index: vec.Word(by), Scale: 8}, a.Register)
}

// run does the steps, and moves the frames on after each.
func (m machine) run(advance func()) {
	m.pc, m.count = build.GP64(), build.GP64()
	for i := range m.results {
		m.results[i] = build.GP64()
	}
	left, top, done := build.AllocLocal(8), vec.NewLabel("step"), vec.NewLabel("done")
	build.MOVQ(vec.Word("steps"), left)
	build.Label(string(top))
	build.DECQ(left)
	build.JL(done)
	build.Load(build.Param("code").Base(), m.pc)
	for i, result := range m.results {
		build.MOVL(operand.Mem{Base: m.pc, Disp: 4 * i}, result.As32())
	}
	build.ADDQ(operand.U8(4*lead), m.pc)
	m.step()
	advance()
	build.JMP(top)
	build.Label(string(done))
}

// step runs the code once. The handlers are in the order of the opcodes.
func (m machine) step() {
	next, end := vec.NewLabel("next"), vec.NewLabel("end")
	handlers := []func(){func() { build.JMP(end) }}
	for _, accumulate := range []func(vec.Reg, vec.Op, vec.Op){m.MulAddTo, m.MulSubTo} {
		for terms := 1; terms <= 3; terms++ {
			handlers = append(handlers, func() { m.shortSums(terms, accumulate) })
		}
		handlers = append(handlers, func() { m.longSums(accumulate) })
	}
	same := func(x vec.Reg) vec.Reg { return x }
	for _, h := range []struct {
		to, from area
		f        func(vec.Reg) vec.Reg
	}{
		{m.registers, m.input, same},
		{m.registers, m.tape, same},
		{m.tape, m.registers, same},
		{m.registers, m.registers, func(x vec.Reg) vec.Reg { return m.Div(m.Const(1), x) }},
		{m.registers, m.registers, func(x vec.Reg) vec.Reg { return m.Sqrt(x) }},
	} {
		handlers = append(handlers, func() { m.unary(h.to, h.from, h.f) })
	}
	for _, f := range []func(vec.Reg) vec.Reg{
		m.Exp, m.Log,
		func(x vec.Reg) vec.Reg { sin, _ := m.SinCos(x); return sin },
		func(x vec.Reg) vec.Reg { _, cos := m.SinCos(x); return cos },
	} {
		handlers = append(handlers, func() { m.longUnary(f) })
	}
	handlers = append(handlers, m.gates, func() { m.products(1) }, func() { m.products(2) })

	build.Label(string(next))
	opcode := build.GP32()
	build.MOVL(operand.Mem{Base: m.pc}, opcode)
	build.MOVL(operand.Mem{Base: m.pc, Disp: 4}, m.count.As32())
	build.ADDQ(operand.U8(8), m.pc)
	dispatch(opcode, 0, handlers, next)
	build.Label(string(end))
}

// dispatch finds the handler by bisection, and goes on to next after it.
func dispatch(opcode reg.Register, first int, handlers []func(), next operand.LabelRef) {
	if len(handlers) == 1 {
		handlers[0]()
		if first > 0 {
			build.JMP(next)
		}
		return
	}
	half, upper := len(handlers)/2, vec.NewLabel("upper")
	build.CMPL(opcode, operand.U8(first+half))
	build.JAE(upper)
	dispatch(opcode, first, handlers[:half], next)
	build.Label(string(upper))
	dispatch(opcode, first+half, handlers[half:], next)
}

// loop repeats body, which reads this many words of code, until count reaches zero.
func (m machine) loop(count reg.Register, words int, body func()) {
	top := vec.NewLabel("loop")
	build.Label(string(top))
	body()
	if words > 0 {
		build.ADDQ(operand.U8(4*words), m.pc)
	}
	build.DECQ(count)
	build.JNZ(top)
}

// vector returns the parts, one for each register, of the vector that a word of code addresses.
func (m machine) vector(base area, word int) []operand.Mem {
	offset := build.GP64()
	build.MOVL(operand.Mem{Base: m.pc, Disp: 4 * word}, offset.As32())
	return m.parts(base, offset)
}

// result is vector for the instruction's result. Its first word takes that one's place in the queue.
func (m machine) result(base area) []operand.Mem {
	offset := build.GP64()
	build.MOVQ(m.results[0], offset)
	for i := 1; i < lead; i++ {
		build.MOVQ(m.results[i], m.results[i-1])
	}
	build.MOVL(operand.Mem{Base: m.pc}, m.results[lead-1].As32())
	return m.parts(base, offset)
}

func (m machine) parts(base area, offset reg.Register) (parts []operand.Mem) {
	for i := range m.ways * width / m.Lanes {
		parts = append(parts, operand.Mem{Base: base.Register, Index: offset, Scale: uint8(m.ways), Disp: i * m.Bytes()})
	}
	return parts
}

func (m machine) load(base area, word int) (values []vec.Reg) {
	for _, part := range m.vector(base, word) {
		values = append(values, m.Load(part))
	}
	return values
}

func (m machine) store(parts []operand.Mem, values []vec.Reg) {
	for i, part := range parts {
		m.Store(part, values[i])
	}
}

func (m machine) term(sums []vec.Reg, word int, accumulate func(vec.Reg, vec.Op, vec.Op)) {
	a, b := m.vector(m.registers, word), m.vector(m.registers, word+1)
	for i, sum := range sums {
		accumulate(sum, a[i], b[i])
	}
}

func (m machine) shortSums(terms int, accumulate func(vec.Reg, vec.Op, vec.Op)) {
	m.loop(m.count, 2+2*terms, func() {
		sums := m.load(m.registers, 1)
		for i := range terms {
			m.term(sums, 2+2*i, accumulate)
		}
		m.store(m.result(m.registers), sums)
	})
}

// products are short sums whose c is zero, which spares a load.
func (m machine) products(terms int) {
	m.loop(m.count, 2+2*terms, func() {
		sums, b := m.load(m.registers, 2), m.vector(m.registers, 3)
		for i := range sums {
			sums[i] = m.Mul(sums[i], b[i])
		}
		for i := 1; i < terms; i++ {
			m.term(sums, 2+2*i, m.MulAddTo)
		}
		m.store(m.result(m.registers), sums)
	})
}

func (m machine) longSums(accumulate func(vec.Reg, vec.Op, vec.Op)) {
	m.loop(m.count, 0, func() {
		dst, sums, terms := m.result(m.registers), m.load(m.registers, 1), build.GP64()
		build.MOVL(operand.Mem{Base: m.pc, Disp: 8}, terms.As32())
		build.ADDQ(operand.U8(12), m.pc)
		m.loop(terms, 2, func() { m.term(sums, 0, accumulate) })
		m.store(dst, sums)
	})
}

func (m machine) unary(to, from area, f func(vec.Reg) vec.Reg) {
	m.loop(m.count, 2, func() {
		dst := m.result(to)
		for i, part := range m.vector(from, 1) {
			m.Store(dst[i], f(m.Load(part)))
		}
	})
}

// longUnary is unary on the registers for a long function, which it writes out for two ways at most.
func (m machine) longUnary(f func(vec.Reg) vec.Reg) {
	if m.ways <= 2 {
		m.unary(m.registers, m.registers, f)
		return
	}
	m.loop(m.count, 2, func() {
		dst, src, pairs := m.result(m.registers), m.vector(m.registers, 1), build.GP64()
		build.MOVQ(operand.U32(m.ways/2), pairs)
		m.loop(pairs, 0, func() {
			for i, part := range src[:2*width/m.Lanes] {
				m.Store(dst[i], f(m.Load(part)))
			}
			build.ADDQ(operand.U8(2*8*width/m.ways), dst[0].Index)
			build.ADDQ(operand.U8(2*8*width/m.ways), src[0].Index)
		})
	})
}

func (m machine) gates() {
	m.loop(m.count, 4, func() {
		dst, c, a, b := m.result(m.registers), m.vector(m.registers, 1), m.vector(m.registers, 2), m.vector(m.registers, 3)
		for i := range dst {
			m.Store(dst[i], m.Keep(m.Compare(a[i], vec.Greater, b[i]), c[i]))
		}
	})
}
