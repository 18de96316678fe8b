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
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
)

// study is one case.
type study struct {
	Solver gp.Solver `json:"solver"`
	Rows   int       `json:"rows"`
	Inputs int       `json:"inputs"`
	// Parameters is empty where they are the true ones.
	Parameters gp.Parameters `json:"parameters"`
	// Random draws a truth for each set, and fits the default model.
	Random bool `json:"random"`
	// fewer divides the number of sets, where learning each is slow.
	fewer int
}

// studies lists the cases of the known truth, or those of random ones.
func studies(random bool) (all []study) {
	if !random {
		return []study{
			{gp.Dense, 100, 2, "", false, 1}, {gp.StateSpace, 300, 1, "", false, 1}, {gp.Vecchia, 1000, 2, "", false, 1},
			{gp.StateSpace, 20, 1, gp.Averaged, false, 1}, {gp.StateSpace, 100, 1, gp.Averaged, false, 1}, {gp.StateSpace, 1000, 1, gp.Averaged, false, 1},
			{gp.Dense, 20, 2, gp.Averaged, false, 1}, {gp.Dense, 100, 2, gp.Averaged, false, 1}, {gp.Dense, 1000, 2, gp.Averaged, false, 20},
			{gp.Vecchia, 1000, 2, gp.Averaged, false, 10},
		}
	}
	for _, rows := range []int{20, 50, 200} {
		for _, inputs := range []int{1, 2, 5} {
			all = append(all, study{"", rows, inputs, gp.Averaged, true, 1})
		}
	}
	return all
}

// neighbors is a hundredth of the Vecchia solver's rows, so that it really approximates.
const neighbors = 10

// mean has its standard error. Rows of one set are correlated, so the error comes from the spread between sets.
type mean struct {
	Mean  float64 `json:"mean"`
	Error float64 `json:"error"`
}

// outcome has a set's scores, by name.
type outcome map[string]float64

type report struct {
	study
	Sets    int             `json:"sets"`
	Scores  map[string]mean `json:"scores"`
	Seconds float64         `json:"seconds"`
}

func main() {
	sets := flag.Int("sets", 1000, "data sets for each case")
	random := flag.Bool("random", false, "draw each set from its own lengths and noise, and fit the default model")
	seed := flag.Uint64("seed", 0, "another gives other sets")
	usable := flag.Bool("usable", false, "study the verdict of check, in the cases whose names have any argument in them")
	flag.Parse()
	if *usable {
		if err := studyVerdicts(context.Background(), flag.Arg(0), *seed, *sets); err != nil {
			log.Fatal(err)
		}
		return
	}
	for i, s := range studies(*random) {
		r, err := s.run(context.Background(), *seed<<8+uint64(i), max(*sets/s.fewer, 2))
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
	start, outcomes := time.Now(), make([]outcome, sets)
	for first := 0; first < sets; first += setsPerDesign {
		shared := newDesign(rand.New(rand.NewPCG(seed, uint64(sets+first))), s.Rows, knownTruth(s.Inputs))
		err := parallel.For(ctx, min(setsPerDesign, sets-first), func(_, i int) (err error) {
			i += first
			d, rng := shared, rand.New(rand.NewPCG(seed, uint64(i)))
			if s.Random {
				d = newDesign(rng, s.Rows, randomTruth(rng, s.Inputs))
			}
			if outcomes[i], err = s.trial(ctx, d.draw(rng), uint64(i)); err != nil {
				return fmt.Errorf("set %d: %w", i, err)
			}
			return nil
		})
		if err != nil {
			return report{}, err
		}
	}
	r := report{s, sets, map[string]mean{}, time.Since(start).Seconds()}
	for name := range outcomes[0] {
		average, sd := stat.MeanStdDev(arrays.Map(outcomes, func(o outcome) float64 { return o[name] }), nil)
		r.Scores[name] = mean{average, stat.StdErr(sd, float64(sets))}
	}
	return r, nil
}

// trial fits one set, and scores its bands, and those at the best parameters.
func (s study) trial(ctx context.Context, set dataSet, seed uint64) (outcome, error) {
	opts := gp.Options{Solver: s.Solver, Parameters: s.Parameters, Seed: seed}
	if s.Parameters == "" {
		opts.Kernel = covariance.Matern32(covariance.Fixed("variance", variance), covariance.Fixed("length", length))
		opts.NoiseVar = []float64{noiseSD * noiseSD}
	} else if !s.Random {
		opts.Kernel = covariance.Matern32()
	}
	if s.Solver == gp.Vecchia {
		opts.Neighbors, opts.Inducing = neighbors, -1
	}
	post, err := gp.Fit(ctx, set.observed, opts)
	if err != nil {
		return nil, err
	}
	all, err := post.Predict(ctx, set.at, gp.BandOptions{Bands: gp.Latent, Simultaneous: true, Seed: seed})
	if err != nil {
		return nil, err
	}
	scores := outcome{"simultaneous": math.Floor(inside(all.Outputs[0].Latent, set.f))}
	for suffix, model := range map[string]*gp.Posterior{"": post, " at best": post.WithParameters(gp.Best)} {
		each, err := model.Predict(ctx, set.at, gp.BandOptions{})
		if err != nil {
			return nil, err
		}
		y := each.Outputs[0]
		scores["latent"+suffix], scores["predictive"+suffix] = inside(y.Latent, set.f), inside(y.Predictive, set.y)
		scores["latent interval"+suffix], scores["predictive interval"+suffix] = intervalScore(y.Latent, set.f), intervalScore(y.Predictive, set.y)
	}
	return scores, nil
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

// intervalScore is the mean width of a 95% band, plus 2/0.05 times the distance by which it misses.
func intervalScore(band *gp.Spread, truth []float64) (sum float64) {
	for i, v := range truth {
		sum += band.Upper[i] - band.Lower[i] + 40*max(band.Lower[i]-v, v-band.Upper[i], 0)
	}
	return sum / float64(len(truth))
}
