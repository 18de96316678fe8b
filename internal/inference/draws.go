package inference

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/solver/auto"
)

// Streams of random numbers, so that adding noise leaves the draws of f as they were. Member k's paths
// take memberStream + k.
const (
	pathStream = iota + 1
	noiseStream
	choiceStream
	memberStream
)

func newRand(seed, stream uint64) *rand.Rand {
	// Seeds are often consecutive, and PCG wants its state well mixed.
	mixer := rand.NewPCG(seed, stream)
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

func (post *Posterior) sampler(f kriging.Query, seed, stream uint64) kriging.Sampler {
	return kriging.Sampler{System: post.System, Query: f, Simulate: auto.Simulator(post.Method()), Rand: newRand(seed, stream)}
}

// Draw calls use with joint draws of f less its mean, in any order of their indices. law has the query's
// marginals. addNoise adds that of new measurements to the draw, if the marginals have it.
func (a *Average) Draw(ctx context.Context, f kriging.Query, law Marginals, count int, seed uint64, use func(index int, draw []float64, addNoise func())) error {
	noiseRand, choices := newRand(seed, noiseStream), newRand(seed, choiceStream)
	if !a.Mixed {
		index := 0
		return a.Best.sampler(f, seed, pathStream).Each(ctx, count, func(draw []float64) {
			for k, m := range a.Members {
				floats.AddScaled(draw, math.Sqrt(m.Weight)*choices.NormFloat64(), law.members[k].Mean)
			}
			use(index, draw, func() { kriging.AddNoise([][]float64{draw}, law.Noise, noiseRand) })
			index++
		})
	}
	indices, noise := make([][]int, len(a.Members)), make([]float64, len(law.Mean))
	for index := range count {
		k := choose(choices, a.Members, func(m Member) float64 { return m.Weight })
		indices[k] = append(indices[k], index)
	}
	for k, m := range a.Members {
		rest := indices[k]
		if len(rest) == 0 {
			continue
		}
		err := m.sampler(f, seed, memberStream+uint64(k)).Each(ctx, len(rest), func(draw []float64) {
			root := a.drawRoot(m, choices)
			floats.AddScaledTo(draw, law.members[k].Mean, root, draw)
			use(rest[0], draw, func() {
				clear(noise)
				kriging.AddNoise([][]float64{noise}, law.members[k].Noise, noiseRand)
				floats.AddScaled(draw, root, noise)
			})
			rest = rest[1:]
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// drawRoot draws √s, for the factor s on the K and N of a mixture's member.
func (a *Average) drawRoot(m Member, rng *rand.Rand) float64 {
	return math.Sqrt(m.size * a.scales.nodes[choose(rng, a.scales.nodes, func(s scale) float64 { return s.weight })].factor)
}

// choose draws an index, by weights that sum to one.
func choose[T any](rng *rand.Rand, list []T, weight func(T) float64) (k int) {
	for rest := rng.Float64() - weight(list[0]); rest >= 0 && k+1 < len(list); rest -= weight(list[k]) {
		k++
	}
	return k
}

// Centred is kriging.Sampler.Centred. Its draws, if it takes any, are always the same.
func (post *Posterior) Centred(ctx context.Context, f, centre kriging.Query, mass []float64, latent bool) (*kriging.Moments, error) {
	return post.sampler(f, 0, pathStream).Centred(ctx, centre, mass, latent, post.Method().Exact)
}
