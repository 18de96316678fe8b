package solver

import (
	"math"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// BlockRoot sets root to a lower-triangular L with LLᵀ = block, for a small q×q block that may be
// singular. It reports whether the block is positive semidefinite, to within rounding.
func BlockRoot(root, block []float64, q int) bool {
	const tolerance = 1e-12
	clear(root)
	ok := true
	for i := range q {
		for j := range i + 1 {
			rest := block[i*q+j]
			for k := range j {
				rest -= root[i*q+k] * root[j*q+k]
			}
			switch {
			case i == j && rest > tolerance*block[i*q+i]:
				root[i*q+i] = math.Sqrt(rest)
			case i == j:
				ok = ok && rest >= -1e3*tolerance*block[i*q+i]
			case root[j*q+j] > 0:
				root[i*q+j] = rest / root[j*q+j]
			default:
				ok = ok && math.Abs(rest) <= math.Sqrt(tolerance*block[i*q+i])*math.Sqrt(block[j*q+j])
			}
		}
	}
	return ok
}

// BlockInverse inverts a small q×q covariance in place, by Gauss-Jordan elimination. Where the
// diagonal is zero, as in a missing cell, the row and column stay zero. It reports whether every
// other pivot was above floor[o].
func BlockInverse(block, floor []float64, q int) bool {
	for k := range q {
		pivot := block[k*q+k]
		if pivot == 0 && floor[k] == 0 {
			continue
		}
		if !(pivot > floor[k]) {
			return false
		}
		sweep(block, k, q)
	}
	return true
}

// A longRow repays the call of a vector routine.
const longRow = 32

// sweep is step k of Gauss-Jordan elimination on a q×q block. Column k becomes that of the inverse so far.
func sweep(block []float64, k, q int) {
	pivotRow := block[k*q : (k+1)*q]
	pivot := pivotRow[k]
	pivotRow[k] = 1
	for j := range pivotRow {
		pivotRow[j] /= pivot
	}
	for i := range q {
		if row := block[i*q : (i+1)*q]; i != k {
			factor := row[k]
			if row[k] = 0; q >= longRow {
				simd.Axpy(row, -factor, pivotRow)
				continue
			}
			for j, v := range pivotRow {
				row[j] -= factor * v
			}
		}
	}
}
