package vecchia

import (
	"math/rand/v2"
	"testing"

	"github.com/gpfit/gpfit/internal/solver"
)

func eachWorkload(b *testing.B, run func(b *testing.B, p problem)) {
	for _, w := range []struct {
		name, kernel  string
		rows, dims, q int
		noise         float64
	}{
		{"rough", "matern12(length~0.2, rotate=true)", 100000, 2, 1, 0.001},
		{"smooth", "matern52(length~0.5)", 100000, 2, 1, 0.1},
		{"outputs", "matern52(length~0.05)", 20000, 3, 3, 0.01},
		{"inputs", "matern52(length~1)", 20000, 8, 1, 0.01},
	} {
		b.Run(w.name, func(b *testing.B) {
			run(b, newProblem(b, w.kernel, uniformSites(rand.New(rand.NewPCG(1, 1)), w.rows, w.dims), w.q, w.noise))
		})
	}
}

func BenchmarkEvidenceAndGradient(b *testing.B) {
	eachWorkload(b, func(b *testing.B, p problem) {
		stage, grad := p.lastStage(b, Method, solver.Options{}), p.newGradient()
		must(stage.Evidence(b.Context(), p.model, p.noise, nil))
		for b.Loop() {
			must(stage.Evidence(b.Context(), p.model, p.noise, grad))
		}
		b.ReportMetric(stage.Cost*float64(b.N)/b.Elapsed().Seconds()/1e9, "Gop/s")
	})
}

func BenchmarkConditionAndGram(b *testing.B) {
	eachWorkload(b, func(b *testing.B, p problem) {
		for b.Loop() {
			_, _, err := p.condition(b, Method, solver.Options{}).Gram(b.Context())
			must(0, err)
		}
	})
}

func BenchmarkPredict500(b *testing.B) {
	eachWorkload(b, func(b *testing.B, p problem) {
		c, at := p.condition(b, Method, solver.Options{}), p.data.Sites.Slice(0, 500)
		predict(b, c, at.Slice(0, 1))
		for b.Loop() {
			predict(b, c, at)
		}
	})
}

func BenchmarkSimulate20(b *testing.B) {
	eachWorkload(b, func(b *testing.B, p problem) {
		for rng := rand.New(rand.NewPCG(1, 1)); b.Loop(); {
			must(simulate(b.Context(), p.model, p.data.Sites, 20, rng))
		}
	})
}
