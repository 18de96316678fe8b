// Command smallproduct generates the product of small unpacked matrices for package statespace.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gpfit/gpfit/internal/numeric/simd/gen/vec"
)

//go:generate go run .

func main() {
	vec.Generate("../../../../solver/statespace/product", func(v vec.ISA) {
		v.Func("addSmallProduct", "func(c []float64, scale float64, a, b []float64, rows, inner, cols int)", func() {
			p := product{v, vec.Base("c"), vec.Base("a"), vec.Word("rows"), vec.Word("inner"), vec.Word("cols"), v.Scalar("scale")}
			p.strips(3)
			p.strips(1)
		})
	})
}

type product struct {
	vec.ISA
	c, a, rows, inner, cols reg.Register
	scale                   vec.Reg
}

func skip(pointer, elements reg.Register) {
	build.LEAQ(operand.Mem{Base: pointer, Index: elements, Scale: 8}, pointer)
}

// strips works through the remaining rows, height at a time, while so many are left.
func (p product) strips(height int) {
	top, done := vec.NewLabel("strip"), vec.NewLabel("done")
	build.Label(string(top))
	build.CMPQ(p.rows, operand.U8(height))
	build.JL(done)
	p.Each(p.cols, 1, func(at vec.Cursor) { p.tile(at, height) })
	for range height {
		skip(p.a, p.inner)
		skip(p.c, p.cols)
	}
	build.SUBQ(operand.U8(height), p.rows)
	build.JMP(top)
	build.Label(string(done))
}

func (p product) tile(at vec.Cursor, height int) {
	sums := make([]vec.Reg, height)
	for i := range sums {
		sums[i] = p.Zero()
	}
	a, b, stride := build.GP64(), vec.Base("b"), build.GP64()
	build.MOVQ(p.a, a)
	build.MOVQ(p.inner, stride)
	build.SHLQ(operand.U8(3), stride)
	vec.Repeat(p.inner, func() {
		row := at.Load(b)
		for i, sum := range sums {
			entry := operand.Mem{Base: a}
			if i > 0 {
				entry.Index, entry.Scale = stride, uint8(i)
			}
			p.MulAddTo(sum, p.Broadcast(entry), row)
		}
		build.ADDQ(operand.U8(8), a)
		skip(b, p.cols)
	})
	// Short rows share a vector's span, so all are loaded before any is stored, lest a load wait for a store.
	c := build.GP64()
	build.MOVQ(p.c, c)
	for i, sum := range sums {
		sums[i] = p.MulAdd(sum, p.scale, at.Load(c))
		skip(c, p.cols)
	}
	build.MOVQ(p.c, c)
	for _, sum := range sums {
		at.Store(c, sum)
		skip(c, p.cols)
	}
}
