package learn_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
	"github.com/gpfit/gpfit/internal/solver/statespace"
)

// With no signal, σ² is the sample variance, and its standard error is σ²·√(2/n).
func TestNoiseAloneHasItsTextbookEstimate(t *testing.T) {
	const n = 150
	e := noisy(1, n, 3, func(float64) float64 { return 5 })
	e.kernel = "constant(variance=1e-12)"
	p := e.problem(t)
	got, want := mustFit(t, p).estimate(t, "noise_var"), p.Setting.Variance[0]
	within(t, "σ²", got.Value.Value, want, 1e-6*want)
	within(t, "its sd", got.SD, want*math.Sqrt(2.0/n), 1e-3*want)
}

func TestNothingFreeEvaluatesNothing(t *testing.T) {
	e := noisy(1, 20, 0.1, math.Sin)
	e.kernel, e.spec.Fixed = "rbf(variance=1, length=2)", []float64{0.01}
	if r := e.fit(t); r.Evaluations != 0 || r.Warnings != nil {
		t.Errorf("%d evaluations and warnings %v", r.Evaluations, r.Warnings)
	}
}

func TestGradientMatchesDifferencesUnderJitter(t *testing.T) {
	e := noisy(2, 30, 0.1, math.Sin)
	e.kernel, e.y, e.rows.Varies = "rbf + linear", append(e.y, e.x[0]), e.x
	loss, start, err := learn.LossUnderJitter(t.Context(), e.problem(t), 0.05)
	if err != nil {
		t.Fatal(err)
	}
	theta := generate(len(start), func(i int) float64 { return start[i] + 0.3*math.Sin(float64(i)) })
	grad := make([]float64, len(theta))
	if _, err := loss(theta, grad); err != nil {
		t.Fatal(err)
	}
	for i := range theta {
		moved := slices.Clone(theta)
		moved[i] += 1e-5
		up, _ := loss(moved, nil)
		moved[i] -= 2e-5
		down, _ := loss(moved, nil)
		within(t, "gradient", grad[i], (up-down)/2e-5, 1e-6*(1+math.Abs(grad[i])))
	}
}

func TestScalesShiftsAndOrderChangeNothing(t *testing.T) {
	for _, text := range []string{"matern52", "matern32 + periodic"} {
		e := noisy(3, 80, 0.2, func(x float64) float64 { return math.Sin(0.7*x) + 0.8*math.Sin(5*x) })
		e.kernel = text
		want := e.fit(t)
		x, y, order := e.x[0], e.y[0], rand.New(rand.NewPCG(1, 1)).Perm(80)
		e.x = [][]float64{generate(80, func(i int) float64 { return 1000*x[order[i]] - 77 })}
		e.y = [][]float64{generate(80, func(i int) float64 { return y[order[i]]/50 + 3 })}
		for k, got := range e.fit(t).Estimates {
			factor := 1.0
			if strings.Contains(got.Name, "var") {
				factor = 1.0 / 2500
			} else if got.Name != "periodic.length" {
				factor = 1000
			}
			within(t, got.Name, got.Value.Value/factor/want.Estimates[k].Value.Value, 1, 1e-5)
		}
	}
}

func TestFastSineIsFound(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	x := generate(400, func(i int) float64 { return float64(i) })
	y := generate(400, func(i int) float64 { return math.Sin(2*math.Pi*x[i]/10) + 0.1*rng.NormFloat64() })
	for text, method := range map[string]*solver.Method{"matern52": &statespace.Method, "sho": &statespace.Method, "rbf": &dense.Method} {
		r := example{x: [][]float64{x}, y: [][]float64{y}, kernel: text, method: method}.fit(t)
		within(t, text+": σ²", r.Noise.Variances()[0], 0.01, 0.009)
		if text == "sho" {
			within(t, "the period", r.estimate(t, text+".period").Value.Value, 10, 0.02)
		}
	}
}

func TestRoughPointsAreNotPassedOffAsAFit(t *testing.T) {
	e := example{x: [][]float64{{1, 2, 3, 4, 5, 6, 7, 8}}, y: [][]float64{{3, -2, 4, 1, -3, 5, -1, 2}}}
	for _, fixed := range [][]float64{nil, {1e-6}} {
		e.spec.Fixed = fixed
		if r := e.fit(t); !r.warns("short-length") && !r.warns("all-noise") {
			t.Errorf("σ² fixed at %v: %s has warnings %v", fixed, r.Kernel, r.Warnings)
		}
	}
	if r := noisy(5, 60, 0.1, math.Sin).fit(t); r.Warnings != nil {
		t.Errorf("a plain sine has warnings %v", r.Warnings)
	}
}

func TestDataWithNothingToLearnIsSaidToBeSo(t *testing.T) {
	for name, e := range map[string]example{
		"one row":     {x: [][]float64{{3}}, y: [][]float64{{7}}},
		"constant y":  {x: [][]float64{{1, 2, 3, 4, 5}}, y: [][]float64{{7, 7, 7, 7, 7}}},
		"white noise": noisy(6, 200, 1, func(float64) float64 { return 0 }),
	} {
		if r := e.fit(t); !r.warns("all-noise") && !r.warns("short-length") || !(r.Noise.Variances()[0] < math.Inf(1)) {
			t.Errorf("%s: σ² = %v, with warnings %v", name, r.Noise.Variances(), r.Warnings)
		}
	}
}

func TestNoiselessDataGetsNoNoise(t *testing.T) {
	for _, text := range []string{"matern52", "rbf"} {
		e := noisy(7, 60, 0, math.Sin)
		e.kernel = text
		if r := e.fit(t); r.Noise.Variances()[0] > 1e-7 || r.Jitter != 0 || r.warns("not-converged") {
			t.Errorf("%s: σ² = %v, jitter %g, warnings %v", text, r.Noise.Variances(), r.Jitter, r.Warnings)
		}
	}
}

func TestRepeatedInputsWithoutNoiseGetJitter(t *testing.T) {
	e := example{x: [][]float64{{1, 1, 1, 1, 2, 3, 4}}, y: [][]float64{{2, 2, 2, 2, 3, 3.5, 3}}}
	e.spec.Fixed = []float64{0}
	if r := e.fit(t); r.Jitter != 1e-10 {
		t.Errorf("jitter %g", r.Jitter)
	}
}

func TestJitterGrowsWithinItsBound(t *testing.T) {
	e := noisy(1, 5, 0, math.Sin)
	e.kernel = "rbf(variance=4, length=1)"
	p := e.problem(t)
	needs := func(least float64) func([]float64) error {
		return func(jitter []float64) error {
			if jitter[0] < least {
				return solver.ErrSingular
			}
			return nil
		}
	}
	for least, want := range map[float64]float64{0: 0, 1e-8: 4e-8} {
		if jitter, err := learn.WithJitter(p.Kernel, p.Data, 0, needs(least)); err != nil || math.Abs(jitter[0]-want) > 1e-20 {
			t.Errorf("jitter %v and error %v, want %g", jitter, err, want)
		}
	}
	if _, err := learn.WithJitter(p.Kernel, p.Data, 0, needs(1)); !errors.Is(err, solver.ErrSingular) {
		t.Errorf("past the bound: %v", err)
	}
}

func TestOutputsOnDifferentScalesGetTheirOwnNoise(t *testing.T) {
	e, other := noisy(8, 100, 0.1, math.Sin), noisy(8, 100, 0, func(x float64) float64 { return math.Cos(x) })
	rng := rand.New(rand.NewPCG(8, 8))
	e.y = append(e.y, generate(100, func(i int) float64 { return 1000 * (other.y[0][i] + 0.1*rng.NormFloat64()) }))
	for _, e.coupling = range []kernel.Coupling{kernel.Correlated, kernel.Independent} {
		white := e.fit(t).Noise.Variances()
		within(t, "the first sd", math.Sqrt(white[0]), 0.1, 0.025)
		within(t, "the second sd", math.Sqrt(white[1]), 100, 25)
	}
}

func TestTightBoundIsReported(t *testing.T) {
	e := noisy(9, 80, 0.1, math.Sin)
	e.kernel = "rbf(length~0.3[0.2:0.5])"
	r := e.fit(t)
	if !r.warns("at-bound") || !math.IsNaN(r.estimate(t, "rbf.length").SD) {
		t.Fatalf("estimates %v, warnings %v", r.Estimates, r.Warnings)
	}
	if w := r.Warnings[0]; w.String() != "rbf.length is at its upper bound" || !slices.Contains(w.Columns(), "x0") {
		t.Errorf("%q concerns the columns %q", w, w.Columns())
	}
}

// Nightly rows cannot tell a frequency from that plus one a day.
func TestAliasedPeriodHasARival(t *testing.T) {
	rng := rand.New(rand.NewPCG(10, 1))
	x := generate(40, func(i int) float64 { return float64(i) + 0.002*rng.NormFloat64() })
	y := generate(40, func(i int) float64 { return math.Sin(2*math.Pi*x[i]/0.7) + 0.3*rng.NormFloat64() })
	if r := (example{x: [][]float64{x}, y: [][]float64{y}, kernel: "cosine(period~0.7[0.6:2])"}).fit(t); !r.warns("rival-optimum") {
		t.Errorf("%s has warnings %v", r.Kernel, r.Warnings)
	}
}

func TestNoiseModelsAreRecovered(t *testing.T) {
	const n = 300
	e := noisy(11, n, 0, math.Sin)
	clean, rng := e.y[0], rand.New(rand.NewPCG(11, 2))
	spoil := func(sd func(i int) float64) {
		e.y = [][]float64{generate(n, func(i int) float64 { return clean[i] + sd(i)*rng.NormFloat64() })}
	}

	stated := generate(n, func(i int) float64 { return math.Pow(0.02+0.2*rng.Float64(), 2) })
	spoil(func(i int) float64 { return 2 * math.Sqrt(stated[i]) })
	e.rows, e.spec = noise.Rows{Own: stated}, noise.Spec{LearnErrorScale: true}
	scale := e.fit(t).estimate(t, "error_scale")
	within(t, "the error scale", scale.Value.Value, 2, min(3*scale.SD, 0.3))

	e.rows, e.spec = noise.Rows{Label: slices.Repeat([]int32{0, 1}, n/2)}, noise.Spec{Labels: []string{"fine", "poor"}}
	spoil(func(i int) float64 { return []float64{0.05, 0.5}[i%2] })
	r := e.fit(t)
	within(t, "the fine sd", math.Sqrt(r.estimate(t, "noise_var[fine]").Value.Value), 0.05, 0.01)
	within(t, "the poor sd", math.Sqrt(r.estimate(t, "noise_var[poor]").Value.Value), 0.5, 0.1)

	e.rows, e.spec = noise.Rows{Varies: e.x}, noise.Spec{}
	at := []float64{1, 3, 5, 7, 9}
	for name, sd := range map[string]func(x float64) float64{
		"humped": func(x float64) float64 { return 0.03 + 0.4*math.Exp(-(x-5)*(x-5)/4) },
		"even":   func(float64) float64 { return 0.1 },
	} {
		spoil(func(i int) float64 { return sd(e.x[0][i]) })
		for k, variance := range e.fit(t).Noise.(*noise.Model).For(&noise.Rows{N: len(at), Varies: [][]float64{at}}).Blocks {
			within(t, name+" noise over the truth", math.Sqrt(variance)/sd(at[k]), 1, map[string]float64{"humped": 0.4, "even": 0.15}[name])
		}
	}
}

func TestRobustWeightsFindTheOutliers(t *testing.T) {
	e := noisy(12, 200, 0.1, math.Sin)
	for i := 7; i < 200; i += 10 {
		e.y[0][i] += float64(3 + i%7)
	}
	p := e.problem(t)
	p.Tails = likelihood.New("robust").Tails()
	r := mustFit(t, p)
	for i, w := range r.Weight {
		if outlier := i%10 == 7; outlier != (w < 0.25) {
			t.Errorf("row %d has weight %g", i, w)
		}
	}
	within(t, "the clean rows' sd", math.Sqrt(r.Noise.Variances()[0]), 0.1, 0.015)
}

func TestWarmStartIsQuickAndStays(t *testing.T) {
	p := noisy(13, 100, 0.1, math.Sin).problem(t)
	cold := mustFit(t, p)
	p.Kernel, p.Noise, p.Warm = cold.Kernel, p.Noise.StartedAt(cold.Noise), true
	warm := mustFit(t, p)
	within(t, "σ²", warm.Noise.Variances()[0]/cold.Noise.Variances()[0], 1, 1e-5)
	if 3*warm.Evaluations > cold.Evaluations {
		t.Errorf("%d evaluations warm, and %d cold", warm.Evaluations, cold.Evaluations)
	}
}

func TestRoughLearningComesNearTheOptimum(t *testing.T) {
	p := noisy(14, 80, 0.1, math.Sin).problem(t)
	r, err := learn.Roughly(t.Context(), p, [][]float64{{-50, -50}, p.Kernel.Theta()})
	if err != nil {
		t.Fatal(err)
	}
	within(t, "the loss", r.Loss, mustFit(t, p).Loss, 0.5)
}

func TestSubsampleCoversTheInputs(t *testing.T) {
	sample := noisy(16, 5000, 0.1, math.Sin).problem(t).Subsample(rand.New(rand.NewPCG(1, 1)))
	x := slices.Sorted(slices.Values(sample.Data.Sites.X[0]))
	if len(x) != 720 || sample.Cells() != 720 {
		t.Fatalf("%d rows and %d cells", len(x), sample.Cells())
	}
	for i, v := range x {
		within(t, "a quantile of the inputs", v, 10*float64(i)/720, 0.25)
	}
}

func TestLearningStopsWhenAsked(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p, last := noisy(15, 50, 0.1, math.Sin).problem(t), 0.0
	p.Progress = func(_ string, fraction float64) {
		if fraction < last || fraction > 1 {
			t.Errorf("progress went from %g to %g", last, fraction)
		}
		if last = fraction; fraction > 0.2 {
			cancel()
		}
	}
	if _, err := learn.Fit(ctx, p); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
