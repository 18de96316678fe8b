package main

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"os"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/table"
)

// verdicts is one case of the study of check's verdict.
type verdicts struct {
	Name string `json:"name"`
	// Right says that the rows are drawn from the model that is fitted.
	Right bool `json:"right"`
	Sets  int  `json:"sets"`
	// Reasons counts the sets by the code of their verdict, which is empty for usable bands.
	Reasons map[string]int `json:"reasons"`

	draw  func(rng *rand.Rand) gp.Observations
	fit   gp.Options
	check gp.CheckOptions
	// fewer divides the number of sets, where each is slow.
	fewer int
}

func rightCase(rows, inputs int, how string, check gp.CheckOptions, fewer int) verdicts {
	return verdicts{
		Name: fmt.Sprintf("%d rows of %d input(s), %s", rows, inputs, how), Right: true, check: check, fewer: fewer,
		draw: func(rng *rand.Rand) gp.Observations {
			return newDesign(rng, rows, randomTruth(rng, inputs)).draw(rng).observed
		},
	}
}

// series draws y at x = 0, 1, ….
func series(rows int, y func(rng *rand.Rand, x float64) float64) func(*rand.Rand) gp.Observations {
	return func(rng *rand.Rand) gp.Observations {
		xs, ys := make([]float64, rows), make([]float64, rows)
		for i := range xs {
			xs[i], ys[i] = float64(i), y(rng, float64(i))
		}
		return gp.Series(xs, ys)
	}
}

// stations are ten, with 20 rows and an offset each.
func stations(rng *rand.Rand) gp.Observations {
	var x, y []float64
	for station := range 10 {
		offset := 0.1 * rng.NormFloat64()
		for range 20 {
			x, y = append(x, float64(station)), append(y, math.Sin(float64(station)/3)+offset+0.05*rng.NormFloat64())
		}
	}
	return gp.Series(x, y)
}

// borehole is the flow of water through one, with no noise, at uniform values of its eight inputs.
func borehole(rows int) func(*rand.Rand) gp.Observations {
	ranges := [][2]float64{{0.05, 0.15}, {100, 50000}, {63070, 115600}, {990, 1110}, {63.1, 116}, {700, 820}, {1120, 1680}, {9855, 12045}}
	return func(rng *rand.Rand) gp.Observations {
		var t table.Table
		for j, r := range ranges {
			t = append(t, table.Column{Name: fmt.Sprint("x", j), Floats: make([]float64, rows)})
			for i := range rows {
				t[j].Floats[i] = r[0] + (r[1]-r[0])*rng.Float64()
			}
		}
		flow := make([]float64, rows)
		for i := range flow {
			v := func(j int) float64 { return t[j].Floats[i] }
			logRatio := math.Log(v(1) / v(0))
			flow[i] = 2 * math.Pi * v(2) * (v(3) - v(5)) / (logRatio * (1 + 2*v(6)*v(2)/(logRatio*v(0)*v(0)*v(7)) + v(2)/v(4)))
		}
		return gp.Observations{Table: append(t, table.Numbers("y", flow)), Columns: gp.Columns{X: t.Names(), Y: []string{"y"}}}
	}
}

// twoInstruments take turns, and one has 2.5 times the other's noise.
func twoInstruments(rng *rand.Rand) gp.Observations {
	obs := series(200, func(rng *rand.Rand, x float64) float64 { return wave(x) + (0.1+0.15*math.Mod(x, 2))*rng.NormFloat64() })(rng)
	obs.Table, obs.Columns.Covariates = append(obs.Table, table.Text("by", strings.Split(strings.Repeat("ab", 100), ""))), []string{"by"}
	return obs
}

func wave(x float64) float64 { return math.Sin(x / 20) }

func verdictCases() (all []verdicts) {
	for _, inputs := range []int{1, 2, 5} {
		all = append(all, rightCase(200, inputs, "each left out", gp.CheckOptions{}, 1))
	}
	blocks, rolling := gp.CheckOptions{Blocks: 20}, gp.CheckOptions{Last: gp.Span{Length: 0.02}, Forecasts: 30}
	rising := func(factor float64) func(*rand.Rand) gp.Observations {
		return series(200, func(rng *rand.Rand, x float64) float64 { return wave(x) + 0.1*(1+(factor-1)*x/199)*rng.NormFloat64() })
	}
	outliers := series(200, func(rng *rand.Rand, x float64) float64 {
		if rng.Float64() < 0.03 {
			return wave(x) + rng.NormFloat64()
		}
		return wave(x) + 0.1*rng.NormFloat64()
	})
	growing := series(200, func(rng *rand.Rand, x float64) float64 { return math.Exp(wave(x) + 0.2*rng.NormFloat64()) })
	return append(all,
		rightCase(1000, 1, "each left out", gp.CheckOptions{}, 5),
		rightCase(1000, 2, "each left out", gp.CheckOptions{}, 10),
		rightCase(200, 1, "20 blocks", blocks, 2),
		rightCase(200, 2, "20 blocks", blocks, 2),
		rightCase(200, 1, "30 forecasts", rolling, 2),
		rightCase(200, 1, "4 blocks", gp.CheckOptions{Blocks: 4}, 2),
		rightCase(200, 1, "one forecast of a third", gp.CheckOptions{Last: gp.Span{Length: 1.0 / 3}}, 2),
		verdicts{Name: "3% of outliers, fitted as robust", Right: true, draw: outliers, fit: gp.Options{Robust: true}, fewer: 5},
		verdicts{Name: "noise in proportion, fitted as logs", Right: true, draw: growing, fit: gp.Options{Log: true}, fewer: 5},
		verdicts{Name: "3% of outliers", draw: outliers, fewer: 5},
		verdicts{Name: "noise in proportion", draw: growing, fewer: 5},
		verdicts{Name: "noise that rises 3 times", draw: rising(3), fewer: 5},
		verdicts{Name: "noise that rises 5 times", draw: rising(5), fewer: 5},
		verdicts{Name: "two instruments", draw: twoInstruments, fewer: 5},
		verdicts{Name: "stations", draw: stations, fewer: 5},
		verdicts{Name: "stations, each held out", draw: stations, check: gp.CheckOptions{Blocks: 10}, fewer: 5},
		verdicts{Name: "counts", fewer: 5, draw: series(300, func(rng *rand.Rand, x float64) float64 {
			return distuv.Poisson{Lambda: math.Exp(2*wave(x) - 1), Src: rng}.Rand()
		})},
		verdicts{Name: "0 and 1", fewer: 5, draw: series(300, func(rng *rand.Rand, x float64) float64 {
			return distuv.Bernoulli{P: 0.5 + 0.45*wave(x), Src: rng}.Rand()
		})},
		verdicts{Name: "borehole, 20 rows", draw: borehole(20), fewer: 10},
		verdicts{Name: "borehole, 40 rows", draw: borehole(40), fewer: 10},
	)
}

// studyVerdicts prints a line of JSON for each case whose name has the given text.
func studyVerdicts(ctx context.Context, named string, seed uint64, sets int) error {
	for _, v := range verdictCases() {
		if !strings.Contains(v.Name, named) {
			continue
		}
		v.Sets, v.Reasons = max(sets/v.fewer, 2), map[string]int{}
		hash, codes := fnv.New64a(), make([]string, v.Sets)
		hash.Write([]byte(v.Name))
		err := parallel.For(ctx, v.Sets, func(_, i int) error {
			post, err := gp.Fit(ctx, v.draw(rand.New(rand.NewPCG(seed+hash.Sum64(), uint64(i)))), v.fit)
			if err != nil {
				return err
			}
			report, err := post.Check(ctx, v.check)
			if err == nil {
				codes[i] = report.Outputs[0].Notice.Code
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", v.Name, err)
		}
		for _, code := range codes {
			v.Reasons[code]++
		}
		if err := json.NewEncoder(os.Stdout).Encode(v); err != nil {
			return err
		}
	}
	return nil
}
