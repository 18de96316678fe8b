package main

import (
	"log"
	"slices"
	"sync"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

const singleQueries, goroutines = 200, 8

func predict(obs gp.Observations, at table.Table) (r result) {
	post := must(gp.Fit(ctx, obs, gp.Options{
		Kernel: covariance.MustParse("matern52(variance=1, length=1)"), Mean: gp.ZeroMean, NoiseVar: []float64{noiseVar},
	}))
	moments := func(at table.Table) (mean, sd []float64) {
		bands := must(post.Predict(ctx, at, gp.BandOptions{Bands: gp.Latent})).Outputs[0]
		return bands.Mean, bands.Latent.SD
	}
	var mean, sd []float64
	r.Seconds = best(3, func() { mean, sd = moments(at) })
	r.Answer = []float64{mean[0], sd[0], floats.Dot(mean, mean), floats.Dot(sd, sd)}

	query := func(i int) {
		m, s := moments(at.Slice(i, i+1))
		if !floats.EqualApprox([]float64{m[0], s[0]}, []float64{mean[i], sd[i]}, 1e-9) {
			log.Fatalf("row %d alone gives %v ± %v, and with the others %v ± %v", i, m[0], s[0], mean[i], sd[i])
		}
	}
	times := make([]time.Duration, singleQueries)
	for i := range times {
		start := time.Now()
		query(i)
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	r.Single = times[singleQueries/2].Seconds()

	var group sync.WaitGroup
	for first := range goroutines {
		group.Go(func() {
			for i := first; i < singleQueries; i += goroutines {
				query(i)
			}
		})
	}
	group.Wait()
	return r
}
