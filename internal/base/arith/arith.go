// Package arith holds the operations on single numbers that package math lacks.
package arith

// Finite reports whether x is neither NaN nor infinite.
func Finite(x float64) bool { return x-x == 0 }

// CeilDiv is a/b rounded up, for a ≥ 0 and b > 0.
func CeilDiv(a, b int) int { return (a + b - 1) / b }

// Bit is 1 for true and 0 for false. It compiles to no branch.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
