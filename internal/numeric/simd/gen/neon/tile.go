package main

import (
	"fmt"
	"math"
)

const (
	column      = 64 // bytes in a strip's column
	tileVectors = 4  // a register tile is a whole strip high
	tileColumns = 4  // and half a tile wide, so its sums fill V0 to V15
	unroll      = 4  // columns of A in one turn of the inner loop

	// A's column takes four registers, and B's half column two.
	regA, regB, regMask, regTiny = 16, 20, 22, 23
)

// tileSub follows the contract of simd.TileSub. It leaves fetching ahead to the processor.
func tileSub(c *code) {
	c.line("// func tileSubNEON(c [][]float64, cCol int, a [][]float64, aCol int, b []float64, next *float64, nextStep int)")
	c.line("TEXT ·tileSubNEON(SB), NOSPLIT, $0-104")
	c.op("MOVD c_base+0(FP), R0")
	c.op("MOVD c_len+8(FP), R1")
	c.op("MOVD cCol+24(FP), R2")
	c.op("MOVD a_base+32(FP), R3")
	c.op("MOVD aCol+56(FP), R4")
	c.op("MOVD b_base+64(FP), R5")
	c.op("MOVD b_len+72(FP), R6")
	c.op("MOVD $%d, R7", column)
	c.splat(regTiny, math.Float64bits(0x1p-1022))

	c.label("strip")
	c.op("MOVD.P 24(R0), R10")
	c.op("ADD R2<<6, R10")
	c.op("MOVD.P 24(R3), R11")
	c.op("ADD R4<<6, R11")
	halfTile(c, 0)
	halfTile(c, tileColumns)
	c.op("SUBS $1, R1")
	c.op("BNE strip")
	c.op("RET")
}

// halfTile updates the columns of C from first. They are at R10, which moves past them, and A is at R11.
func halfTile(c *code, first int) {
	for sum := range tileVectors * tileColumns {
		c.op("VEOR V%d.B16, V%[1]d.B16, V%[1]d.B16", sum)
	}
	c.op("MOVD R11, R12")
	c.op("ADD $%d, R5, R13", 8*first)
	c.op("MOVD R6, R14")

	turn := fmt.Sprint("from", first)
	c.label(turn)
	for range unroll {
		c.op("VLD1.P %d(R12), %s", column, list(regA, tileVectors))
		c.op("VLD1.P (R13)(R7), %s", list(regB, tileColumns/2))
		for j := range tileColumns {
			for i := range tileVectors {
				c.do(fmlaLane[j%2], j*tileVectors+i, regA+i, regB+j/2)
			}
		}
	}
	c.op("SUBS $%d, R14", unroll*column/8)
	c.op("BNE %s", turn)

	for j := range tileColumns {
		c.op("VLD1 (R10), %s", list(regA, tileVectors))
		for i := range tileVectors {
			c.do(fsub, regA+i, regA+i, j*tileVectors+i)
			c.do(facgt, regMask, regTiny, regA+i)
			c.do(bic, regA+i, regA+i, regMask)
		}
		c.op("VST1.P %s, %d(R10)", list(regA, tileVectors), column)
	}
}
