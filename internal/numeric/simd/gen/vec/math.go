package vec

import (
	"math"

	"github.com/mmcloughlin/avo/build"
)

const (
	// Adding rounder to x rounds it to an integer, which the sum's low bits then hold.
	rounder = 0x1.8p52

	ln2High = 0x1.62e42feep-1 // short, so that its integer multiples are exact
	ln2Low  = math.Ln2 - ln2High
)

// taylor returns count coefficients sign^i / (first + i·step)!.
func taylor(first, step, count int, sign float64) []float64 {
	c := make([]float64, count)
	for i := range c {
		factorial := 1.0
		for k := 2; k <= first+i*step; k++ {
			factorial *= float64(k)
		}
		c[i] = math.Pow(sign, float64(i)) / factorial
	}
	return c
}

// Exp returns eˣ within 2 ulp, and zero for x < −708, so that no result is subnormal.
// It needs four spare registers.
func (v ISA) Exp(x Reg) Reg {
	const lowest, overflow = -708, 710
	y := v.ExpInRange(v.Min(v.Const(overflow), v.Max(v.Const(lowest), x)))
	return v.Keep(v.Compare(x, NotLess, v.Const(lowest)), y)
}

// ExpInRange is Exp for −708 ≤ x ≤ 710, or NaN. It overwrites x.
func (v ISA) ExpInRange(x Reg) Reg {
	if v.Wide() {
		return v.expByTable(x)
	}
	return v.expBySeries(x)
}

// reduceLn2 turns x into r = x − k·ln 2, with k rounded by adding round. It returns k + round and k.
func (v ISA) reduceLn2(x Reg, round float64) (bits, k Reg) {
	bits = v.MulAdd(x, v.Const(math.Log2E), v.Const(round))
	k = v.Sub(bits, v.Const(round))
	v.MulSubTo(x, k, v.Const(ln2High))
	v.MulSubTo(x, k, v.Const(ln2Low))
	return bits, k
}

// expByTable uses eˣ = 2^⌊k⌋ · 2^(k−⌊k⌋) · eʳ, with k a multiple of 1/16.
func (v ISA) expByTable(r Reg) Reg {
	var powers [16]uint64
	for i := range powers {
		powers[i] = math.Float64bits(math.Exp2(float64(i) / 16))
	}
	power, k := v.reduceLn2(r, rounder/16)
	build.VPERMI2PD(Table(powers[8:]...), v.Load(Table(powers[:8]...)), power)
	v.MulAddTo(power, power, v.Mul(r, v.Poly(r, taylor(1, 1, 7, 1)...)))
	return v.binary(build.VSCALEFPD, power, k)
}

// expBySeries uses eˣ = 2^(k−1) · 2eʳ, since 2^k itself may overflow where eˣ does not.
func (v ISA) expBySeries(r Reg) Reg {
	bits, _ := v.reduceLn2(r, rounder+1022)
	c := taylor(0, 1, 14, 1)
	for i := range c {
		c[i] *= 2
	}
	return v.Mul(v.Poly(r, c...), v.ShiftLeft(bits, 52))
}

// LogPositive returns ln x within 2 ulp for finite, normal, positive x.
func (v ISA) LogPositive(x Reg) Reg {
	// x = 2^k·(1+f) with 1+f in [√½, √2), and ln(1+f) = 2·atanh s = f − s·(f − s²·(2/3 + 2s²/5 + …)).
	low := math.Float64bits(math.Sqrt2 / 2)
	bits := v.AddInt(x, v.Bits(math.Float64bits(1)-low))
	k := v.Sub(v.Or(v.ShiftRight(bits, 52), v.Const(0x1p52)), v.Const(0x1p52+1023))
	f := v.Sub(v.AddInt(v.And(bits, v.Bits(1<<52-1)), v.Bits(low)), v.Const(1))
	s := v.Div(f, v.Add(f, v.Const(2)))
	s2 := v.Mul(s, s)
	var c [10]float64
	for i := range c {
		c[i] = 2 / float64(2*i+3)
	}
	rest := v.Load(f)
	v.MulSubTo(rest, s2, v.Poly(s2, c[:]...))
	v.MulSubTo(f, s, rest)
	v.MulAddTo(f, k, v.Const(ln2Low))
	v.MulAddTo(f, k, v.Const(ln2High))
	return f
}

// Log returns ln x for every x, with the special values of math.Log.
func (v ISA) Log(x Reg) Reg {
	subnormal := v.Compare(x, Less, v.Const(0x1p-1022))
	y := v.LogPositive(v.Mul(x, v.Select(subnormal, v.Const(0x1p54), v.Const(1))))
	y = v.Sub(y, v.Keep(subnormal, v.Const(54*math.Ln2)))
	y = v.Select(v.Compare(x, NotLess, v.Const(math.Inf(1))), x, y)
	y = v.Select(v.Compare(x, Equal, v.Const(0)), v.Const(math.Inf(-1)), y)
	return v.Select(v.Compare(x, Less, v.Const(0)), v.Const(math.NaN()), y)
}

// SinCos returns sin x and cos x within 2⁻⁵² for |x| ≤ 2⁴⁰.
func (v ISA) SinCos(x Reg) (sin, cos Reg) {
	// x = q·π/2 + r with |r| ≤ π/4.
	const halfPiHigh = 0x1.921fb54442d18p0
	bits := v.MulAdd(x, v.Const(2/math.Pi), v.Const(rounder))
	q, r := v.Sub(bits, v.Const(rounder)), v.Load(x)
	v.MulSubTo(r, q, v.Const(halfPiHigh))
	v.MulSubTo(r, q, v.Const(math.Pi/2-halfPiHigh))
	r2 := v.Mul(r, r)
	v.MulSubTo(r, v.Mul(r, r2), v.Poly(r2, taylor(3, 2, 8, -1)...))
	c := v.Poly(r2, taylor(0, 2, 9, -1)...)

	odd := v.negative(v.ShiftLeft(bits, 63))
	signOf := func(quadrant Reg) Reg { return v.And(v.ShiftLeft(quadrant, 62), v.Bits(signBit)) }
	sin = v.Xor(v.Select(odd, c, r), signOf(bits))
	cos = v.Xor(v.Select(odd, r, c), signOf(v.AddInt(bits, v.Bits(1))))
	return sin, cos
}
