package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gpfit/gpfit/internal/numeric/simd/gen/vec"
)

// distances takes four pairs at a time. What it writes past a row's end, the next row overwrites.
func distances(v vec.ISA) {
	v.Func("distances", "func(r2, x []float64, lo, hi, dims, stride int)", func() {
		x, dims, stride := vec.Base("x"), vec.Word("dims"), inBytes("stride")
		eachPart(v, func(p part) {
			r2 := vec.Base("r2")
			eachRow([]reg.Register{r2}, func(i reg.Register) {
				upTo(i, 4, func(j reg.Register) {
					sums := []vec.Reg{p.Zero(), p.Zero(), p.Zero(), p.Zero()}
					column := build.GP64()
					build.MOVQ(x, column)
					vec.Repeat(dims, func() {
						xi := p.Load(p.past(column, i, 0))
						for c, sum := range sums {
							delta := p.Sub(xi, p.past(column, j, c))
							p.MulAddTo(sum, delta, delta)
						}
						build.ADDQ(stride, column)
					})
					for c, sum := range sums {
						p.Store(p.past(r2, j, c), sum)
					}
				})
				p.Store(p.past(r2, i, 0), p.Zero())
			})
		})
	})
}

func moments(v vec.ISA) {
	v.Func("moments", "func(sums, w, slope, a, b []float64, lo, hi int)", func() {
		sums, a, b := vec.Base("sums"), vec.Base("a"), vec.Base("b")
		eachPart(v, func(p part) {
			w, slope := vec.Base("w"), vec.Base("slope")
			aa, ab, bb := p.Load(p.at(sums, 0)), p.Load(p.at(sums, 1)), p.Load(p.at(sums, 2))
			eachRow([]reg.Register{w, slope}, func(i reg.Register) {
				ai, bi := p.Load(p.past(a, i, 0)), p.Load(p.past(b, i, 0))
				upTo(i, 1, func(j reg.Register) {
					c := p.Mul(p.past(w, j, 0), p.past(slope, j, 0))
					da, db := p.Sub(ai, p.past(a, j, 0)), p.Sub(bi, p.past(b, j, 0))
					ca := p.Mul(c, da)
					p.MulAddTo(aa, ca, da)
					p.MulAddTo(ab, ca, db)
					p.MulAddTo(bb, p.Mul(c, db), db)
				})
			})
			for i, sum := range []vec.Reg{aa, ab, bb} {
				p.Store(p.at(sums, i), sum)
			}
		})
	})
}

func spread(v vec.ISA) {
	v.Func("spread", "func(a, k []float64, b float64, n, stride int, tiny float64)", func() {
		a, k, stride := vec.Base("a"), vec.Base("k"), inBytes("stride")
		b, tiny := v.Scalar("b"), v.Scalar("tiny")
		upTo(inBytes("n"), 1, func(j reg.Register) {
			eachPart(v, func(p part) {
				kj := p.Load(p.past(k, j, 0))
				kj = p.Keep(p.Compare(p.Abs(kj), vec.NotLess, tiny), kj)
				p.Store(p.at(a, 0), p.MulAdd(b, kj, p.at(a, 0)))
			})
			build.ADDQ(stride, a)
		})
	})
}

func contract(v vec.ISA) {
	v.Func("contract", "func(w, g, k []float64, b float64, n, stride int) float64", func() {
		w, g, k, stride := vec.Base("w"), vec.Base("g"), vec.Base("k"), inBytes("stride")
		b, total := v.Scalar("b"), v.Zero()
		vec.Repeat(vec.Word("n"), func() {
			eachPart(v, func(p part) {
				gj := p.Load(p.at(g, 0))
				p.Store(p.at(w, 0), p.MulAdd(b, gj, p.at(w, 0)))
				p.MulAddTo(total, gj, p.at(k, 0))
			})
			build.ADDQ(stride, g)
			build.ADDQ(operand.U32(entry), w)
			build.ADDQ(operand.U32(entry), k)
		})
		vec.Return(v.Sum(total))
	})
}
