package gp_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

// forewarnings returns those of a fit on two cores, which the first of them stops.
func forewarnings(t *testing.T, obs gp.Observations, opts gp.Options) (heard []gp.Warning) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts.Forewarn = func(w gp.Warning) { heard = append(heard, w); cancel() }
	if _, err := gp.Fit(ctx, obs, opts); err != nil && !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	return heard
}

// noisyWaves has outputs that depend on all of some uniform inputs.
func noisyWaves(rows, inputs, outputs int) (obs gp.Observations) {
	rng, phases := rand.New(rand.NewPCG(1, 2)), make([]float64, rows)
	for j := range inputs + outputs {
		column := table.Column{Name: fmt.Sprint("c", j), Floats: make([]float64, rows)}
		for i := range rows {
			if column.Floats[i] = rng.Float64(); j < inputs {
				phases[i] += 2 * column.Floats[i]
			} else {
				column.Floats[i] = math.Sin(phases[i]+float64(j)) + 0.1*rng.NormFloat64()
			}
		}
		if obs.Table = append(obs.Table, column); j < inputs {
			obs.Columns.X = append(obs.Columns.X, column.Name)
		} else {
			obs.Columns.Y = append(obs.Columns.Y, column.Name)
		}
	}
	return obs
}

func TestALongFitSaysSoBeforeItsWork(t *testing.T) {
	gapped := noisyWaves(100, 1, 50)
	gapped.Table[1].Floats[0] = math.NaN()
	for advice, c := range map[string]struct {
		obs  gp.Observations
		opts gp.Options
	}{
		"Outputs": {obs: gapped},
		"Solver":  {noisyWaves(12000, 2, 1), gp.Options{Solver: "dense"}},
		"Robust":  {noisyWaves(30000, 6, 1), gp.Options{Robust: true}},
	} {
		if heard := forewarnings(t, c.obs, c.opts); len(heard) != 1 || heard[0].Code != "long-fit" || !strings.Contains(heard[0].Text, advice) {
			t.Errorf("want advice on %s, and heard %v", advice, heard)
		}
	}
}

func TestAShortFitSaysNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a second")
	}
	seasons := noisyWaves(16000, 1, 1)
	for i := range seasons.Table[0].Floats {
		seasons.Table[0].Floats[i] = float64(i)
		seasons.Table[1].Floats[i] = math.Sin(2*math.Pi*float64(i)/24) + 0.1*math.Sin(float64(i*i))
	}
	for name, c := range map[string]struct {
		obs  gp.Observations
		opts gp.Options
	}{
		"one output":   {obs: noisyWaves(100, 1, 1)},
		"many outputs": {obs: noisyWaves(40, 2, 30)},
		// Only once its length is known can columns take this kernel from the dense solver.
		"a season": {seasons, gp.Options{Kernel: covariance.MustParse("periodic(period=24, length=1) * rbf(length~[1e4:1e6])")}},
	} {
		if heard := forewarnings(t, c.obs, c.opts); heard != nil {
			t.Errorf("%s: %v", name, heard)
		}
	}
}
