package convex

import (
	"context"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// Sandwich is the matrix Sᵀ(B ⊗ (K + Offset·hhᵀ + Nugget·I))S. A nil K or H is zero.
type Sandwich struct {
	space.Term
	S              Root
	H              []float64
	Offset, Nugget float64
}

// FactorSandwiches sets dst to the factor of shift·I plus the sum of the terms, whose S has the
// blocks of the given rows. Those ascend.
func FactorSandwiches(ctx context.Context, dst *space.Triangle, shift float64, rows []int, terms []Sandwich) error {
	m := len(rows)
	size := m * len(terms[0].S)
	h := make([][]float64, len(terms))
	for c, term := range terms {
		if term.H != nil {
			h[c] = space.Gather(term.H, len(term.H), rows)
		}
	}
	scratch := make([][2][packed.BlockCols]float64, parallel.Workers(size))
	return Singular(dst.Factor(ctx, size, func(worker int, block packed.Block) {
		for r := range block.Rows {
			out, a, i := block.Row(r), (block.I+r)/m, (block.I+r)%m
			clear(out)
			if diagonal := block.I + r - block.J; diagonal < len(out) {
				if diagonal < 0 {
					continue
				}
				out, out[diagonal] = out[:diagonal+1], shift
			}
			// Each stretch of the row lies within one column b of S.
			for column := block.J; len(out) > 0; {
				b, first := column/m, column%m
				width := min(len(out), m-first)
				kernel, weights := scratch[worker][0][:width], scratch[worker][1][:width]
				for c, term := range terms {
					term.kernel(kernel, rows, h[c], i, first)
					term.weights(weights, m, a, i, b, first)
					simd.MulAdd(out[:width], weights, kernel)
				}
				out, column = out[width:], column+width
			}
		}
	}))
}

// kernel sets dst to the scalar matrix between rows[i] and the rows from rows[first] on.
func (t *Sandwich) kernel(dst []float64, rows []int, h []float64, i, first int) {
	switch others := rows[first : first+len(dst)]; {
	case t.K == nil:
		clear(dst)
	case others[len(dst)-1]-others[0] == len(dst)-1:
		copy(dst, t.K.RawRowView(rows[i])[others[0]:])
	default:
		arrays.GatherRowsInto(dst, t.K.RawRowView(rows[i]), others, 1)
	}
	if h != nil {
		simd.Axpy(dst, t.Offset*h[i], h[first:first+len(dst)])
	}
	if first <= i && i < first+len(dst) {
		dst[i-first] += t.Nugget
	}
}

// weights sets dst[k] to entry (a, b) of S_iᵀ B S_(first+k).
func (t *Sandwich) weights(dst []float64, m, a, i, b, first int) {
	q := len(t.S[a]) / m
	clear(dst)
	for o := range q {
		left := t.B[0] * t.S[a][o*m+i]
		if len(t.B) > 1 {
			left = 0
			for p := range q {
				left += t.S[a][p*m+i] * t.B[p*q+o]
			}
		}
		simd.Axpy(dst, left, t.S[b][o*m+first:][:len(dst)])
	}
}
