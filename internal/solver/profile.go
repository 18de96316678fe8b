package solver

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/numeric/packed"
)

// ErrSingular reports a pivot, innovation or conditional variance at or below PivotFloor.
var ErrSingular = message.Errorf("singular", "the covariance of the observations is singular")

// PivotFloor is the smallest trusted ratio of a pivot to its diagonal entry of K + Λ, where up to
// terms products were subtracted to reach it. Below it, the pivot is rounding error.
func PivotFloor(terms int) float64 { return packed.PivotFloor(terms) }

// Profile returns the trend's coefficients β and the log evidence, from the Gram matrix RᵀAR of
// R = [Y H], log|K+N| and the number of observed cells. A trend column that these rows cannot
// identify, as happens in a subsample, gets a coefficient of zero.
func Profile(gram *mat.SymDense, logDet float64, cells int) (beta []float64, logEvidence float64) {
	p := gram.SymmetricDim() - 1
	// Symmetric sweeps on the trend's columns leave β in column 0 and the residual form at (0,0).
	a := mat.DenseCopyOf(gram)
	kept := make([]bool, p)
	for k := 1; k <= p; k++ {
		pivot, pivotRow := a.At(k, k), a.RawRowView(k)
		if !(pivot > 1e-13*gram.At(k, k)) {
			continue
		}
		kept[k-1] = true
		for j := range pivotRow {
			pivotRow[j] /= pivot
		}
		for i := range p + 1 {
			row := a.RawRowView(i)
			if factor := row[k]; i != k {
				for j, v := range pivotRow {
					row[j] -= factor * v
				}
			}
		}
	}
	beta = make([]float64, p)
	for k := range beta {
		if kept[k] {
			beta[k] = a.At(k+1, 0)
		}
	}
	return beta, -(max(a.At(0, 0), 0) + logDet + float64(cells)*math.Log(2*math.Pi)) / 2
}
