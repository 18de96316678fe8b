package inference

import (
	"context"
	"math"
	"slices"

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
// value and Šidák's, which holds for any Gaussian rows.
func (a *Average) Simultaneous(ctx context.Context, f kriging.Query, law Marginals, wanted Wanted, level float64, seed uint64) (HalfWidths, error) {
	q := a.Best.Data.Q
	widths := law.Pointwise(level, q)
	sidak := SidakWidth(level, f.Sites.Len())
	var found maxima
	for _, together := range []Wanted{{Latent: wanted[Latent], Predictive: wanted[Predictive]}, {Propagated: wanted[Propagated]}} {
		if err := a.drawMaxima(ctx, &found, f, law, together, seed); err != nil {
			return widths, err
		}
	}
	for v, byOutput := range found {
		for o, largest := range byOutput {
			slices.Sort(largest)
			least, most := widths.SDs[v][o], sidak
			if widths.SDs[v][o] = sidak; law.Mixed(Variance(v)) {
				most = math.Inf(1)
			}
			if rank := int(math.Ceil(level * float64(len(largest)+1))); rank <= len(largest) {
				widths.SDs[v][o] = max(least, min(most, largest[rank-1]))
			}
		}
	}
	return widths, nil
}

func (a *Average) drawMaxima(ctx context.Context, found *maxima, f kriging.Query, law Marginals, wanted Wanted, seed uint64) error {
	if wanted == (Wanted{}) {
		return nil
	}
	q, sampler, count := a.Best.Data.Q, a.Best.sampler(f, seed, pathStream), costlyMaxima
	if sampler.Direct() {
		count = cheapMaxima
	}
	var precision [variances][]float64
	for v, asked := range wanted {
		if asked {
			found[v], precision[v] = make([][]float64, q), inverseSDs(law.Blocks[v], q)
		}
	}
	record := func(_ int, draw []float64, addNoise func()) {
		for v, inverse := range precision {
			if Variance(v) == Predictive && inverse != nil {
				addNoise()
			}
			for o := 0; o < q && inverse != nil; o++ {
				var largest float64
				for cell := o; cell < len(draw); cell += q {
					if size := math.Abs(draw[cell]) * inverse[cell]; size > largest {
						largest = size
					}
				}
				found[v][o] = append(found[v][o], largest)
			}
		}
	}
	if sampler.Propagated = wanted[Propagated]; sampler.Propagated {
		return sampler.Each(ctx, count, func(draw []float64) { record(0, draw, nil) })
	}
	return a.Draw(ctx, f, law, count, seed, record)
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
