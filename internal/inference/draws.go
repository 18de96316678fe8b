package inference

import (
	"context"
	"math/rand/v2"

	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
)

// Streams of random numbers, so that adding noise leaves the draws of f as they were.
const (
	pathStream = iota + 1
	noiseStream
)

func newRand(seed, stream uint64) *rand.Rand {
	// Seeds are often consecutive, and PCG wants its state well mixed.
	mixer := rand.NewPCG(seed, stream)
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

func (post *Posterior) sampler(f kriging.Query, seed uint64) kriging.Sampler {
	return kriging.Sampler{System: post.System, Query: f, Simulate: auto.Simulate, Rand: newRand(seed, pathStream)}
}

// Draw calls use with joint draws of f less its mean, plus the noise unless that is nil.
func (post *Posterior) Draw(ctx context.Context, f kriging.Query, noise *solver.Noise, count int, seed uint64, use func(draw []float64)) error {
	noiseRand := newRand(seed, noiseStream)
	return post.sampler(f, seed).Each(ctx, count, func(draw []float64) {
		if noise != nil {
			kriging.AddNoise([][]float64{draw}, noise, noiseRand)
		}
		use(draw)
	})
}
