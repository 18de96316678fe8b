package gp_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"sync"
	"testing"

	"github.com/gpfit/gpfit/gp"
)

func TestRowOrderChangesNothing(t *testing.T) {
	eachSolver(t, func(t *testing.T, with gp.Options) {
		with.Neighbors = 8
		for seed := range uint64(3) {
			obs := planar(seed, 50)
			shuffled := obs
			shuffled.Table = obs.Table.Select(seeded(seed).Perm(50))
			sameModels(t, fitted(t, shuffled, fixed(with, planarKernel, 0.01)), fitted(t, obs, fixed(with, planarKernel, 0.01)), 1e-9)
			sameModels(t, fitted(t, shuffled, with), fitted(t, obs, with), 1e-4)
		}
	})
}

func TestThreadsChangeNoBit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for s, rows := range map[gp.Solver]int{gp.Dense: 400, gp.StateSpace: 20000, gp.Vecchia: 1500} {
		var fits []*gp.Posterior
		for _, threads := range []int{1, 3} {
			runtime.GOMAXPROCS(threads)
			fits = append(fits, fitted(t, gp.Series(noisySine(1, rows)), gp.Options{Solver: s}))
			bandsAt(t, fits[len(fits)-1], xs(1)) // the lazy parts too are made on these threads
		}
		sameModels(t, fits[0], fits[1], 0)
	}
}

func TestLatentVarianceNeverGrowsWithARow(t *testing.T) {
	at := xs(evenly(-3, 13, 30)...)
	for _, s := range []gp.Solver{gp.Dense, gp.StateSpace} {
		for seed := range uint64(5) {
			obs, opts := planar(seed, 16), fixed(gp.Options{Solver: s, Mean: gp.LinearMean}, planarKernel, 0.01*float64(seed))
			before := bandsAt(t, fitted(t, rowsOf(obs, 0, 3), opts), at)
			for n := 4; n <= 16; n++ {
				after := bandsAt(t, fitted(t, rowsOf(obs, 0, n), opts), at)
				wantFinite(t, after)
				for o, out := range after.Outputs {
					for i, sd := range out.Latent.SD {
						if old := before.Outputs[o].Latent.SD[i]; sd > old*(1+1e-9) {
							t.Fatalf("%s, seed %d: row %d took an sd from %g to %g", s, seed, n, old, sd)
						}
					}
				}
				before = after
			}
		}
	}
}

func TestManyGoroutinesMayQuery(t *testing.T) {
	eachSolver(t, func(t *testing.T, with gp.Options) {
		with.Lambda = 0.1
		opts, at := fixed(with, planarKernel, 0.01), xs(1, 2, 3)
		post, want := fitted(t, planar(1, 30), opts), bandsAt(t, fitted(t, planar(1, 30), opts), at)

		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := post.Predict(cancelled, at, gp.BandOptions{}); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled query gave %v", err)
		}
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				f, err := post.At(2)
				_, updateErr := post.Update(t.Context(), planar(2, 2), gp.UpdateOptions{})
				got, bandsErr := post.Predict(t.Context(), at, gp.BandOptions{Bands: allBands})
				if err = errors.Join(err, updateErr, bandsErr); err != nil || math.Abs(f.Mean()[0]-want.Outputs[0].Mean[1]) > 1e-12 ||
					got.Outputs[1].Propagated.SD[2] != want.Outputs[1].Propagated.SD[2] {
					t.Errorf("error %v, f(2) = %v", err, f)
				}
			})
		}
		wg.Wait()
	})
}
