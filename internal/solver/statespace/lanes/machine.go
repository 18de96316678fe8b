package lanes

import (
	"cmp"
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

func broadcast(dst *Vector, x float64) {
	for l := range dst {
		dst[l] = x
	}
}

// Load readies a program for this many steps, with a zero state. Input and Tape keep their
// contents unless they have to grow.
func (m *Machine) Load(p *Program, uniforms []float64, steps int) {
	m.program, m.registers = p, sized(m.registers, p.registers)
	m.State, m.Input, m.Tape = m.registers[:p.State], sized(m.Input, steps*p.Input), sized(m.Tape, steps*p.Tape)
	clear(m.State)
	for _, c := range p.constants {
		broadcast(&m.registers[c.register], c.value)
	}
	for _, u := range p.uniforms {
		broadcast(&m.registers[u[0]], uniforms[u[1]])
	}
	interpret(p.setup, Flat(m.registers), nil, nil, 0, 0, 0, 0, 1)
}

// Switch goes on with another program of the same frames, from the present state.
func (m *Machine) Switch(p *Program, uniforms []float64, steps int) {
	m.saved = append(m.saved[:0], m.State...)
	m.Load(p, uniforms, steps)
	copy(m.State, m.saved)
}

// Run does the first steps, in the program's order.
func (m *Machine) Run(ctx context.Context, steps int) error { return m.Resume(ctx, 0, steps) }

// Resume is Run where some steps are done.
func (m *Machine) Resume(ctx context.Context, done, steps int) error {
	p := m.program
	input, tape := Flat(m.Input[:steps*p.Input]), Flat(m.Tape[:steps*p.Tape])
	for done < steps {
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
		in, out := p.Input*Width, p.Tape*Width
		interpret(code, Flat(m.registers), input, tape, at*in, stride*in, at*out, stride*out, n)
		done = end
	}
	return nil
}

// ResumeTwo is Resume for two machines with one program, which goes forward and has no tape. Most of an instruction's
// time goes to reading it, and they share that.
func ResumeTwo(ctx context.Context, m [2]*Machine, done, steps [2]int) error {
	p := m[0].program
	if p != m[1].program || p.Tape > 0 || p.Backward {
		panic("lanes: these machines cannot run together")
	}
	code, stride := p.step, 1
	if p.unrolled != nil {
		code, stride = p.unrolled, unroll
	}
	for ctx.Err() == nil {
		n := min(min(steps[0]-done[0], steps[1]-done[1])/stride, stepsAtOnce(code))
		if n <= 0 {
			break
		}
		input := func(k int) []float64 { return Flat(m[k].Input[done[k]*p.Input : steps[k]*p.Input]) }
		interpretTwo(code, Flat(m[0].registers), input(0), Flat(m[1].registers), input(1), stride*p.Input*Width, n)
		done[0], done[1] = done[0]+n*stride, done[1]+n*stride
	}
	return cmp.Or(m[0].Resume(ctx, done[0], steps[0]), m[1].Resume(ctx, done[1], steps[1]))
}

// stepsAtOnce bounds a call, since Go cannot preempt assembly.
func stepsAtOnce(code []uint32) int { return 1 + 1<<19/len(code) }
