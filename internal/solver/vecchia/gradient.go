package vecchia

import (
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/lanes"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// differentiate adds the gradient of the batch's log densities, in reverse mode.
//
// Let z = L⁻¹r for the residual r, and let u be row t of L⁻¹, so that e = z_t is the standardised
// error of cell t. The derivative of its log density by K + N is W = ½(uvᵀ + vuᵀ), where
// Lᵀv = (e·z_0, …, e·z_{t−1}, ½(e² − 1)).
func (b *batch) differentiate() {
	b.residual, b.g = lanes.Grow(b.residual, b.padded*width), lanes.Grow(b.g, lanes.Row(b.length))
	clear(b.residual)
	clear(b.g)
	for j, c := range b.adjoint.mix {
		simd.Axpy(b.residual, c, b.vector(b.z, j))
	}
	for t := b.firstTarget(); t < b.length; t++ {
		if b.global != nil {
			b.prepareLowRank(t)
		}
		b.solveRow(t, func(v []float64) { b.fillAdjoint(v, t) })
		lanes.AddRankTwo(b.g, b.u, b.v, t+1)
		if b.global != nil {
			b.addLowRankAdjoint(t)
		}
	}
	b.addNoiseGradient()
	for i, t := range b.prior.terms {
		b.addKernelGradient(t, b.terms[i], b.k[i])
	}
}

func (b *batch) fillAdjoint(v []float64, t int) {
	weight, e := b.weight, [width]float64(b.residual[t*width:])
	for lane := range width {
		if b.isMissing(t, lane) {
			weight[lane] = 0
		}
		e[lane] *= weight[lane]
	}
	for i, z := range b.residual[:len(v)] {
		v[i] = e[i&(width-1)] * z
	}
	if b.global != nil {
		simd.Axpy(v, 1, b.extra[:len(v)])
	}
	for lane, w := range weight {
		v[t*width+lane] = (v[t*width+lane] - w) / 2
	}
}

func (b *batch) addNoiseGradient() {
	q := b.data.Q
	for o := range q {
		for p := range o + 1 {
			// An entry of g below the diagonal stands for two of W: half goes to each.
			total := 0.0
			for i := range b.size {
				g := (*[width]float64)(b.g[lanes.At(i*q+o, i*q+p):])
				total += ((g[0] + g[1]) + (g[2] + g[3])) + ((g[4] + g[5]) + (g[6] + g[7]))
				for lane := 0; b.noiseByRow != nil && lane < width; lane++ {
					addHalves(b.noiseByRow[int(b.places[i*width+lane])*q*q:], o, p, q, g[lane])
				}
			}
			addHalves(b.sums.noise, o, p, q, total)
		}
	}
}

func addHalves(block []float64, o, p, q int, v float64) {
	block[o*q+p] += v / 2
	block[p*q+o] += v / 2
}

func (b *batch) addKernelGradient(t term, scalar pairs, k []float64) {
	b.dB = arrays.Zeroed(b.dB, len(t.B))
	if b.data.Q == 1 {
		b.dB[0] = simd.Dot(b.g, k)
		scalar.addGradient(b.sums.kernel, t.B[0], b.g)
	} else {
		b.w = lanes.Grow(b.w, len(k))
		clear(b.w)
		lanes.KroneckerAdjoint(b.w, b.dB, b.g, k, t.B, b.size, b.data.Q)
		scalar.addGradient(b.sums.kernel, 1, b.w)
	}
	t.AddBGradient(b.sums.kernel, b.dB)
}
