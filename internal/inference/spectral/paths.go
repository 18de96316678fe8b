package spectral

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/tall"
)

// Paths are draws from a prior. They are immutable and safe for concurrent use.
type Paths struct {
	*Prior
	blocks []block
}

// block is the draws from first on that share their waves. It has slabs by process and then by part.
type block struct {
	first, count int
	slabs        [][][]slab
}

// slab is some waves, as the matrices that take a point's columns to their phases, and to the logs of their
// amplitudes under a stretch, and their cosines and then sines to the outputs of each draw.
type slab struct {
	waves                       []wave
	phases, amplitudes, weights *tall.Mixture
}

// Draw returns a path for each scale, multiplied by it. A path depends on the seed and its own number, and not on how many there are.
func (prior *Prior) Draw(ctx context.Context, scales []float64, seed uint64) (*Paths, error) {
	paths := &Paths{Prior: prior, blocks: make([]block, arith.CeilDiv(len(scales), blockDraws))}
	return paths, parallel.For(ctx, len(paths.blocks), func(_, k int) error {
		b := block{first: k * blockDraws, count: min(blockDraws, len(scales)-k*blockDraws)}
		rng, own := rand.New(rand.NewPCG(mixed(seed), mixed(uint64(k)))), make([]*rand.Rand, blockDraws)
		for i := range own {
			own[i] = rand.New(rand.NewPCG(rng.Uint64(), rng.Uint64()))
		}
		for _, p := range prior.processes {
			parts := make([][]slab, len(p.parts))
			for i := range parts {
				for waves := range slices.Chunk(p.drawWaves(rng), slabWaves) {
					parts[i] = append(parts[i], p.newSlab(waves, scales[b.first:][:b.count], own))
				}
			}
			b.slabs = append(b.slabs, parts)
		}
		paths.blocks[k] = b
		return nil
	})
}

func (p *process) newSlab(waves []wave, scales []float64, own []*rand.Rand) slab {
	n, q := len(waves), len(p.outputs)
	weights, white := make([]float64, len(scales)*q*2*n), make([]float64, q)
	for draw, scale := range scales {
		for j := range 2 * n {
			for o := range white {
				white[o] = own[draw].NormFloat64()
				weights[(draw*q+o)*2*n+j] = scale * math.Sqrt(waves[j%n].weight) * floats.Dot(p.root[o*q:][:o+1], white[:o+1])
			}
		}
	}
	s := slab{
		waves:   waves,
		phases:  tall.NewMixture(p.stretchColumn(0), n, func(c, j int) float64 { return waves[j].frequency[c] }),
		weights: tall.NewMixture(2*n, len(scales)*q, func(j, column int) float64 { return weights[column*2*n+j] }),
	}
	if p.stretches == nil {
		return s
	}
	// Where lengths are ρ times the shortest, the root of the Gaussians' spectrum is ρ^(D/2)·exp(−(ρ² − 1)·radius²/4) times theirs.
	s.amplitudes = tall.NewMixture(p.columns(), n, func(c, j int) float64 {
		switch c -= p.stretchColumn(0); {
		case c < 0:
			return 0
		case c%2 == 0:
			return p.stretches[c/2].dimensions / 2
		}
		return -waves[j].radii[c/2] * waves[j].radii[c/2] / 4
	})
	return s
}

// mixed is SplitMix64's step, which takes neighbouring numbers far apart.
func mixed(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
