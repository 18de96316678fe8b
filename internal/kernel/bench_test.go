package kernel

import (
	"fmt"
	"testing"
)

// benchmarkBlocks reports the time per entry of the lower triangle, in blocks as a solver asks,
// at a new θ each time.
func benchmarkBlocks(b *testing.B, m *Model, sites *Sites) {
	const rows, cols = 24, 512
	n, ws := sites.Len(), &Workspace{}
	w, k, grad := uniform(newRand(), rows*cols, -1, 1), make([]float64, rows*cols), m.Theta()
	for name, do := range map[string]func(c Summand, a, b *Sites){
		"block":    func(c Summand, a, b *Sites) { c.Block(k, cols, a, b, ws) },
		"gradient": func(c Summand, a, b *Sites) { c.BlockGradient(grad, w, nil, cols, a, b, ws) },
	} {
		b.Run(name, func(b *testing.B) {
			entries := 0
			for b.Loop() {
				summands := m.With(m.theta).summands
				for i := 0; i < n; i += rows {
					end := min(i+rows, n)
					for j := 0; j < end; j += cols {
						left, right := sites.Slice(i, end), sites.Slice(j, min(j+cols, end))
						for _, c := range summands {
							do(c, left, right)
						}
						entries += left.Len() * right.Len()
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(entries), "ns/entry")
		})
	}
}

func BenchmarkPoints(b *testing.B) {
	for _, c := range []struct {
		text      string
		n, inputs int
	}{
		{"matern52", 2000, 8}, {"matern52", 200, 1}, {"rbf", 1000, 2}, {"matern12(rotate=true)", 1000, 2},
		{"matern", 1000, 2}, {"sho", 1000, 1}, {"rbf + rbf*periodic + rq + rbf", 800, 1},
	} {
		sites := randomPoints(newRand(), c.n, c.inputs)
		s := settingFor(sites, 1, Correlated)
		for d := 3; d < c.inputs; d++ {
			s.Space.Inputs = append(s.Space.Inputs, Input{Name: fmt.Sprint("x", d)})
		}
		b.Run(fmt.Sprint(c.text, "/", c.n, "x", c.inputs), func(b *testing.B) { benchmarkBlocks(b, mustBind(b, c.text, s), sites) })
	}
}

func BenchmarkMonthlyMeans(b *testing.B) {
	sites := months(800)
	const text = "rbf(length~2e4) + rbf(length~3e4)*periodic(period=365.25, length~1.3) + rq(length~400) + rbf(length~50)"
	benchmarkBlocks(b, bindOne(b, text, sites), sites)
}

func BenchmarkDerivatives(b *testing.B) {
	sites := randomPoints(newRand(), 500, 2)
	for i := range 500 {
		sites.Along = append(sites.Along, int32(i%3-1))
	}
	benchmarkBlocks(b, bindOne(b, "matern52", sites), sites)
}

func BenchmarkBind(b *testing.B) {
	sites := randomPoints(newRand(), 1e7, 1)
	for b.Loop() {
		bindOne(b, "matern32", sites)
	}
}
