package lanes

import "math"

// vectorAt returns the vector that a word of code addresses.
func (r *results) vectorAt(area []float64, offset uint32) *Vector {
	return (*Vector)(area[offset/8*r.ways:])
}

// interpretGo runs the code steps times. Frames begin at the given elements of input and tape,
// and move by the strides.
func interpretGo(code []uint32, registers, input, tape []float64, inputAt, inputStride, tapeAt, tapeStride, steps int) {
	interpretWay(code, 1, registers, input, tape, inputAt, inputStride, tapeAt, tapeStride, steps)
}

// interpretWay takes the first vector of each slot, which has so many.
func interpretWay(code []uint32, ways uint32, registers, input, tape []float64, inputAt, inputStride, tapeAt, tapeStride, steps int) {
	for k := range steps {
		in, out := input[inputAt+k*inputStride:], tape[tapeAt+k*tapeStride:]
		to := results{offsets: [lead]uint32(code), ways: ways}
		for rest := code[lead:]; opcode(rest[0]) != opEnd; {
			op, count := opcode(rest[0]), int(rest[1])
			rest = rest[2:]
			switch op {
			case opLoadInput:
				rest = to.move(rest, count, registers, in)
			case opLoadTape:
				rest = to.move(rest, count, registers, out)
			case opStoreTape:
				rest = to.move(rest, count, out, registers)
			case opGate:
				rest = to.gate(rest, count, registers)
			case opReciprocal, opSqrt, opExp, opLog, opSin, opCos:
				rest = to.apply(rest, count, registers, functions[op])
			case opProduct1, opProduct2:
				rest = to.sum(rest, count, registers, op-opGate)
			default:
				rest = to.sum(rest, count, registers, op)
			}
		}
	}
}

// interpretSeveralGo runs code that has no tape on slots of several vectors.
func interpretSeveralGo(code []uint32, ways uint32, registers, input []float64, inputStride, steps int) {
	for way := range int(ways) {
		interpretWay(code, ways, registers[way*Width:], input[min(way*Width, len(input)):], nil, 0, inputStride, 0, 0, steps)
	}
}

func interpretTwoGo(code []uint32, registers, input []float64, inputStride, steps int) {
	interpretSeveralGo(code, 2, registers, input, inputStride, steps)
}

func interpretFourGo(code []uint32, registers, input []float64, inputStride, steps int) {
	interpretSeveralGo(code, 4, registers, input, inputStride, steps)
}

// results holds the offsets of the next few instructions' results.
type results struct {
	offsets [lead]uint32
	done    uint
	ways    uint32
}

// next takes an instruction's first word, and returns the offset of its own result.
func (r *results) next(word uint32) (offset uint32) {
	offset, r.offsets[r.done%lead] = r.offsets[r.done%lead], word
	r.done++
	return offset
}

var functions = [...]func(float64) float64{
	opReciprocal: func(x float64) float64 { return 1 / x },
	opSqrt:       math.Sqrt, opExp: math.Exp, opLog: math.Log, opSin: math.Sin, opCos: math.Cos,
}

func (r *results) move(code []uint32, count int, to, from []float64) []uint32 {
	for i := range count {
		*r.vectorAt(to, r.next(code[2*i])) = *r.vectorAt(from, code[2*i+1])
	}
	return code[2*count:]
}

func (r *results) apply(code []uint32, count int, registers []float64, f func(float64) float64) []uint32 {
	for i := range count {
		dst := r.vectorAt(registers, r.next(code[2*i]))
		for l, x := range r.vectorAt(registers, code[2*i+1]) {
			dst[l] = f(x)
		}
	}
	return code[2*count:]
}

func (r *results) gate(code []uint32, count int, registers []float64) []uint32 {
	for range count {
		dst, a, b := r.vectorAt(registers, r.next(code[0])), r.vectorAt(registers, code[2]), r.vectorAt(registers, code[3])
		for l, c := range r.vectorAt(registers, code[1]) {
			if !(a[l] > b[l]) {
				c = 0
			}
			dst[l] = c
		}
		code = code[4:]
	}
	return code
}

// sum keeps eight lanes in variables, which the compiler keeps in registers.
func (r *results) sum(code []uint32, count int, registers []float64, op opcode) []uint32 {
	for range count {
		dst, c, terms := r.vectorAt(registers, r.next(code[0])), r.vectorAt(registers, code[1]), int(op%4)
		if code = code[2:]; terms == 0 {
			terms, code = int(code[0]), code[1:]
		}
		for l := 0; l < Width; l += 8 {
			s0, s1, s2, s3, s4, s5, s6, s7 := c[l], c[l+1], c[l+2], c[l+3], c[l+4], c[l+5], c[l+6], c[l+7]
			for i := range terms {
				a, b := (*[8]float64)(r.vectorAt(registers, code[2*i])[l:]), (*[8]float64)(r.vectorAt(registers, code[2*i+1])[l:])
				if op <= opAdd {
					s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
					s4, s5, s6, s7 = s4+a[4]*b[4], s5+a[5]*b[5], s6+a[6]*b[6], s7+a[7]*b[7]
				} else {
					s0, s1, s2, s3 = s0-a[0]*b[0], s1-a[1]*b[1], s2-a[2]*b[2], s3-a[3]*b[3]
					s4, s5, s6, s7 = s4-a[4]*b[4], s5-a[5]*b[5], s6-a[6]*b[6], s7-a[7]*b[7]
				}
			}
			dst[l], dst[l+1], dst[l+2], dst[l+3], dst[l+4], dst[l+5], dst[l+6], dst[l+7] = s0, s1, s2, s3, s4, s5, s6, s7
		}
		code = code[2*terms:]
	}
	return code
}
