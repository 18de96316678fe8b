package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gpfit/gpfit/internal/numeric/simd/gen/vec"
)

func profiles(v vec.ISA) {
	v.Func("Decay", "func(dst, x []float64, rate float64)", func() {
		dst, x, rate := vec.Base("dst"), vec.Base("x"), v.Scalar("rate")
		v.Each(vec.Len("dst"), 1, func(at vec.Cursor) { at.Store(dst, decay(v, v.Mul(rate, at.Load(x)))) })
	})
	v.Func("LogOnePlus", "func(dst, x []float64, scale float64)", func() {
		dst, x, scale := vec.Base("dst"), vec.Base("x"), v.Scalar("scale")
		v.Each(vec.Len("dst"), 1, func(at vec.Cursor) {
			y := v.Min(v.Const(1e300), v.Mul(scale, at.Load(x)))
			u := v.Add(y, v.Const(1))
			lost := v.Div(v.Sub(y, v.Sub(u, v.Const(1))), u) // what rounding 1 + y took from the log
			at.Store(dst, v.Add(v.LogPositive(u), lost))
		})
	})
	profile(v, "SquaredExponential", func(l loop) {
		l.each(func(at vec.Cursor) {
			k := decay(v, v.Mul(at.Load(l.s), v.Const(0.5)))
			l.store(at, k, func() vec.Reg { return v.Mul(k, v.Const(-0.5)) })
		})
	})
	// A Matérn profile makes two passes, since one chain through the root and exp is too long for
	// the processor to overlap with the next.
	profile(v, "Matern12", func(l loop) {
		l.each(func(at vec.Cursor) {
			s := at.Load(l.s)
			z, halfInverse := root(v, s)
			l.store(at, z, func() vec.Reg { return v.Keep(v.Compare(s, vec.Greater, v.Const(nearZero)), v.Neg(halfInverse())) })
		})
		l.each(func(at vec.Cursor) {
			k := decay(v, at.Load(l.k))
			l.store(at, k, func() vec.Reg { return v.Mul(k, at.Load(l.slope)) })
		})
	})
	smoothMatern(v, "Matern32", 3, []float64{1, 1}, []float64{-1.5})
	smoothMatern(v, "Matern52", 5, []float64{1, 1, 1.0 / 3}, []float64{-5.0 / 6, -5.0 / 6})
}

// smoothMatern emits φ and φ′ as polynomials in z = √(twiceNu·s) times exp(−z).
func smoothMatern(v vec.ISA, name string, twiceNu float64, value, slope []float64) {
	profile(v, name, func(l loop) {
		l.each(func(at vec.Cursor) {
			z, _ := root(v, v.Mul(at.Load(l.s), v.Const(twiceNu)))
			at.Store(l.k, z)
		})
		l.each(func(at vec.Cursor) {
			z := at.Load(l.k)
			e := decay(v, z)
			l.store(at, v.Mul(e, v.Poly(z, value...)), func() vec.Reg { return v.Mul(e, v.Poly(z, slope...)) })
		})
	})
}

// loop runs over the slices of a profile. slope is nil where the caller wants none.
type loop struct {
	v           vec.ISA
	k, slope, s reg.Register
}

func (l loop) each(body func(at vec.Cursor)) { l.v.Each(vec.Len("s"), 1, body) }

func (l loop) store(at vec.Cursor, k vec.Reg, slope func() vec.Reg) {
	at.Store(l.k, k)
	if l.slope != nil {
		at.Store(l.slope, slope())
	}
}

// profile emits body twice: with the slope, and for an empty slope.
func profile(v vec.ISA, name string, body func(l loop)) {
	v.Func(name, "func(k, slope, s []float64)", func() {
		l, wanted := loop{v, vec.Base("k"), vec.Base("slope"), vec.Base("s")}, vec.Len("slope")
		alone, done := vec.NewLabel("alone"), vec.NewLabel("done")
		build.TESTQ(wanted, wanted)
		build.JZ(alone)
		body(l)
		build.JMP(done)
		build.Label(string(alone))
		l.slope = nil
		body(l)
		build.Label(string(done))
	})
}

// decay returns exp(−z), or zero where that is negligible.
func decay(v vec.ISA, z vec.Reg) vec.Reg {
	e := v.ExpInRange(v.Neg(v.Min(v.Const(lastDecay), z)))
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
