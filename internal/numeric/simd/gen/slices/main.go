// Command slices generates the elementwise routines and reductions of package simd.
package main

import (
	"github.com/mmcloughlin/avo/build"

	"github.com/gpfit/gpfit/internal/numeric/simd/gen/vec"
)

//go:generate go run .

func main() {
	vec.Generate("../../slices", func(v vec.ISA) {
		unary(v, "exp", v.Exp)
		unary(v, "sqrt", func(x vec.Reg) vec.Reg { return v.Sqrt(x) })
		sinCos(v)
		scalings(v)
		products(v)
		reductions(v)
	}, "exp")
}

func unary(v vec.ISA, name string, f func(vec.Reg) vec.Reg) {
	v.Func(name, "func(dst, x []float64)", func() {
		dst, x := vec.Base("dst"), vec.Base("x")
		v.Each(vec.Len("x"), 1, func(at vec.Cursor) { at.Store(dst, f(at.Load(x))) })
	})
}

func sinCos(v vec.ISA) {
	v.Func("sinCos", "func(sin, cos, x []float64)", func() {
		sin, cos, x := vec.Base("sin"), vec.Base("cos"), vec.Base("x")
		v.Each(vec.Len("x"), 1, func(at vec.Cursor) {
			s, c := v.SinCos(at.Load(x))
			at.Store(sin, s)
			at.Store(cos, c)
		})
	})
}

func scalings(v vec.ISA) {
	const signature = "func(dst []float64, a float64, x []float64)"
	v.Func("scale", signature, func() {
		dst, a, x := vec.Base("dst"), v.Scalar("a"), vec.Base("x")
		v.Each(vec.Len("x"), 4, func(at vec.Cursor) { at.Store(dst, v.Mul(a, at.Load(x))) })
	})
	v.Func("axpy", signature, func() {
		dst, a, x := vec.Base("dst"), v.Scalar("a"), vec.Base("x")
		v.Each(vec.Len("x"), 4, func(at vec.Cursor) {
			sum := at.Load(dst)
			v.MulAddTo(sum, a, at.Load(x))
			at.Store(dst, sum)
		})
	})
}

func products(v vec.ISA) {
	const signature = "func(dst, x, y []float64)"
	v.Func("mul", signature, func() {
		dst, x, y := vec.Base("dst"), vec.Base("x"), vec.Base("y")
		v.Each(vec.Len("x"), 4, func(at vec.Cursor) { at.Store(dst, v.Mul(at.Load(x), at.Load(y))) })
	})
	v.Func("mulAdd", signature, func() {
		dst, x, y := vec.Base("dst"), vec.Base("x"), vec.Base("y")
		v.Each(vec.Len("x"), 4, func(at vec.Cursor) {
			sum := at.Load(dst)
			v.MulAddTo(sum, at.Load(x), at.Load(y))
			at.Store(dst, sum)
		})
	})
}

func reductions(v vec.ISA) {
	// Four accumulators hide the latency of an addition.
	total := func(add func(acc vec.Reg, at vec.Cursor)) {
		acc := []vec.Reg{v.Zero(), v.Zero(), v.Zero(), v.Zero()}
		v.Each(vec.Len("x"), len(acc), func(at vec.Cursor) { add(acc[at.Slot], at) })
		vec.Return(v.Sum(v.Add(v.Add(acc[0], acc[1]), v.Add(acc[2], acc[3]))))
	}
	v.Func("dot", "func(x, y []float64) float64", func() {
		x, y := vec.Base("x"), vec.Base("y")
		total(func(acc vec.Reg, at vec.Cursor) { v.MulAddTo(acc, at.Load(x), at.Load(y)) })
	})
	v.Func("sum", "func(x []float64) float64", func() {
		x := vec.Base("x")
		total(func(acc vec.Reg, at vec.Cursor) { v.AddTo(acc, at.Load(x)) })
	})
	v.Func("maxAbs", "func(x []float64) float64", func() {
		x, largest := vec.Base("x"), v.Zero()
		v.Each(vec.Len("x"), 1, func(at vec.Cursor) { build.VMAXPD(largest, v.Abs(at.Load(x)), largest) })
		vec.Return(v.Reduce(build.VMAXPD, largest))
	})
}
