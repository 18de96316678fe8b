package lanes

import (
	"context"
	"unsafe"
)

// Width is the number of lanes.
const Width = 8

const vectorBytes = 8 * Width

// Vector holds one number for each lane.
type Vector = [Width]float64

// Machine runs programs for one goroutine. Its zero value is ready.
// Slot s of step k is Input[k·Frames.Input+s], and likewise on the Tape.
type Machine struct {
	State, Input, Tape []Vector

	program          *Program
	ways             int
	registers, saved []Vector
}

// sized returns n vectors that begin on a cache line, in the old memory if that is large enough.
func sized(old []Vector, n int) []Vector {
	if n <= cap(old) {
		return old[:n]
	}
	const line = 8
	memory := make([]float64, n*Width+line)
	skip := -uintptr(unsafe.Pointer(&memory[0])) / 8 % line
	return unsafe.Slice((*Vector)(unsafe.Pointer(&memory[skip])), n)
}

// Flat returns the numbers of some vectors, in their memory.
func Flat(v []Vector) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(v))), len(v)*Width)
}

// Load readies a program for this many steps, with a zero state. Input and Tape keep their
// contents unless they have to grow.
func (m *Machine) Load(p *Program, uniforms []float64, steps int) { m.LoadWays(p, 1, uniforms, steps) }

// LoadWays is Load with one, two or four vectors in each slot, so that slot s begins at s·ways. Most of a short
// instruction's time goes to reading it and to waiting for the one before, and they share that. With more than
// one, the program must go forward and have no tape.
func (m *Machine) LoadWays(p *Program, ways int, uniforms []float64, steps int) {
	if ways != 1 && (ways != 2 && ways != 4 || p.Tape > 0 || p.Backward) {
		panic("lanes: this program cannot run in so many ways")
	}
	m.program, m.ways, m.registers = p, ways, sized(m.registers, p.registers*ways)
	m.State, m.Input, m.Tape = m.registers[:p.State*ways], sized(m.Input, steps*p.Input*ways), sized(m.Tape, steps*p.Tape)
	clear(m.State)
	for _, c := range p.constants {
		m.broadcast(c.register, c.value)
	}
	for _, u := range p.uniforms {
		m.broadcast(u[0], uniforms[u[1]])
	}
	m.interpret(p.setup, nil, nil, 0, 0, 1)
}

func (m *Machine) broadcast(register int, x float64) {
	numbers := Flat(m.registers[register*m.ways:][:m.ways])
	for l := range numbers {
		numbers[l] = x
	}
}

// interpret runs code so many times, from one step on and by a stride of steps.
func (m *Machine) interpret(code []uint32, input, tape []float64, at, stride, times int) {
	in, out := m.program.Input*m.ways*Width, m.program.Tape*Width
	switch m.ways {
	case 1:
		interpret(code, Flat(m.registers), input, tape, at*in, stride*in, at*out, stride*out, times)
	case 2:
		interpretTwo(code, Flat(m.registers), input[at*in:], stride*in, times)
	default:
		interpretFour(code, Flat(m.registers), input[at*in:], stride*in, times)
	}
}

// Switch goes on with another program of the same frames, from the present state.
func (m *Machine) Switch(p *Program, uniforms []float64, steps int) {
	m.saved = append(m.saved[:0], m.State...)
	m.LoadWays(p, m.ways, uniforms, steps)
	copy(m.State, m.saved)
}

// Run does the first steps, in the program's order.
func (m *Machine) Run(ctx context.Context, steps int) error {
	p := m.program
	input, tape := Flat(m.Input[:steps*p.Input*m.ways]), Flat(m.Tape[:steps*p.Tape])
	for done := 0; done < steps; {
		if err := ctx.Err(); err != nil {
			return err
		}
		code, stride := p.step, 1
		if p.unrolled != nil && steps-done >= unroll {
			code, stride = p.unrolled, unroll
		}
		n := min((steps-done)/stride, stepsAtOnce(code))
		at, end := done, done+n*stride
		if p.Backward {
			at, stride = steps-done-stride, -stride
		}
		m.interpret(code, input, tape, at, stride, n)
		done = end
	}
	return nil
}

// stepsAtOnce bounds a call, since Go cannot preempt assembly.
func stepsAtOnce(code []uint32) int { return 1 + 1<<19/len(code) }
