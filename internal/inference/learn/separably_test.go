package learn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/notice"
)

// mixtures has nine outputs, each a mix of three curves with a noise of its own, of about this sd.
func mixtures(sd float64) example {
	const n = 20
	rng := rand.New(rand.NewPCG(3, 4))
	e := example{kernel: "matern52", x: [][]float64{generate(n, func(int) float64 { return 10 * rng.Float64() })}}
	for o := range 9 {
		mix := generate(3, func(int) float64 { return rng.NormFloat64() })
		e.y = append(e.y, generate(n, func(i int) float64 {
			x := e.x[0][i]
			return mix[0]*math.Sin(x) + mix[1]*math.Cos(x/2) + mix[2]*x/5 + sd*(1+0.2*float64(o))*rng.NormFloat64()
		}))
	}
	return e
}

// The general optimiser, on the dense solver's evidence, is the judge: from that optimum it can gain next to nothing.
func TestManyOutputsReachTheOptimumInFewEvaluations(t *testing.T) {
	for name, spec := range map[string]noise.Spec{"learned noise": {}, "fixed noise": {Fixed: generate(9, func(int) float64 { return 0.03 })}} {
		e := mixtures(0.1)
		e.spec = spec
		found := e.fit(t)
		if found.Evaluations > 100 {
			t.Errorf("%s: %d evaluations", name, found.Evaluations)
		}
		p := e.problem(t)
		p.Kernel, p.Noise, p.Warm, p.Thrifty = found.Kernel, p.Noise.StartedAt(found.Noise), true, true
		within(t, name+": the evidence after polishing", mustFit(t, p).Evidence, found.Evidence, 0.1)
	}
}

func TestOutputsThatDetermineEachOtherAreWarnedOf(t *testing.T) {
	for sd, want := range map[float64]bool{0.1: false, 1e-5: true} {
		warnings := mixtures(sd).fit(t).Warnings
		if slices.ContainsFunc(warnings, func(w notice.Notice) bool { return w.Code == "at-bound" }) != want {
			t.Errorf("with a noise of %g: %v", sd, warnings)
		}
	}
}
