// Calibration draws data sets from a known model, and counts how often 95% bands hold the truth.
// It prints a line of JSON for each case, which bench/run turns into rows of its table.
//
//	go run ./bench/calibration
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/parallel"
)

// study is one case.
type study struct {
	Solver  gp.Solver `json:"solver"`
	Rows    int       `json:"rows"`
	Learned bool      `json:"learned"`
	// fewer divides the number of sets, where learning each is slow.
	fewer int
}

var studies = []study{
	{gp.Dense, 100, false, 1}, {gp.StateSpace, 300, false, 1}, {gp.Vecchia, 1000, false, 1},
	{gp.StateSpace, 20, true, 1}, {gp.StateSpace, 100, true, 1}, {gp.StateSpace, 1000, true, 1},
	{gp.Dense, 20, true, 1}, {gp.Dense, 100, true, 1}, {gp.Dense, 1000, true, 20},
	{gp.Vecchia, 1000, true, 10},
}

// neighbors is a hundredth of the Vecchia solver's rows, so that it really approximates.
const neighbors = 10

// share is a coverage with its standard error. Rows of one set are correlated, so the error comes
// from the spread between sets.
type share struct {
	Coverage float64 `json:"coverage"`
	Error    float64 `json:"error"`
}

func shareOf(bySet []float64) share {
	mean, sd := stat.MeanStdDev(bySet, nil)
	return share{mean, stat.StdErr(sd, float64(len(bySet)))}
}

type report struct {
	study
	Sets         int     `json:"sets"`
	Pointwise    share   `json:"pointwise"`    // f, at each query
	Predictive   share   `json:"predictive"`   // a new measurement, at each query
	Simultaneous share   `json:"simultaneous"` // f, at all queries at once
	Seconds      float64 `json:"seconds"`
}

func main() {
	sets := flag.Int("sets", 1000, "data sets for each case")
	flag.Parse()
	for i, s := range studies {
		r, err := s.run(context.Background(), uint64(i), max(*sets/s.fewer, 2))
		if err == nil {
			err = json.NewEncoder(os.Stdout).Encode(r)
		}
		if err != nil {
			log.Fatalf("%+v: %v", s, err)
		}
	}
}

func (s study) run(ctx context.Context, seed uint64, sets int) (report, error) {
	// Bands hold whatever the sites, so sets that share them are still independent trials.
	const setsPerDesign = 100
	start, inputs := time.Now(), 2
	if s.Solver == gp.StateSpace {
		inputs = 1
	}
	pointwise, predictive, simultaneous := make([]float64, sets), make([]float64, sets), make([]float64, sets)
	for first := 0; first < sets; first += setsPerDesign {
		d := newDesign(rand.New(rand.NewPCG(seed, uint64(sets+first))), s.Rows, inputs)
		err := parallel.For(ctx, min(setsPerDesign, sets-first), func(_, i int) (err error) {
			i += first
			pointwise[i], predictive[i], simultaneous[i], err = s.trial(ctx, d.draw(rand.New(rand.NewPCG(seed, uint64(i)))), uint64(i))
			return err
		})
		if err != nil {
			return report{}, err
		}
	}
	return report{s, sets, shareOf(pointwise), shareOf(predictive), shareOf(simultaneous), time.Since(start).Seconds()}, nil
}

// trial fits one set, and returns the share of the truth that each kind of band holds.
func (s study) trial(ctx context.Context, set dataSet, seed uint64) (pointwise, predictive, simultaneous float64, err error) {
	opts := gp.Options{Kernel: covariance.Matern32(), Solver: s.Solver, Seed: seed}
	if !s.Learned {
		opts.Kernel = covariance.Matern32(covariance.Fixed("variance", variance), covariance.Fixed("length", length))
		opts.NoiseVar = []float64{noiseSD * noiseSD}
	}
	if s.Solver == gp.Vecchia {
		opts.Neighbors, opts.Inducing = neighbors, -1
	}
	post, err := gp.Fit(ctx, set.observed, opts)
	if err != nil {
		return 0, 0, 0, fmt.Errorf("set %d: %w", seed, err)
	}
	each, err := post.Predict(ctx, set.at, gp.BandOptions{})
	if err != nil {
		return 0, 0, 0, err
	}
	all, err := post.Predict(ctx, set.at, gp.BandOptions{Bands: gp.Latent, Simultaneous: true, Seed: seed})
	if err != nil {
		return 0, 0, 0, err
	}
	y := each.Outputs[0]
	return inside(y.Latent, set.f), inside(y.Predictive, set.y), math.Floor(inside(all.Outputs[0].Latent, set.f)), nil
}

func inside(band *gp.Spread, truth []float64) float64 {
	count := 0
	for i, v := range truth {
		if band.Lower[i] <= v && v <= band.Upper[i] {
			count++
		}
	}
	return float64(count) / float64(len(truth))
}
