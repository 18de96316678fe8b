package tall

import "github.com/gpfit/gpfit/internal/base/arith"

// Square returns XᵀX for a list of columns, in the upper triangle of a row-major square.
func Square(columns [][]float64) []float64 {
	p, n := len(columns), len(columns[0])
	stride := strip * Padded(p)
	memory, strips := make([]float64, gramStrips*stride), make([][]float64, gramStrips)
	for s := range strips {
		strips[s] = memory[s*stride:][:stride]
	}
	var g Gram
	g.Reset(p)
	for lo := 0; lo < n; lo += gramStrips * strip {
		hi := min(lo+gramStrips*strip, n)
		count := arith.CeilDiv(hi-lo, strip)
		clear(strips[count-1]) // it may not be filled
		pack(strips, columns, lo, hi)
		g.Add(memory, stride, count)
	}
	square := make([]float64, p*p)
	g.AddTo(square)
	return square
}
