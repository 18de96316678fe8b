// Command nearby generates the scan of a leaf for package nearby.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/gpfit/gpfit/internal/numeric/simd/gen/vec"
)

//go:generate go run .

const leafSize = 32

func main() { vec.Generate("../../../nearby/scan", scan) }

// scan does not fuse its multiplications, so that every path breaks ties alike.
func scan(v vec.ISA) {
	v.Func("scan", "func(r2, leaf, point []float64, bound float64) uint32", func() {
		r2, leaf, point := vec.Base("r2"), vec.Base("leaf"), vec.Base("point")
		sums := make([]vec.Reg, leafSize/v.Lanes)
		for i := range sums {
			sums[i] = v.Zero()
		}
		vec.Repeat(vec.Len("point"), func() {
			x := v.Broadcast(operand.Mem{Base: point})
			for i, sum := range sums {
				delta := v.Sub(x, operand.Mem{Base: leaf, Disp: i * v.Bytes()})
				v.AddTo(sum, v.Mul(delta, delta))
			}
			build.ADDQ(operand.U32(8), point)
			build.ADDQ(operand.U32(8*leafSize), leaf)
		})
		bound, within := v.Scalar("bound"), build.GP32()
		build.XORL(within, within)
		for i, sum := range sums {
			v.Store(operand.Mem{Base: r2, Disp: i * v.Bytes()}, sum)
			bits, mask := build.GP32(), v.Compare(sum, vec.LessEqual, bound)
			if v.Wide() {
				build.KMOVW(mask.Register, bits)
			} else {
				build.VMOVMSKPD(mask.Register, bits)
			}
			build.SHLL(operand.U8(i*v.Lanes), bits)
			build.ORL(bits, within)
		}
		build.Store(within, build.ReturnIndex(0))
	})
}
