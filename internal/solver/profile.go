package solver

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// Profile returns the trend's coefficients β and the log evidence, from the Gram matrix RᵀAR of
// R = [Y H], log|K+N| and the number of observed cells. A trend column that these rows cannot
// identify, as happens in a subsample, gets a coefficient of zero.
func Profile(gram *mat.SymDense, logDet float64, cells int) (beta []float64, logEvidence float64) {
	beta = make([]float64, gram.SymmetricDim()-1)
	return beta, ProfileInto(beta, gram, logDet, cells)
}

// ProfileInto is Profile in the caller's memory.
func ProfileInto(beta []float64, gram *mat.SymDense, logDet float64, cells int) (logEvidence float64) {
	misfit := estimateTrend(gram, beta, func(float64) {})
	return -(misfit + logDet + float64(cells)*logTwoPi) / 2
}

var logTwoPi = math.Log(2 * math.Pi)

// Restricted is the likelihood of the covariance, with the trend's coefficients integrated out.
type Restricted struct {
	// Misfit is rᵀA·r for the trend's residuals r, and LogDet is log|K+N| + log|HᵀAH|.
	Misfit, LogDet float64
	// Freedom counts the cells less the trend's columns.
	Freedom int
}

// Restrict takes what Profile does.
func Restrict(gram *mat.SymDense, logDet float64, cells int) Restricted {
	ofTrend := 0.0
	misfit := estimateTrend(gram, nil, func(pivot float64) { ofTrend, cells = ofTrend+math.Log(pivot), cells-1 })
	return Restricted{max(misfit, 0x1p-900), ofTrend + logDet, cells}
}

// LogLikelihood is up to a constant. If scaled, a common factor on K and N is integrated out too, under a flat prior on its log.
func (r Restricted) LogLikelihood(scaled bool) float64 {
	if scaled {
		return -(r.LogDet + float64(r.Freedom)*math.Log(r.Misfit)) / 2
	}
	return -(r.LogDet + r.Misfit) / 2
}

// estimateTrend sets β, unless that is nil, and returns the misfit. identified is told the pivot of each column that counts.
func estimateTrend(gram *mat.SymDense, beta []float64, identified func(pivot float64)) (misfit float64) {
	p := gram.SymmetricDim() - 1
	// Symmetric sweeps on the trend's columns leave β in column 0 and the residual form at (0,0).
	size := p + 1
	a, kept := make([]float64, size*size), make([]bool, p)
	for i := range size {
		for j := range i + 1 {
			v := gram.At(j, i)
			a[i*size+j], a[j*size+i] = v, v
		}
	}
	for k := 1; k <= p; k++ {
		if kept[k-1] = a[k*size+k] > 1e-13*gram.At(k, k); kept[k-1] {
			identified(a[k*size+k])
			sweep(a, k, size)
		}
	}
	for k := range beta {
		if beta[k] = 0; kept[k] {
			beta[k] = a[(k+1)*size]
		}
	}
	return max(a[0], 0)
}
