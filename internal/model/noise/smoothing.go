package noise

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// smoothing is the prior β ~ N(0, (λP)⁻¹) on a curve's coefficients, with λ learned beside them.
//
// Let F = ½ΦᵀΦ be the rows' information about β, with UᵀPU = I and UᵀFU = diag(e). Integrating β
// out by Laplace's method costs the evidence ½λβᵀPβ + ½Σ log(1 + e_j/λ). The learned numbers are γ
// and log λ, where β = Σ_j U_j·γ_j·√(f/(λ+e_j)) and f = n/2. Every γ_j then has about the curvature
// of log σ², whatever λ is.
type smoothing struct {
	u *mat.Dense
	e []float64
	f float64
}

func newSmoothing(c *Curve, rows *Rows) *smoothing {
	size := c.size()
	information, sums := mat.NewDense(size, size, nil), mat.NewVecDense(size, nil)
	var terms []term
	for i := range rows.N {
		terms = c.basis(terms[:0], rows.Varies, i)
		for _, a := range terms {
			sums.RawVector().Data[a.index] += a.value
			line := information.RawRowView(a.index)
			for _, b := range terms {
				line[b.index] += a.value * b.value / 2
			}
		}
	}
	// The level is White's, so it carries no information about β.
	information.RankOne(information, -0.5/float64(rows.N), sums, sums)

	// P is positive definite by construction, and P = RᵀR.
	var factor mat.Cholesky
	var r, inverse mat.TriDense
	factor.Factorize(c.roughness())
	factor.UTo(&r)
	if err := inverse.InverseTri(&r); err != nil {
		panic(err)
	}
	var whitened, vectors mat.Dense
	whitened.Product(inverse.T(), information, &inverse)
	var eigen mat.EigenSym
	eigen.Factorize(mat.NewSymDense(size, whitened.RawMatrix().Data), true)
	eigen.VectorsTo(&vectors)
	s := &smoothing{u: &mat.Dense{}, e: eigen.Values(nil), f: float64(rows.N) / 2}
	s.u.Mul(&inverse, &vectors)
	for j, e := range s.e {
		s.e[j] = max(e, 0)
	}
	return s
}

// coefficients returns β, given γ followed by log λ.
func (s *smoothing) coefficients(theta []float64) []float64 {
	lambda := math.Exp(theta[len(s.e)])
	scaled, beta := make([]float64, len(s.e)), make([]float64, len(s.e))
	for j, e := range s.e {
		scaled[j] = theta[j] * math.Sqrt(s.f/(lambda+e))
	}
	for a := range beta {
		beta[a] = floats.Dot(s.u.RawRowView(a), scaled)
	}
	return beta
}

// chain sets grad to the gradient by γ and log λ, given that by β.
func (s *smoothing) chain(grad, theta, byBeta []float64) {
	last := len(s.e)
	lambda := math.Exp(theta[last])
	clear(grad)
	for a, g := range byBeta {
		floats.AddScaled(grad[:last], g, s.u.RawRowView(a))
	}
	for j, e := range s.e {
		grad[j] *= math.Sqrt(s.f / (lambda + e))
		grad[last] -= grad[j] * theta[j] * lambda / (lambda + e) / 2
	}
}

// penalty returns weight times the cost to the evidence, and adds its gradient to grad.
func (s *smoothing) penalty(grad, theta []float64, weight float64) float64 {
	last := len(s.e)
	lambda := math.Exp(theta[last])
	sum := 0.0
	for j, e := range s.e {
		prior, square := lambda/(lambda+e), s.f*theta[j]*theta[j]
		sum += square*prior + math.Log1p(e/lambda)
		grad[j] += weight * s.f * theta[j] * prior
		grad[last] += weight * (1 - prior) * (square*prior - 1) / 2
	}
	return weight * sum / 2
}
