package kernel

import (
	"slices"
	"testing"
)

// A block of several batches mixes values with derivatives along each input, and has runs of each alone.
func TestBlocksOfDerivativesMatchDifferences(t *testing.T) {
	const n, run = 100, 70
	rng := newRand()
	points := randomPoints(rng, n, 2)
	var exact, rough [][]Atom
	for i := range n {
		x, d := []float64{points.X[0][i], points.X[1][i]}, i%3-1
		if i < run {
			d = i/35*2 - 1
		}
		if d < 0 {
			exact, rough = append(exact, value(x...)), append(rough, value(x...))
		} else {
			exact, rough = append(exact, slopeAt(d, x...)), append(rough, stencil(d, 2e-3, x...))
		}
	}
	rows := [][]Atom{slopeAt(0, -1, -1), value(-1, -0.5), slopeAt(1, -0.5, -1), slopeAt(0, -0.3, -0.3), value(-0.2, -1)}
	for _, text := range slices.Concat(smoothKernels, []string{"matern52(varies=[x,y], stretch~0.1)", "rbf(on=x) * rq(on=y)"}) {
		m := jiggled(bindOne(t, text, points), rng)
		a, b := sitesOf(t, rows...), sitesOf(t, exact...)
		expectClose(t, text, covariance(m, a, b), covariance(m, a, sitesOf(t, rough...)), 1e-7)
		checkGradients(t, m, a, b, 1e-6)
	}
}
