package modelfile

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/data/format"
)

func TestASavedModelReportsItsStoredAccuracy(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	x, y := make([]float64, 1200), make([]float64, 1200)
	for i := range x {
		x[i], y[i] = float64(i), math.Sin(float64(i)/200)+rng.NormFloat64()
	}
	fresh := must(gp.Fit(t.Context(), gp.Series(x, y), gp.Options{
		Kernel: covariance.MustParse("matern32(variance=1, length=900)"), NoiseVar: []float64{1}, Solver: gp.Vecchia, Neighbors: 3, Inducing: -1,
	}))
	note := func(edit func(*format.Accuracy)) string {
		rows, spec, err := snapshotProcess(fresh)
		if err != nil || spec.Solution.Accuracy.Mean <= 0 {
			t.Fatalf("it stores %+v: %v", spec.Solution.Accuracy, err)
		}
		edit(&spec.Solution.Accuracy)
		loaded := must(opened(t, written(t, must(rebuildProcess(t.Context(), rows, spec, gp.Resources{})))))
		return loaded.(*gp.Posterior).Summary().SolverNote
	}
	want := fresh.Summary().SolverNote
	if kept, measured := note(func(*format.Accuracy) {}), note(func(a *format.Accuracy) { *a = format.Accuracy{} }); kept != want || measured != want {
		t.Errorf("stored: %s\nmeasured: %s\nwant: %s", kept, measured, want)
	}
	if got := note(func(a *format.Accuracy) { a.Mean = 7 }); !strings.Contains(got, "7.000 sd") {
		t.Errorf("the stored accuracy is not used: %s", got)
	}
}
