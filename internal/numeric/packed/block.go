package packed

import "github.com/gpfit/gpfit/internal/numeric/simd"

// Block is a row-major window on part of a matrix. It is valid during the call that receives it.
type Block struct {
	I, J       int // the first row and column
	Rows, Cols int
	Stride     int
	Data       []float64
}

// Row returns row I + r of the matrix, from column J.
func (b Block) Row(r int) []float64 { return b.Data[r*b.Stride:][:b.Cols] }

// blockValues leaves room for a stride that avoids a power of two.
const blockValues = BlockRows * (BlockCols + strip)

func (s *scratch) block(i, j, rows, cols int) Block {
	stride := padded(cols) | strip
	return Block{I: i, J: j, Rows: rows, Cols: cols, Stride: stride, Data: s.values[:padded(rows)*stride]}
}

// packInto copies the block to its place in the strips, as far as each one reaches, with zeros as
// padding after its last row and column.
func (b Block) packInto(strips [][]float64) {
	if b.Cols%strip != 0 {
		for r := range b.Rows {
			clear(b.Data[r*b.Stride:][b.Cols:padded(b.Cols)])
		}
	}
	clear(b.Data[b.Rows*b.Stride:])
	for r := 0; r < b.Rows; r += strip {
		dst := strips[(b.I+r)/strip]
		dst = dst[min(b.J*strip, len(dst)):]
		simd.Transpose(dst, strip, tile, b.Data[r*b.Stride:], b.Stride, strip, min(stripsFor(b.Cols), len(dst)/tile))
	}
}

// unpackFrom fills the block from the first of the strips, starting at their column col.
func (b Block) unpackFrom(strips [][]float64, col int) {
	for r := 0; r < b.Rows; r += strip {
		simd.Transpose(b.Data[r*b.Stride:], b.Stride, strip, strips[r/strip][col*strip:], strip, tile, stripsFor(b.Cols))
	}
}
