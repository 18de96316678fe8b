package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gpfit/gpfit/internal/numeric/simd/gen/vec"
)

// group is the most coordinates that one call takes: as many as AVX2 has registers for.
const group = 4

// coordinate is one coordinate of point i of a, and of the run of points of b from j.
type coordinate struct {
	point vec.Reg
	run   reg.Register
}

// eachCount emits body once for each number of coordinates, and runs the one for the length of a parameter.
func eachCount(param string, body func(count int)) {
	done := vec.NewLabel("done")
	for count := group; count > 0; count-- {
		next := vec.NewLabel("fewer")
		build.CMPQ(vec.Len(param), operand.U8(count))
		build.JNE(next)
		body(count)
		build.JMP(done)
		build.Label(string(next))
	}
	build.Label(string(done))
}

// byCount is eachCount for the coordinates that coords lists.
func byCount(v vec.ISA, body func(coords []coordinate)) {
	eachCount("coords", func(count int) {
		coords := make([]coordinate, count)
		for c := range coords {
			coords[c] = coordinate{v.Broadcast(element("a", c, "i")), build.GP64()}
			build.LEAQ(element("b", c, "j"), coords[c].run)
		}
		body(coords)
	})
}

// element addresses columns[coords[c]][index].
func element(columns string, c int, index string) operand.Mem {
	column := build.GP64()
	build.MOVQ(operand.Mem{Base: vec.Base("coords"), Disp: 8 * c}, column)
	build.LEAQ(operand.Mem{Base: column, Index: column, Scale: 2}, column) // a slice header is three words
	build.MOVQ(operand.Mem{Base: vec.Base(columns), Index: column, Scale: 8}, column)
	return operand.Mem{Base: column, Index: vec.Word(index), Scale: 8}
}

func distances(v vec.ISA) {
	v.Func("AddSquares", "func(r2, scale []float64, a, b [][]float64, coords []int, i, j int)", func() {
		byCount(v, func(coords []coordinate) {
			r2, scales := vec.Base("r2"), make([]vec.Reg, len(coords))
			for c := range scales {
				scales[c] = v.Broadcast(operand.Mem{Base: vec.Base("scale"), Disp: 8 * c})
			}
			v.Each(vec.Len("r2"), 1, func(at vec.Cursor) {
				sum := at.Load(r2)
				for c, x := range coords {
					u := v.Mul(v.Sub(x.point, at.Load(x.run)), scales[c])
					v.MulAddTo(sum, u, u)
				}
				at.Store(r2, sum)
			})
		})
	})
	v.Func("AddWeightedSquares", "func(sums, w []float64, a, b [][]float64, coords []int, i, j int)", func() {
		byCount(v, func(coords []coordinate) {
			w, sums := vec.Base("w"), make([]vec.Reg, len(coords))
			for c := range sums {
				sums[c] = v.Zero()
			}
			v.Each(vec.Len("w"), 1, func(at vec.Cursor) {
				weight := at.Load(w)
				for c, x := range coords {
					delta := v.Sub(x.point, at.Load(x.run))
					v.MulAddTo(sums[c], v.Mul(weight, delta), delta)
				}
			})
			out := vec.Base("sums")
			for c := range sums {
				total, at := v.Sum(sums[c]), operand.Mem{Base: out, Disp: 8 * c}
				build.VADDSD(at, total, total)
				build.VMOVSD(total, at)
			}
		})
	})
}

// stripSquares keeps a strip of points in registers, while the others pass by.
func stripSquares(v vec.ISA) {
	const height = 8
	v.Func("StripSquares", "func(r2 []float64, x [][]float64, i, j int)", func() {
		eachCount("x", func(count int) {
			r2, left, index := vec.Base("r2"), vec.Len("r2"), vec.Word("j")
			columns, points := make([]reg.Register, count), make([][]vec.Reg, count)
			for c := range columns {
				columns[c] = build.GP64()
				build.MOVQ(operand.Mem{Base: vec.Base("x"), Disp: 24 * c}, columns[c])
				for lane := 0; lane < height; lane += v.Lanes {
					points[c] = append(points[c], v.Load(operand.Mem{Base: columns[c], Index: vec.Word("i"), Scale: 8, Disp: 8 * lane}))
				}
			}
			build.SHRQ(operand.U8(3), left)
			vec.Repeat(left, func() {
				sums := make([]vec.Reg, height/v.Lanes)
				for c, column := range columns {
					other := v.Broadcast(operand.Mem{Base: column, Index: index, Scale: 8})
					for part, point := range points[c] {
						if u := v.Sub(point, other); c == 0 {
							sums[part] = v.Mul(u, u)
						} else {
							v.MulAddTo(sums[part], u, u)
						}
					}
				}
				for part, sum := range sums {
					v.Store(operand.Mem{Base: r2, Disp: part * v.Bytes()}, sum)
				}
				build.ADDQ(operand.U32(8*height), r2)
				build.INCQ(index)
			})
		})
	})
}
