package separable

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// outputs is one B and D, and the rows under them.
type outputs struct {
	b     *mat.Dense
	noise []float64
	// D^−½·B·D^−½ has the eigenvalues λ, and the eigenvectors U. Along U_j, row i has the variance 1/a_ji = κ_i·λ_j + 1.
	values  []float64
	vectors *mat.Dense
	// z is a times the trend's residuals.
	a, z     *mat.Dense
	evidence float64
}

// at has an evidence of -Inf where there is none.
func (r *rows) at(b *mat.Dense, noise []float64) *outputs {
	f, whiten := &outputs{b: b, noise: noise, evidence: math.Inf(-1)}, powers(noise, -0.5)
	if f.values, f.vectors = eigen(scaled(b, whiten, whiten)); f.values == nil {
		return f
	}
	n, gram := len(r.values), mat.NewSymDense(1+len(r.trend), nil)
	f.a, f.z, f.evidence = mat.NewDense(len(noise), n, nil), new(mat.Dense), 0
	f.z.Mul(scaled(f.vectors, whiten, nil).T(), r.y.T())
	for j, value := range f.values {
		a, z := f.a.RawRowView(j), f.z.RawRowView(j)
		loops.LogOnePlus(a, r.values, value)
		logDet := simd.Sum(a) + float64(n)*math.Log(noise[j])
		loops.Decay(a, a, 1)
		columns := append([][]float64{z}, r.trend...)
		for k, left := range columns {
			for l, right := range columns[:k+1] {
				gram.SetSym(k, l, loops.Dot3(a, left, right))
			}
		}
		beta, evidence := solver.Profile(gram, logDet, n)
		for k, coefficient := range beta {
			simd.Axpy(z, -coefficient, r.trend[k])
		}
		simd.Mul(z, z, a)
		f.evidence += evidence
	}
	return f
}

// climb takes steps of scoring, each halved until it is a gain, while they gain enough.
func (o *Objective) climb(ctx context.Context, start *outputs) (*outputs, error) {
	f, share := o.rows.at(start.b, start.noise), 1.0
	if !(f.evidence > math.Inf(-1)) {
		return nil, solver.ErrSingular
	}
	for step := 0; step < mostSteps && share > leastShare && ctx.Err() == nil; step++ {
		next := o.rows.at(o.rows.nextB(f, share), o.nextNoise(f, share))
		gain := next.evidence - f.evidence
		if gain > 0 {
			f = next
		}
		if math.Abs(gain) < leastGain*share {
			break
		}
		if share /= 2; gain > 0 {
			share = min(4*share, 1)
		}
	}
	return f, ctx.Err()
}

// nextB takes a share of a step. In f's frame, twice the gradient by B is Z·diag(κ)·Zᵀ − diag(A·κ), and twice the information
// on entry j,k is Σ_i κ_i²·a_ji·a_ki. That is at most s_j²·s_k², where s⁴ is its diagonal. Scaled by s, the step is thus the
// gradient itself, and the nearest covariance is the one without the negative eigenvalues.
func (r *rows) nextB(f *outputs, share float64) *mat.Dense {
	weighted, information := scaled(f.a, nil, r.values), make([]float64, len(f.values))
	var step mat.Dense
	step.Mul(scaled(f.z, nil, r.values), f.z.T())
	step.Scale(share, &step)
	for j, value := range f.values {
		row := weighted.RawRowView(j)
		information[j] = simd.Dot(row, row)
		step.Set(j, j, step.At(j, j)-share*simd.Sum(row)+value*information[j])
	}
	unscale := powers(information, -0.25)
	values, vectors := eigen(scaled(&step, unscale, unscale))
	if values == nil {
		return f.b
	}
	var root, b mat.Dense
	root.Mul(scaled(f.vectors, powers(f.noise, 0.5), unscale), scaled(vectors, nil, powers(values, 0.5)))
	b.Mul(&root, root.T())
	return &b
}

// nextNoise takes a share of a step. Each variance's information is taken as the sum of its row, so that all may move at once.
func (o *Objective) nextNoise(f *outputs, share float64) []float64 {
	sums, squares := make([]float64, o.q), make([]float64, o.q)
	for j := range o.q {
		a := f.a.RawRowView(j)
		sums[j], squares[j] = floats.Sum(a), simd.Dot(a, a)
	}
	var errors mat.Dense
	errors.Mul(f.vectors, f.z)
	noise := slices.Clone(f.noise)
	for p := range noise {
		u, e := f.vectors.RawRowView(p), errors.RawRowView(p)
		change := (simd.Dot(e, e) - loops.Dot3(u, u, sums)) / loops.Dot3(u, u, squares)
		noise[p] = min(max(noise[p]*(1+share*max(change, -mostFall)), o.least[p]), o.most[p])
	}
	return noise
}
