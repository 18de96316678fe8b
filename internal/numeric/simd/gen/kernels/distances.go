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

// byCount emits body once for each number of coordinates, and runs the one for len(coords).
func byCount(v vec.ISA, body func(coords []coordinate)) {
	done := vec.NewLabel("done")
	for count := group; count > 0; count-- {
		next := vec.NewLabel("fewer")
		build.CMPQ(vec.Len("coords"), operand.U8(count))
		build.JNE(next)
		coords := make([]coordinate, count)
		for c := range coords {
			coords[c] = coordinate{v.Broadcast(element("a", c, "i")), build.GP64()}
			build.LEAQ(element("b", c, "j"), coords[c].run)
		}
		body(coords)
		build.JMP(done)
		build.Label(string(next))
	}
	build.Label(string(done))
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
