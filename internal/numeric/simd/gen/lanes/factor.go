package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gpfit/gpfit/internal/numeric/simd/gen/vec"
)

func fourRows() []reg.Register {
	return []reg.Register{vec.Base("r0"), vec.Base("r1"), vec.Base("r2"), vec.Base("r3")}
}

// forward holds a tile of four rows in registers, and as many columns as fit.
func forward(v vec.ISA) {
	v.Func("forward", "func(l, r0, r1, r2, r3 []float64, n int)", func() {
		rows, width := fourRows(), v.Registers/8
		eachPart(v, func(p part) {
			l := []reg.Register{vec.Base("l")}
			upTo(inBytes("n"), width, func(j reg.Register) {
				for c := 1; c < width; c++ {
					l = append(l, build.GP64())
					skip(l[c], l[c-1], j, c)
				}
				forwardTile(p, l, rows, j)
				skip(l[0], l[width-1], j, width)
			})
		})
	})
}

func forwardTile(p part, l, rows []reg.Register, j reg.Register) {
	tile := make([][]vec.Reg, len(rows))
	for r, row := range rows {
		for c := range l {
			tile[r] = append(tile[r], p.Load(p.past(row, j, c)))
		}
	}
	upTo(j, 1, func(k reg.Register) {
		var lk []vec.Reg
		for _, row := range l {
			lk = append(lk, p.Load(p.past(row, k, 0)))
		}
		for r, row := range rows {
			x := p.Load(p.past(row, k, 0))
			for c := range l {
				p.MulSubTo(tile[r][c], x, lk[c])
			}
		}
	})
	for c := range l {
		for r, row := range rows {
			for k := range c {
				p.MulSubTo(tile[r][c], tile[r][k], p.past(l[c], j, k))
			}
			tile[r][c] = p.Mul(tile[r][c], p.past(l[c], j, c))
			p.Store(p.past(row, j, c), tile[r][c])
		}
	}
}

func corner(v vec.ISA) {
	v.Func("corner", "func(r0, r1, r2, r3 []float64, n int, floor float64)", func() {
		rows, j := fourRows(), inBytes("n")
		eachPart(v, func(p part) {
			var tile [4][4]vec.Reg
			for r, row := range rows {
				for c := range r + 1 {
					tile[r][c] = p.Load(p.past(row, j, c))
				}
			}
			upTo(j, 1, func(k reg.Register) {
				var x [4]vec.Reg
				for r, row := range rows {
					x[r] = p.Load(p.past(row, k, 0))
					for c := range r + 1 {
						p.MulSubTo(tile[r][c], x[r], x[c])
					}
				}
			})
			for c := range rows {
				diagonal := p.past(rows[c], j, c)
				trusted := p.Compare(tile[c][c], vec.Greater, p.Mul(p.Scalar("floor"), diagonal))
				inverse := p.Div(p.Const(1), p.Sqrt(p.Keep(trusted, tile[c][c])))
				p.Store(diagonal, inverse)
				for r := c + 1; r < len(rows); r++ {
					tile[r][c] = p.Mul(tile[r][c], inverse)
					p.Store(p.past(rows[r], j, c), tile[r][c])
					for k := c + 1; k <= r; k++ {
						p.MulSubTo(tile[r][k], tile[r][c], tile[k][c])
					}
				}
			}
		})
	})
}

// backward eliminates two rows of L in each pass over u and v, which halves the stores.
func backward(v vec.ISA) {
	v.Func("backward", "func(r0, r1, u, v []float64, n int)", func() {
		r0, r1, j := vec.Base("r0"), vec.Base("r1"), inBytes("n")
		vectors := []reg.Register{vec.Base("u"), vec.Base("v")}
		eachPart(v, func(p part) {
			var x0, x1 [2]vec.Reg
			for i, x := range vectors {
				x1[i] = p.Mul(p.past(x, j, 1), p.past(r1, j, 1))
				rest := p.Load(p.past(x, j, 0))
				p.MulSubTo(rest, x1[i], p.past(r1, j, 0))
				x0[i] = p.Mul(rest, p.past(r0, j, 0))
				p.Store(p.past(x, j, 0), x0[i])
				p.Store(p.past(x, j, 1), x1[i])
			}
			upTo(j, 1, func(k reg.Register) {
				l0, l1 := p.Load(p.past(r0, k, 0)), p.Load(p.past(r1, k, 0))
				for i, x := range vectors {
					rest := p.Load(p.past(x, k, 0))
					p.MulSubTo(rest, x1[i], l1)
					p.MulSubTo(rest, x0[i], l0)
					p.Store(p.past(x, k, 0), rest)
				}
			})
		})
	})
}

// eachRow emits a loop over the rows, from parameter lo up to hi, of packed triangles. The
// pointers start at row lo and follow; i is the row's number in bytes.
func eachRow(triangles []reg.Register, body func(i reg.Register)) {
	i, count := inBytes("lo"), vec.Word("hi")
	build.SUBQ(vec.Word("lo"), count)
	vec.Repeat(count, func() {
		body(i)
		build.ADDQ(operand.U32(entry), i)
		for _, t := range triangles {
			build.ADDQ(i, t)
		}
	})
}

func rankTwo(v vec.ISA) {
	v.Func("rankTwo", "func(g, u, v []float64, lo, hi int)", func() {
		x, y := vec.Base("u"), vec.Base("v")
		eachPart(v, func(p part) {
			g := vec.Base("g")
			eachRow([]reg.Register{g}, func(i reg.Register) {
				xi, yi := p.Load(p.past(x, i, 0)), p.Load(p.past(y, i, 0))
				upTo(i, 1, func(j reg.Register) {
					sum := p.MulAdd(xi, p.past(y, j, 0), p.past(g, j, 0))
					p.MulAddTo(sum, yi, p.past(x, j, 0))
					p.Store(p.past(g, j, 0), sum)
				})
				p.Store(p.past(g, i, 0), p.MulAdd(xi, yi, p.past(g, i, 0)))
			})
		})
	})
}
