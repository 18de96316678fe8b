// Command nearby generates the scan of a leaf for package nearby.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gpfit/gpfit/internal/numeric/simd/gen/vec"
)

//go:generate go run .

const leafSize = 32

func main() {
	vec.Generate("../../../nearby/scan", func(v vec.ISA) {
		scan(v, "scan", "point", false)
		scan(v, "scanBox", "point, half", true)
		narrow(v)
	})
}

// squares returns the squared distances of a leaf's points. It does not fuse its multiplications, so that every path
// breaks ties alike.
func squares(v vec.ISA, box bool) []vec.Reg {
	leaf, sides := vec.Base("leaf"), []reg.Register{vec.Base("point")}
	if box {
		sides = append(sides, vec.Base("half"))
	}
	sums := make([]vec.Reg, leafSize/v.Lanes)
	for i := range sums {
		sums[i] = v.Zero()
	}
	vec.Repeat(vec.Len("point"), func() {
		var at []vec.Reg
		for _, side := range sides {
			at = append(at, v.Broadcast(operand.Mem{Base: side}))
			build.ADDQ(operand.U32(8), side)
		}
		for i, sum := range sums {
			delta := v.Sub(at[0], operand.Mem{Base: leaf, Disp: i * v.Bytes()})
			if box {
				delta = v.Max(v.Const(0), v.Sub(v.Abs(delta), at[1]))
			}
			v.AddTo(sum, v.Mul(delta, delta))
		}
		build.ADDQ(operand.U32(8*leafSize), leaf)
	})
	return sums
}

func narrow(v vec.ISA) {
	v.Func("narrow", "func(gaps, leaf, point []float64) float64", func() {
		sums, gaps := squares(v, false), vec.Base("gaps")
		for i := range sums {
			at := operand.Mem{Base: gaps, Disp: i * v.Bytes()}
			sums[i] = v.Min(sums[i], at) // the gap, where the leaf has NaN
			v.Store(at, sums[i])
		}
		for len(sums) > 1 {
			sums = append(sums[2:], v.Max(sums[0], sums[1]))
		}
		vec.Return(v.Reduce(build.VMAXPD, sums[0]))
	})
}

func scan(v vec.ISA, name, place string, box bool) {
	v.Func(name, "func(r2, leaf, "+place+" []float64, bound float64) uint32", func() {
		sums, r2 := squares(v, box), vec.Base("r2")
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
