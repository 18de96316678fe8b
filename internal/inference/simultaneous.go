package inference

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/inference/kriging"
)

// The draws behind a simultaneous band. Its coverage at 95% then has an sd of 0.2%, or of 0.7%
// where each draw costs a pass over the data and the query. The model format fixes both.
const (
	cheapMaxima  = 9999
	costlyMaxima = 999
)

// maxima has, by variance and output, the largest standardised error of each draw.
type maxima [variances][][]float64

// Simultaneous returns the half-widths c for which P(|error_i| ≤ c·sd_i at every row) is the level.
// c is a quantile of the largest standardised error in joint draws. It lies between the pointwise
// value and Šidák's, which holds for independent rows.
func (post *Posterior) Simultaneous(ctx context.Context, f kriging.Query, law Marginals, wanted Wanted, level float64, seed uint64) (HalfWidths, error) {
	widths, least := Pointwise(level, post.Data.Q), HalfWidth(level)
	sidak := -distuv.UnitNormal.Quantile(-math.Expm1(math.Log(level)/float64(f.Sites.Len())) / 2)
	var found maxima
	for _, together := range []Wanted{{Latent: wanted[Latent], Predictive: wanted[Predictive]}, {Propagated: wanted[Propagated]}} {
		if err := post.drawMaxima(ctx, &found, f, law, together, seed); err != nil {
			return widths, err
		}
	}
	for v, byOutput := range found {
		widths[v] = slices.Repeat([]float64{sidak}, post.Data.Q)
		for o, largest := range byOutput {
			slices.Sort(largest)
			if rank := int(math.Ceil(level * float64(len(largest)+1))); rank <= len(largest) {
				widths[v][o] = max(least, min(sidak, largest[rank-1]))
			}
		}
	}
	return widths, nil
}

func (post *Posterior) drawMaxima(ctx context.Context, found *maxima, f kriging.Query, law Marginals, wanted Wanted, seed uint64) error {
	if wanted == (Wanted{}) {
		return nil
	}
	q, sampler, count := post.Data.Q, post.sampler(f, seed), costlyMaxima
	if sampler.Propagated = wanted[Propagated]; sampler.Direct() {
		count = cheapMaxima
	}
	var precision [variances][]float64
	for v, asked := range wanted {
		if asked {
			found[v], precision[v] = make([][]float64, q), inverseSDs(law.Blocks[v], q)
		}
	}
	noiseRand := newRand(seed, noiseStream)
	return sampler.Each(ctx, count, func(draw []float64) {
		for v, inverse := range precision {
			if Variance(v) == Predictive && inverse != nil {
				kriging.AddNoise([][]float64{draw}, law.Noise, noiseRand)
			}
			for o := 0; o < q && inverse != nil; o++ {
				var largest float64
				for cell := o; cell < len(draw); cell += q {
					largest = max(largest, math.Abs(draw[cell])*inverse[cell])
				}
				found[v][o] = append(found[v][o], largest)
			}
		}
	})
}

// inverseSDs returns 1/sd for each cell, or zero where the sd is rounding error beside the largest.
func inverseSDs(blocks []float64, q int) []float64 {
	inverse := make([]float64, len(blocks)/q)
	for o := range q {
		var largest float64
		for cell := o; cell < len(inverse); cell += q {
			largest = max(largest, blocks[cell*q+o])
		}
		for cell := o; cell < len(inverse); cell += q {
			if v := blocks[cell*q+o]; v > 1e-10*largest {
				inverse[cell] = 1 / math.Sqrt(v)
			}
		}
	}
	return inverse
}
