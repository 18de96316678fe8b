package main

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gpfit/gpfit/internal/numeric/simd/gen/vec"
)

const (
	tileVectors = 3 // a register tile is this many vectors high, and Lanes columns wide
	unroll      = 4 // columns of A in one turn of the inner loop
	lookAhead   = 8 // columns by which the prefetch of A and B leads
)

// part is one vector's worth of a strip's rows.
type part struct{ strip, offset int }

// tileCode holds the registers that live through tileSub.
type tileCode struct {
	vec.ISA
	c, a, next reg.Register
}

func tileSub(v vec.ISA) {
	const signature = "func(c [][]float64, cCol int, a [][]float64, aCol int, b []float64, next *float64, nextStep int)"
	v.Func("tileSub", signature, func() {
		flushing(func() {
			t := tileCode{v, vec.Base("c"), vec.Base("a"), vec.Word("next")}
			inGroups(vec.Len("c"), tileVectors, t.group)
		})
	})
}

// group covers some strips with register tiles: one for AVX-512, up to four for AVX2.
func (t tileCode) group(strips int) {
	var parts []part
	for s := range strips {
		for offset := 0; offset < column; offset += t.Bytes() {
			parts = append(parts, part{s, offset})
		}
	}
	tiles := (len(parts) + tileVectors - 1) / tileVectors
	for rows := range slices.Chunk(parts, len(parts)/tiles) {
		for first := 0; first < height; first += t.Lanes {
			t.tile(rows, first)
		}
	}
	advance(strips*header, t.c, t.a)
}

// tile updates the given rows of C in Lanes columns from first.
func (t tileCode) tile(rows []part, first int) {
	var strips []int
	for _, p := range rows {
		strips = append(strips, p.strip)
	}
	strips = slices.Compact(strips)
	var a [tileVectors]reg.Register
	for _, s := range strips {
		a[s] = columnOf(t.a, s, "aCol")
	}
	acc := make([][]vec.Reg, len(rows))
	for i := range acc {
		for range t.Lanes {
			acc[i] = append(acc[i], t.Zero())
		}
	}

	b := vec.Base("b")
	turn := func() {
		for k := range unroll {
			var ak []vec.Reg
			for _, p := range rows {
				ak = append(ak, t.Load(at(a[p.strip], k*column+p.offset)))
			}
			for j := range t.Lanes {
				bkj := t.Broadcast(at(b, k*column+8*(first+j)))
				for i := range rows {
					t.MulAddTo(acc[i][j], ak[i], bkj)
				}
				if j < len(strips) {
					build.PREFETCHT0(at(a[strips[j]], (k+lookAhead)*column))
				} else if j == tileVectors {
					build.PREFETCHT0(at(b, (k+lookAhead)*column))
				}
			}
		}
		for _, s := range strips {
			advance(unroll*column, a[s])
		}
		advance(unroll*column, b)
		t.prefetchNext()
	}
	t.loop(strips, first, turn)

	for i, p := range rows {
		c := columnOf(t.c, p.strip, "cCol")
		for j := range t.Lanes {
			cell := at(c, (first+j)*column+p.offset)
			t.Store(cell, t.Sub(cell, acc[i][j]))
		}
	}
}

// loop emits the turns over k. The first ones each fetch a column of C's tile, since fetching it
// all at once would fill the line buffers and stall the loads of A.
func (t tileCode) loop(strips []int, first int, turn func()) {
	turns, early, offset := vec.Len("b"), build.GP64(), vec.Word("cCol")
	build.SHRQ(operand.U8(5), turns) // height·unroll elements a turn
	build.MOVQ(operand.U32(t.Lanes), early)
	build.CMPQ(turns, early)
	build.CMOVQLT(turns, early)
	build.SUBQ(early, turns)
	build.SHLQ(operand.U8(6), offset)
	vec.Repeat(early, func() {
		for _, s := range strips {
			c := build.GP64()
			build.MOVQ(at(t.c, s*header), c)
			build.PREFETCHT0(operand.Mem{Base: c, Index: offset, Scale: 1, Disp: first * column})
		}
		advance(column, offset)
		turn()
	})
	vec.Repeat(turns, turn)
}

func (t tileCode) prefetchNext() {
	build.PREFETCHT1(at(t.next, 0))
	build.ADDQ(vec.Word("nextStep"), t.next)
}

// tileSolve emits substitution through an 8×8 triangle, a vector of rows at a time.
func tileSolve(v vec.ISA, name string, backward bool) {
	order := []int{0, 1, 2, 3, 4, 5, 6, 7}
	if backward {
		slices.Reverse(order)
	}
	v.Func(name, "func(c [][]float64, col int, l *[64]float64, recip *[8]float64)", func() {
		list, l, recip := vec.Base("c"), vec.Word("l"), vec.Word("recip")
		substitute := func(c reg.Register, offset int) {
			var x [height]vec.Reg
			for j := range x {
				x[j] = v.Load(at(c, j*column+offset))
			}
			for done, j := range order {
				x[j] = v.Mul(x[j], v.Broadcast(at(recip, 8*j)))
				v.Store(at(c, j*column+offset), x[j])
				for _, m := range order[done+1:] {
					v.MulSubTo(x[m], x[j], v.Broadcast(at(l, min(j, m)*column+8*max(j, m))))
				}
			}
		}
		flushing(func() {
			vec.Repeat(vec.Len("c"), func() {
				c := columnOf(list, 0, "col")
				for offset := 0; offset < column; offset += v.Bytes() {
					substitute(c, offset)
				}
				advance(header, list)
			})
		})
	})
}
