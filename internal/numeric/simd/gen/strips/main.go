// Command strips generates the matrix microkernels of package simd. Their contracts are in strips.go there.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gpfit/gpfit/internal/numeric/simd/gen/vec"
)

//go:generate go run .

const (
	height = 8          // rows in a strip
	column = 8 * height // bytes in a strip's column: one cache line
	header = 24         // bytes in a slice header
)

func main() {
	vec.Generate("../../strips", func(v vec.ISA) {
		tileSub(v)
		tileSolve(v, "tileForward", false)
		tileSolve(v, "tileBackward", true)
		stripsSubVec(v)
		stripsAddScaled(v)
		transpose(v)
	}, "tileSub")
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func advance(bytes int, pointers ...reg.Register) {
	for _, p := range pointers {
		build.ADDQ(operand.U32(bytes), p)
	}
}

// flushing emits body with subnormal inputs and results taken as zero, since each costs a
// microcode assist of over a hundred cycles. Go's own mode is restored afterwards.
func flushing(body func()) {
	const flushToZero, denormalsAreZero = 1 << 15, 1 << 6
	saved, mode := build.AllocLocal(8), build.GP32()
	build.VSTMXCSR(saved)
	build.MOVL(saved, mode)
	build.ORL(operand.U32(flushToZero|denormalsAreZero), mode)
	build.MOVL(mode, saved.Offset(4))
	build.VLDMXCSR(saved.Offset(4))
	body()
	build.VLDMXCSR(saved)
}

// inGroups emits body for groups of up to most strips, until left of them are done.
func inGroups(left reg.Register, most int, body func(strips int)) {
	for strips := most; strips > 0; strips-- {
		top, smaller := vec.NewLabel("group"), vec.NewLabel("smaller")
		build.Label(string(top))
		build.CMPQ(left, operand.U8(strips))
		build.JL(smaller)
		body(strips)
		build.SUBQ(operand.U8(strips), left)
		build.JMP(top)
		build.Label(string(smaller))
	}
}

// columnOf returns the address, in strip s of a list, of the column that an int parameter names.
func columnOf(list reg.Register, s int, param string) reg.Register {
	p := vec.Word(param)
	build.SHLQ(operand.U8(6), p)
	build.ADDQ(at(list, s*header), p)
	return p
}

func columnsOf(list reg.Register, strips int, param string) []reg.Register {
	pointers := make([]reg.Register, strips)
	for s := range pointers {
		pointers[s] = columnOf(list, s, param)
	}
	return pointers
}
