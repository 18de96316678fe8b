package main

import "math"

// Each vector in flight has a register in each of these groups. The constants follow them.
const (
	inFlight = 2

	regR, regLow, regBits, regEven, regOdd = 0, inFlight, 2 * inFlight, 3 * inFlight, 4 * inFlight
)

const (
	regLowest = 5*inFlight + iota
	regOverflow
	regLog2E
	regRounder
	regLn2High
	regLn2Low
	regSeries // and the registers after it
)

const terms = 14

// exp computes eˣ = 2^(k−1) · 2eʳ with r = x − k·ln 2, as the AVX2 routine does.
func exp(c *code) {
	const ln2High = 0x1.62e42feep-1 // short, so that its integer multiples are exact
	// Adding the rounder to x/ln 2 leaves k − 1, with the exponent's bias, in the sum's low bits.
	constants := []float64{-708, 710, math.Log2E, 0x1.8p52 + 1022, ln2High, math.Ln2 - ln2High}
	for i, factorial := 1.0, 1.0; i <= terms; i, factorial = i+1, factorial*i {
		constants = append(constants, 2/factorial)
	}
	c.line("// func expNEON(dst, x []float64)")
	c.line("TEXT ·expNEON(SB), NOSPLIT, $0-48")
	c.op("MOVD dst_base+0(FP), R0")
	c.op("MOVD x_base+24(FP), R1")
	c.op("MOVD x_len+32(FP), R2")
	for i, v := range constants {
		c.splat(regLowest+i, math.Float64bits(v))
	}

	c.label("vectors")
	c.op("CMP $%d, R2", 2*inFlight)
	c.op("BLT tail")
	c.op("VLD1.P %d(R1), %s", 16*inFlight, list(regR, inFlight))
	expInPlace(c, inFlight)
	c.op("VST1.P %s, %d(R0)", list(regR, inFlight), 16*inFlight)
	c.op("SUB $%d, R2", 2*inFlight)
	c.op("B vectors")

	c.label("tail")
	c.op("CBZ R2, done")
	c.op("FMOVD.P 8(R1), F%d", regR)
	expInPlace(c, 1)
	c.op("FMOVD.P F%d, 8(R0)", regR)
	c.op("SUB $1, R2")
	c.op("B tail")

	c.label("done")
	c.op("RET")
}

// expInPlace takes the vectors from regR through each step together, since the steps form one long chain.
func expInPlace(c *code, vectors int) {
	for v := range vectors {
		r, bits, k := regR+v, regBits+v, regEven+v
		c.do(fcmgt, regLow+v, regLowest, r)
		c.do(fmax, r, r, regLowest)
		c.do(fmin, r, r, regOverflow)
		c.move(bits, regRounder)
		c.do(fmla, bits, r, regLog2E)
		c.do(fsub, k, bits, regRounder)
		c.do(fmls, r, k, regLn2High)
		c.do(fmls, r, k, regLn2Low)
		c.op("VSHL $52, V%d.D2, V%[1]d.D2", bits)
		c.move(regEven+v, regSeries+terms-1)
	}
	// FMLA overwrites its addend, so Horner's rule alternates between two registers.
	sum, next := regEven, regOdd
	for i := terms - 2; i >= 0; i-- {
		for v := range vectors {
			c.move(next+v, regSeries+i)
			c.do(fmla, next+v, sum+v, regR+v)
		}
		sum, next = next, sum
	}
	for v := range vectors {
		c.do(fmul, regR+v, sum+v, regBits+v)
		c.do(bic, regR+v, regR+v, regLow+v)
	}
}
