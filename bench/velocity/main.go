// Velocity fits simulated daily positions of a station, whose velocity, step, season, error scale
// and flicker noise are known, and reports how well each is recovered. It fails unless the
// 95% interval of each covers the truth in 91–98% of the runs.
//
//	go run ./bench/velocity
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/table"
)

// The truth, in millimetres and years.
const (
	velocity   = 10.0
	step       = 5.0
	season     = 2.0
	errorScale = 1.5
	// flicker is the variance of the 1/f noise in each factor e of frequency.
	flicker = 0.5
)

// The noise is simulated over far more periods than the data can show, and fitted over those it can.
const (
	day                       = 1 / 365.25
	shortestWave, longestWave = 0.1 * day, 400.0
	shortestFit, longestFit   = 2 * day, 20.0
)

// estimate is a value with its standard error.
type estimate struct{ value, sd float64 }

var quantities = []struct {
	name  string
	truth float64
}{{"velocity", velocity}, {"step", step}, {"season", season}, {"error scale", errorScale}, {"flicker", flicker}}

func main() {
	runs := flag.Int("runs", 500, "simulated series")
	days := flag.Int("days", 1461, "length of each series")
	flag.Parse()
	ctx, results := context.Background(), make([][]estimate, *runs)
	err := parallel.For(ctx, *runs, func(_, run int) (err error) {
		results[run], err = fit(ctx, simulate(rand.New(rand.NewPCG(uint64(run), 1)), *days), stepTime(*days))
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	for k, coverage := range report(results) {
		if coverage < 0.91 || coverage > 0.98 {
			log.Fatalf("the interval of the %s covers %.3f", quantities[k].name, coverage)
		}
	}
}

func stepTime(days int) float64 { return (math.Floor(0.4*float64(days)) + 0.5) * day }

// simulate leaves out a tenth of the days. Its flicker noise is a sum of sinusoids at log-uniform
// frequencies, and so owes nothing to the kernel that is fitted.
func simulate(rng *rand.Rand, days int) table.Table {
	// With few of them the spectrum is lumpy, and each series has another level than the one stated.
	const waves = 4000
	each := flicker * math.Log(longestWave/shortestWave) / waves
	slow := make([]float64, days)
	for k := range waves {
		frequency := 2 * math.Pi / longestWave * math.Pow(longestWave/shortestWave, (float64(k)+rng.Float64())/waves)
		phase, amplitude := 2*math.Pi*rng.Float64(), math.Sqrt(2*each*rng.ExpFloat64())
		wave, turn := cmplx.Rect(amplitude, phase), cmplx.Rect(1, frequency*day)
		for i := range slow {
			slow[i], wave = slow[i]+real(wave), wave*turn
		}
	}
	var times, positions, sds []float64
	for i := range days {
		if rng.Float64() < 0.1 {
			continue
		}
		t, sd := float64(i)*day, 0.5+rng.Float64()
		y := velocity*t + season*math.Cos(2*math.Pi*t-1) + errorScale*sd*rng.NormFloat64()
		if t > stepTime(days) {
			y += step
		}
		times, positions, sds = append(times, t), append(positions, y+slow[i]), append(sds, sd)
	}
	return table.Table{table.Numbers("t", times), table.Numbers("y", positions), table.Numbers("sd", sds)}
}

// fit returns an estimate of each of the quantities.
func fit(ctx context.Context, rows table.Table, stepAt float64) ([]estimate, error) {
	obs := gp.Observations{Table: rows, Columns: gp.Columns{X: []string{"t"}, Y: []string{"y"}, SD: []string{"sd"}}}
	post, err := gp.Fit(ctx, obs, gp.Options{
		Kernel: covariance.PowerLaw(covariance.Fixed("index", -1), covariance.Fixed("min_period", shortestFit), covariance.Fixed("max_period", longestFit)),
		Mean:   gp.LinearMean, Steps: []gp.Step{{Input: "t", At: stepAt}}, Seasons: []gp.Season{{Period: 1}},
		NoiseVar: []float64{0}, LearnErrorScale: true, StandardErrors: true,
	})
	if err != nil {
		return nil, err
	}
	s := post.Summary()
	term := func(prefix string) estimate {
		c := s.Trend[slices.IndexFunc(s.Trend, func(c gp.Coefficient) bool { return strings.HasPrefix(c.Term, prefix) })]
		return estimate{c.Estimate, c.SD}
	}
	parameter := func(name string) estimate {
		p := s.Parameters[slices.IndexFunc(s.Parameters, func(p gp.Parameter) bool { return p.Name == name })]
		return estimate{p.Value, p.SD}
	}
	annual := estimate{s.Seasons[0].Amplitude, s.Seasons[0].AmplitudeSD}
	// The covariance of 1/f noise falls by its level for each factor e of lag.
	lags := []covariance.Operator{covariance.Value(10 * day), covariance.Value(100 * day)}
	k, err := s.Kernel.Matrix([]string{"t"}, []covariance.Operator{covariance.Value(0)}, lags)
	if err != nil {
		return nil, err
	}
	level, variance := (k.At(0, 0)-k.At(0, 1))/math.Ln10, parameter("powerlaw.variance")
	return []estimate{term("t"), term("step:"), annual, parameter("error_scale"), {level, level * variance.sd / variance.value}}, nil
}

// report prints a line for each quantity, and returns the coverage of its 95% intervals.
func report(results [][]estimate) (coverage []float64) {
	fmt.Printf("%-17s %7s %7s %7s %9s %9s\n", "", "truth", "mean", "sd", "stated sd", "coverage")
	for k, q := range quantities {
		var values, sds []float64
		covered := 0
		for _, run := range results {
			values, sds = append(values, run[k].value), append(sds, run[k].sd)
			if math.Abs(run[k].value-q.truth) <= 1.96*run[k].sd {
				covered++
			}
		}
		coverage = append(coverage, float64(covered)/float64(len(results)))
		mean, sd := stat.MeanStdDev(values, nil)
		fmt.Printf("%-17s %7.3f %7.3f %7.3f %9.3f %9.3f\n", q.name, q.truth, mean, sd, stat.Mean(sds, nil), coverage[k])
	}
	return coverage
}
