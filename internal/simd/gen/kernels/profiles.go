package main

import (
	"github.com/mmcloughlin/avo/build"

	"github.com/gpfit/gpfit/internal/simd/gen/vec"
)

func profiles(v vec.ISA) {
	v.Func("decay", "func(dst, x []float64, rate float64)", func() {
		dst, x, rate := vec.Base("dst"), vec.Base("x"), v.Scalar("rate")
		v.Each(vec.Len("dst"), 1, func(at vec.Cursor) { at.Store(dst, decay(v, v.Mul(rate, at.Load(x)))) })
	})
	v.Func("logOnePlus", "func(dst, x []float64, scale float64)", func() {
		dst, x, scale := vec.Base("dst"), vec.Base("x"), v.Scalar("scale")
		v.Each(vec.Len("dst"), 1, func(at vec.Cursor) {
			y := v.Min(v.Const(1e300), v.Mul(scale, at.Load(x)))
			u := v.Add(y, v.Const(1))
			lost := v.Div(v.Sub(y, v.Sub(u, v.Const(1))), u) // what rounding 1 + y took from the log
			at.Store(dst, v.Add(v.LogPositive(u), lost))
		})
	})
	profile(v, "squaredExponential", func(s vec.Reg) (vec.Reg, func() vec.Reg) {
		k := decay(v, v.Mul(s, v.Const(0.5)))
		return k, func() vec.Reg { return v.Mul(k, v.Const(-0.5)) }
	})
	profile(v, "matern12", func(s vec.Reg) (vec.Reg, func() vec.Reg) {
		z, halfInverse := root(v, s)
		k := decay(v, z)
		return k, func() vec.Reg {
			return v.Keep(v.Compare(s, vec.Greater, v.Const(nearZero)), v.Neg(v.Mul(k, halfInverse())))
		}
	})
	profile(v, "matern32", func(s vec.Reg) (vec.Reg, func() vec.Reg) {
		z, _ := root(v, v.Mul(s, v.Const(3)))
		e := decay(v, z)
		return v.MulAdd(e, z, e), func() vec.Reg { return v.Mul(e, v.Const(-1.5)) }
	})
	profile(v, "matern52", func(s vec.Reg) (vec.Reg, func() vec.Reg) {
		z, _ := root(v, v.Mul(s, v.Const(5)))
		e := decay(v, z)
		return v.Mul(e, v.Poly(z, 1, 1, 1.0/3)), func() vec.Reg { return v.Mul(v.MulAdd(e, z, e), v.Const(-5.0/6)) }
	})
}

// profile emits a routine with one loop that gives the slope too, and one for an empty slope.
func profile(v vec.ISA, name string, phi func(s vec.Reg) (k vec.Reg, slope func() vec.Reg)) {
	v.Func(name, "func(k, slope, s []float64)", func() {
		k, slope, s, wanted := vec.Base("k"), vec.Base("slope"), vec.Base("s"), vec.Len("slope")
		alone, done := vec.NewLabel("alone"), vec.NewLabel("done")
		build.TESTQ(wanted, wanted)
		build.JZ(alone)
		v.Each(vec.Len("s"), 1, func(at vec.Cursor) {
			value, derivative := phi(at.Load(s))
			at.Store(k, value)
			at.Store(slope, derivative())
		})
		build.JMP(done)
		build.Label(string(alone))
		v.Each(vec.Len("s"), 1, func(at vec.Cursor) {
			value, _ := phi(at.Load(s))
			at.Store(k, value)
		})
		build.Label(string(done))
	})
}

// decay returns exp(−z), or zero where that is negligible.
func decay(v vec.ISA, z vec.Reg) vec.Reg {
	e := v.Exp(v.Neg(v.Min(v.Const(lastDecay), z)))
	return v.Keep(v.Compare(v.Load(v.Const(lastDecay)), vec.NotLess, z), e)
}

// root returns z = √s, and a way to get 1/(2z). It first clamps s to where z matters. With AVX-512,
// two steps of Goldschmidt's iteration are several times faster than the instruction.
func root(v vec.ISA, s vec.Reg) (z vec.Reg, halfInverse func() vec.Reg) {
	s = v.Min(v.Const(1e8), v.Max(v.Const(1e-200), s))
	if !v.Wide() {
		z = v.Sqrt(s)
		return z, func() vec.Reg { return v.Div(v.Const(0.5), z) }
	}
	estimate := v.New()
	build.VRSQRT14PD(s, estimate)
	z, h := v.Mul(s, estimate), v.Mul(estimate, v.Const(0.5))
	shortfall := func() vec.Reg {
		r := v.Load(v.Const(0.5))
		v.MulSubTo(r, z, h)
		return r
	}
	r := shortfall()
	v.MulAddTo(z, z, r)
	v.MulAddTo(h, h, r)
	v.MulSubTo(s, z, z)
	v.MulAddTo(z, s, h)
	return z, func() vec.Reg { return v.MulAdd(v.Add(h, h), shortfall(), h) }
}
