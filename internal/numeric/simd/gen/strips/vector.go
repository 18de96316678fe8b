package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gpfit/gpfit/internal/numeric/simd/gen/vec"
)

// Products with one vector wait on memory, so they read several strips at once, and well ahead.
const (
	streams     = 4
	streamAhead = 16 * column
)

// loadRows loads the elements of a vector that face some strips.
func loadRows(v vec.ISA, x reg.Register, strips int) []vec.Reg {
	var rows []vec.Reg
	for offset := 0; offset < strips*column; offset += v.Bytes() {
		rows = append(rows, v.Load(at(x, offset)))
	}
	return rows
}

func nextColumn(strips []reg.Register) {
	for _, s := range strips {
		build.PREFETCHT0(at(s, streamAhead))
	}
	advance(column, strips...)
}

func stripsSubVec(v vec.ISA) {
	perStrip := height / v.Lanes
	v.Func("stripsSubVec", "func(y []float64, a [][]float64, col int, x []float64)", func() {
		y, list := vec.Base("y"), vec.Base("a")
		group := func(strips int) {
			a, x, acc := columnsOf(list, strips, "col"), vec.Base("x"), loadRows(v, y, strips)
			vec.Repeat(vec.Len("x"), func() {
				xk := v.Broadcast(at(x, 0))
				for i := range acc {
					v.MulSubTo(acc[i], xk, at(a[i/perStrip], i%perStrip*v.Bytes()))
				}
				advance(8, x)
				nextColumn(a)
			})
			for i := range acc {
				v.Store(at(y, i*v.Bytes()), acc[i])
			}
			advance(strips*column, y)
			advance(strips*header, list)
		}
		flushing(func() { inGroups(vec.Len("a"), streams, group) })
	})
}

func stripsAddScaled(v vec.ISA) {
	perStrip := height / v.Lanes
	v.Func("stripsAddScaled", "func(sum []float64, a [][]float64, col int, x []float64)", func() {
		x, list := vec.Base("x"), vec.Base("a")
		group := func(strips int) {
			a, sum, rows := columnsOf(list, strips, "col"), vec.Base("sum"), loadRows(v, x, strips)
			columns := vec.Len("sum")
			build.SHRQ(operand.U8(3), columns)
			vec.Repeat(columns, func() {
				for p, acc := range loadRows(v, sum, 1) {
					for s := range a {
						v.MulAddTo(acc, rows[s*perStrip+p], at(a[s], p*v.Bytes()))
					}
					v.Store(at(sum, p*v.Bytes()), acc)
				}
				advance(column, sum)
				nextColumn(a)
			})
			advance(strips*column, x)
			advance(strips*header, list)
		}
		flushing(func() { inGroups(vec.Len("a"), streams, group) })
	})
}

// transpose works in 4×4 quarters on both instruction sets: loading halves of registers does
// half of the shuffling for free.
func transpose(v vec.ISA) {
	const signature = "func(dst []float64, dstStride, dstStep int, src []float64, srcStride, srcStep, tiles int)"
	v.Func("transpose", signature, func() {
		dst, src := rowsOf("dst"), rowsOf("src")
		vec.Repeat(vec.Word("tiles"), func() {
			for i := 0; i < height; i += 4 {
				for j := 0; j < height; j += 2 {
					pair := func(row int) vec.Reg {
						r := build.YMM()
						build.VBROADCASTF128(src.at(row, j), r)
						build.VINSERTF128(operand.U8(1), src.at(row+2, j), r, r)
						return r
					}
					even, odd, out := pair(i), pair(i+1), build.YMM()
					build.VUNPCKLPD(odd, even, out)
					build.VMOVUPD(out, dst.at(j, i))
					build.VUNPCKHPD(odd, even, out)
					build.VMOVUPD(out, dst.at(j+1, i))
				}
			}
			dst.step()
			src.step()
		})
	})
}

// rows addresses eight rows from two pointers, four rows apart.
type rows struct {
	name           string
	half           [2]reg.Register
	stride, triple reg.Register // in bytes
}

func rowsOf(name string) rows {
	r := rows{name, [2]reg.Register{vec.Base(name), build.GP64()}, vec.Word(name + "Stride"), build.GP64()}
	build.SHLQ(operand.U8(3), r.stride)
	build.LEAQ(operand.Mem{Base: r.stride, Index: r.stride, Scale: 2}, r.triple)
	build.LEAQ(operand.Mem{Base: r.half[0], Index: r.stride, Scale: 4}, r.half[1])
	return r
}

func (r rows) at(i, j int) operand.Mem {
	m := at(r.half[i/4], 8*j)
	switch i % 4 {
	case 1, 2:
		return m.Idx(r.stride, uint8(i%4))
	case 3:
		return m.Idx(r.triple, 1)
	}
	return m
}

func (r rows) step() {
	step := vec.Word(r.name + "Step")
	for _, p := range r.half {
		build.LEAQ(operand.Mem{Base: p, Index: step, Scale: 8}, p)
	}
}
