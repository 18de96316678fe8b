package solver

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Noise is a symmetric matrix over the cells, such as N or Λ. Nobody changes it while in use.
type Noise struct {
	Q int
	// Blocks has one q×q block that all rows share, or a block per row.
	Blocks []float64
	// Full, if not nil, is added: it correlates rows, and only the dense solver takes it.
	Full *mat.SymDense
}

// Identity returns scale·I.
func Identity(q int, scale float64) *Noise {
	n := &Noise{Q: q, Blocks: make([]float64, q*q)}
	for o := range q {
		n.Blocks[o*q+o] = scale
	}
	return n
}

// Uniform reports whether all rows share one block.
func (n *Noise) Uniform() bool { return len(n.Blocks) == n.Q*n.Q }

// Row returns the block of row i.
func (n *Noise) Row(i int) []float64 {
	if n.Uniform() {
		return n.Blocks
	}
	size := n.Q * n.Q
	return n.Blocks[i*size : (i+1)*size]
}

// PlusDiagonal returns a copy with byOutput added to the diagonal of every block.
func (n *Noise) PlusDiagonal(byOutput []float64) *Noise {
	out := &Noise{Q: n.Q, Blocks: slices.Clone(n.Blocks), Full: n.Full}
	for block := range slices.Chunk(out.Blocks, n.Q*n.Q) {
		for o, v := range byOutput {
			block[o*n.Q+o] += v
		}
	}
	return out
}

// Apply returns the matrix times a column, which must hold zeros in missing cells.
// The result's entries in missing cells have no meaning.
func (n *Noise) Apply(column []float64) []float64 {
	q := n.Q
	out := make([]float64, len(column))
	if n.Full != nil {
		mat.NewVecDense(len(out), out).MulVec(n.Full, mat.NewVecDense(len(column), column))
	}
	for i := range len(column) / q {
		block, in := n.Row(i), column[i*q:(i+1)*q]
		for o := range q {
			for p, v := range in {
				out[i*q+o] += block[o*q+p] * v
			}
		}
	}
	return out
}

// Shape is what a noise matrix lets a solver exploit.
type Shape struct {
	Diagonal bool // no correlation between cells
	Equal    bool // and the same for all outputs
}

// Shape makes a pass over the blocks.
func (n *Noise) Shape() Shape {
	shape := Shape{Diagonal: n.Full == nil, Equal: true}
	if n.Q == 1 {
		return shape
	}
	for block := range slices.Chunk(n.Blocks, n.Q*n.Q) {
		for k, v := range block {
			if k%(n.Q+1) == 0 {
				shape.Equal = shape.Equal && v == block[0]
			} else if v != 0 {
				return Shape{}
			}
		}
	}
	return shape
}
