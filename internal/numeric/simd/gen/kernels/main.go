// Command kernels generates the vector loops of package kernel/loops. Their portable twins, in that
// package's loops_portable.go, say what each one computes.
package main

import (
	"github.com/gpfit/gpfit/internal/numeric/simd/gen/vec"
)

//go:generate go run .

// These agree with the constants of package loops.
const (
	negligible = 1e-100
	lastDecay  = 230 // exp(−lastDecay) is about negligible
	nearZero   = 1e-90
)

func main() {
	vec.Generate("../../../../kernel/loops/loops", func(v vec.ISA) {
		differences(v)
		products(v)
		distances(v)
		profiles(v)
		stripSquares(v)
	})
}

func differences(v vec.ISA) {
	v.Func("ScaledDifference", "func(dst, x, y []float64, scale float64)", func() {
		dst, x, y, scale := vec.Base("dst"), vec.Base("x"), vec.Base("y"), v.Scalar("scale")
		v.Each(vec.Len("dst"), 2, func(at vec.Cursor) { at.Store(dst, v.Mul(scale, v.Sub(at.Load(x), at.Load(y)))) })
	})
	v.Func("ScaledOffset", "func(dst, x []float64, origin, scale float64)", func() {
		dst, x, origin, scale := vec.Base("dst"), vec.Base("x"), v.Scalar("origin"), v.Scalar("scale")
		v.Each(vec.Len("dst"), 2, func(at vec.Cursor) { at.Store(dst, v.Mul(scale, v.Sub(at.Load(x), origin))) })
	})
}

func products(v vec.ISA) {
	v.Func("FlushedProduct", "func(dst, x, y []float64)", func() {
		dst, x, y := vec.Base("dst"), vec.Base("x"), vec.Base("y")
		v.Each(vec.Len("dst"), 2, func(at vec.Cursor) {
			product := v.Mul(at.Load(x), at.Load(y))
			at.Store(dst, v.Keep(v.Compare(v.Abs(product), vec.NotLess, v.Const(negligible)), product))
		})
	})
	v.Func("Dot3", "func(x, y, z []float64) float64", func() {
		x, y, z := vec.Base("x"), vec.Base("y"), vec.Base("z")
		sums := []vec.Reg{v.Zero(), v.Zero()}
		v.Each(vec.Len("x"), len(sums), func(at vec.Cursor) {
			v.MulAddTo(sums[at.Slot], v.Mul(at.Load(x), at.Load(y)), at.Load(z))
		})
		vec.Return(v.Sum(v.Add(sums[0], sums[1])))
	})
}
