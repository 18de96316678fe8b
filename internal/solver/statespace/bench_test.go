package statespace

import (
	"fmt"
	"testing"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

const matern32 = "matern32(length~30)"

func perRow(b *testing.B, n int) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/row")
}

func BenchmarkEvidence(b *testing.B) {
	for _, n := range []int{1e5, 1e6} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			f := newFixture(b, matern32, n, 1, 0)
			o := f.objective()
			for b.Loop() {
				must(o.Evidence(b.Context(), f.model, f.noise, nil))(b)
			}
			perRow(b, n)
		})
	}
}

// BenchmarkGradient also reports the rate at which Cost's operations go by, which should be near 40.
func BenchmarkGradient(b *testing.B) {
	for _, c := range []struct {
		text         string
		n, q, trends int
	}{
		{"matern52(length~30)", 200, 1, 1},
		{matern32, 4096, 1, 1},
		{matern32, 1e6, 1, 1},
		{"matern52(length~30)", 8000, 3, 6},
		{"powerlaw", 3000, 1, 8},
		{"periodic(period~12, length~1)*matern32(length~300)", 600, 1, 1},
		{"periodic(period~12, length~1)*matern32(length~300)", 20000, 1, 1},
	} {
		b.Run(fmt.Sprintf("%.8s/n=%d/q=%d", c.text, c.n, c.q), func(b *testing.B) {
			f := newFixture(b, c.text, c.n, c.q, c.trends)
			o, grad := f.objective(), f.gradient()
			must(o.Evidence(b.Context(), f.model, f.noise, grad))(b)
			for b.Loop() {
				must(o.Evidence(b.Context(), f.model, f.noise, grad))(b)
			}
			perRow(b, c.n)
			_, operations := cost(f.data, f.model, solver.Options{})
			b.ReportMetric(operations*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "operations/ns")
		})
	}
}

func BenchmarkPredict(b *testing.B) {
	f := newFixture(b, matern32, 1e6, 1, 1)
	p := must(f.condition(b).Predictor(b.Context(), nil, nil))(b)
	intervals := f.data.Sites.Slice(0, 1e4)
	intervals.To = [][]float64{f.data.Sites.X[0][10:][:1e4]}
	b.Run("one", func(b *testing.B) {
		rng := seeded()
		for b.Loop() {
			must(p.Predict(b.Context(), whole(points(1e6*rng.Float64()))))(b)
		}
	})
	for name, at := range map[string]*kernel.Sites{"rows": f.data.Sites, "intervals": intervals} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(p.Predict(b.Context(), whole(at)))(b)
			}
			perRow(b, at.Len())
		})
	}
}

func BenchmarkExtendAndForecast(b *testing.B) {
	for _, n := range []int{1e3, 1e6} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			f := newFixture(b, matern32, n, 1, 1)
			c := f.head(n - 1).condition(b).(solver.Extender)
			for b.Loop() {
				next := must(c.Extend(b.Context(), f.data, f.noise))(b)
				must(must(next.Predictor(b.Context(), nil, nil))(b).Predict(b.Context(), whole(points(float64(n+5)))))(b)
			}
		})
	}
}

func BenchmarkSimulate(b *testing.B) {
	f := newFixture(b, "matern52(length~30)", 1e5, 1, 0)
	for b.Loop() {
		must(simulate(b.Context(), f.model, f.data.Sites, 20, seeded()))(b)
	}
}
