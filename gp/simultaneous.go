package gp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/inference/kriging"
)

// The draws behind a simultaneous band. Its coverage at 95% then has an sd of 0.2%, or of 0.7%
// where each draw costs a pass over the data and the query.
const (
	cheapMaxima  = 9999
	costlyMaxima = 999
)

// simultaneous returns the half-widths c for which P(|error_i| ≤ c·sd_i at every row) is the level.
// c is a quantile of the largest standardised error in joint draws. It lies between the pointwise
// value and Šidák's, which holds for independent rows.
func (p *Posterior) simultaneous(ctx context.Context, f kriging.Query, law prediction, opts BandOptions) (halfWidths, error) {
	q := p.data.Q
	widths := pointwise(opts.Level, q)
	sidak := -distuv.UnitNormal.Quantile(-math.Expm1(math.Log(opts.Level)/float64(f.Sites.Len())) / 2)
	maxima := map[Band][][]float64{}
	for _, together := range []Band{Latent | Predictive, Propagated} {
		if err := p.drawMaxima(ctx, maxima, f, law, opts.Bands&together, opts.Seed); err != nil {
			return nil, err
		}
	}
	for band, byOutput := range maxima {
		least := widths[band][0]
		widths[band] = slices.Repeat([]float64{sidak}, q)
		for o, largest := range byOutput {
			slices.Sort(largest)
			if rank := int(math.Ceil(opts.Level * float64(len(largest)+1))); rank <= len(largest) {
				widths[band][o] = max(least, min(sidak, largest[rank-1]))
			}
		}
	}
	return widths, nil
}

// drawMaxima records, by band and output, the largest standardised error of each draw.
func (p *Posterior) drawMaxima(ctx context.Context, maxima map[Band][][]float64, f kriging.Query, law prediction, bands Band, seed uint64) error {
	if bands == 0 {
		return nil
	}
	q, sampler, count := p.data.Q, p.sampler(f, seed), costlyMaxima
	if sampler.Propagated = bands == Propagated; sampler.Direct() {
		count = cheapMaxima
	}
	precision := map[Band][]float64{}
	for _, band := range allBands {
		if bands&band != 0 {
			maxima[band], precision[band] = make([][]float64, q), inverseSDs(law.variance(band), q)
		}
	}
	noiseRand := newRand(seed, noiseStream)
	return sampler.Each(ctx, count, func(draw []float64) {
		for _, band := range allBands {
			if bands&band == 0 {
				continue
			}
			if band == Predictive {
				kriging.AddNoise([][]float64{draw}, law.noise, noiseRand)
			}
			for o, inverse := 0, precision[band]; o < q; o++ {
				var largest float64
				for cell := o; cell < len(draw); cell += q {
					largest = max(largest, math.Abs(draw[cell])*inverse[cell])
				}
				maxima[band][o] = append(maxima[band][o], largest)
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
