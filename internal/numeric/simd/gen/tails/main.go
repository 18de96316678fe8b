// Command tails generates the sum of a mixture's tails for package inference.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gpfit/gpfit/internal/numeric/simd/gen/vec"
)

//go:generate go run .

// The table has this many entries and then one of zeros, each of 1<<entryShift numbers.
const entries, entryShift = 1024, 1

func main() { vec.Generate("../../../../inference/tails", addTails) }

func addTails(v vec.ISA) {
	v.Func("addTails", "func(tail, density, slope, c, least, shift, variance, table []float64, weight, perSD float64)", func() {
		sums := []reg.Register{vec.Base("tail"), vec.Base("density"), vec.Base("slope")}
		c, least, shift, variance, table := vec.Base("c"), vec.Base("least"), vec.Base("shift"), vec.Base("variance"), vec.Base("table")
		v.Each(vec.Len("tail"), 1, func(at vec.Cursor) {
			perUnit := v.Div(v.Scalar("perSD"), v.Sqrt(v.Max(at.Load(least), at.Load(variance))))
			one := above(v, table, v.Mul(v.Sub(at.Load(c), at.Load(shift)), perUnit))
			other := above(v, table, v.Mul(v.Add(at.Load(c), at.Load(shift)), perUnit))
			weight := v.Scalar("weight")
			for k, sum := range sums {
				at.Store(sum, v.MulAdd(weight, v.Add(one[k], other[k]), at.Load(sum)))
				if k+1 < len(sums) {
					weight = v.Mul(weight, perUnit)
				}
			}
		})
	})
}

// above returns the tail, the density and its slope at so many steps.
func above(v vec.ISA, table reg.Register, steps vec.Reg) [3]vec.Reg {
	// Adding 2⁵² leaves the nearest whole number in the low bits. Min keeps it within the table, even for a NaN.
	size := v.Abs(steps)
	whole := v.Add(v.Min(size, v.Const(entries)), v.Const(1<<52))
	index := v.ShiftLeft(v.And(whole, v.Bits(2*entries-1)), entryShift)
	delta := v.Sub(size, v.Sub(whole, v.Const(1<<52)))
	tail, density := gather(v, table, index, 0), gather(v, table, index, 1)
	slope := v.ShiftLeft(density, 32)
	bend := v.Mul(delta, slope)
	v.MulSubTo(tail, delta, v.MulAdd(bend, v.Const(0.5), density))
	negative := v.Compare(steps, vec.Less, v.Const(0))
	return [3]vec.Reg{v.Select(negative, v.Sub(v.Const(1), tail), tail), v.Add(density, bend), v.Select(negative, v.Neg(slope), slope)}
}

func gather(v vec.ISA, table reg.Register, index vec.Reg, field int) vec.Reg {
	from, to := operand.Mem{Base: table, Index: index, Scale: 8, Disp: 8 * field}, v.Zero()
	if all := v.Compare(to, vec.Equal, to).Register; v.Wide() {
		build.VGATHERQPD(from, all, to)
	} else {
		build.VGATHERQPD(all, from, to)
	}
	return to
}
