package dense

import (
	"fmt"
	"testing"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

func BenchmarkEvidenceAndGradient(b *testing.B) {
	for _, size := range [][3]int{{10, 1, 1}, {50, 1, 1}, {200, 1, 1}, {500, 8, 1}, {1000, 8, 1}, {4000, 8, 1}, {500, 1, 3}} {
		b.Run(fmt.Sprintf("n=%d,inputs=%d,q=%d", size[0], size[1], size[2]), func(b *testing.B) {
			d, m := problem(b, size[0], size[1], size[2], kernel.Correlated)
			noise := solver.Identity(d.Q, 0.1)
			stage, grad := lastStage(b, Method.New(d, solver.Options{}), m), newGradient(m, noise)
			b.ReportAllocs()
			for b.Loop() {
				_, err := stage.Evidence(b.Context(), m, noise, grad)
				must(b, err)
			}
		})
	}
}

func BenchmarkCondition(b *testing.B) {
	d, m := problem(b, 8000, 8, 1, kernel.Correlated)
	for b.Loop() {
		condition(b, Method.New(d, solver.Options{}), m, solver.Identity(1, 0.1))
	}
}

func BenchmarkPredict(b *testing.B) {
	d, m := problem(b, 4000, 8, 1, kernel.Correlated)
	noise := solver.Identity(1, 0.1)
	c := condition(b, Method.New(d, solver.Options{}), m, noise)
	for _, metrics := range [][]*solver.Noise{nil, {noise}} {
		p, err := c.Predictor(b.Context(), nil, metrics)
		must(b, err)
		for _, sites := range []int{1, 10000} {
			query := solver.Query{Sites: points(sites, 8), Summand: solver.All, Variance: true}
			b.Run(fmt.Sprintf("sites=%d,metrics=%d", sites, len(metrics)), func(b *testing.B) {
				for b.Loop() {
					_, err := p.Predict(b.Context(), query)
					must(b, err)
				}
			})
		}
	}
}
