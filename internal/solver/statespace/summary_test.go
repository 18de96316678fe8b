package statespace

import (
	"math"
	"testing"

	"github.com/gpfit/gpfit/internal/numeric/simd/simdtest"
	"github.com/gpfit/gpfit/internal/solver"
)

// scalarEvidence is the textbook filter for the kernel variance·exp(−|Δ|/length).
func scalarEvidence(d *solver.Data, noise *solver.Noise, variance, length float64) (evidence float64) {
	times, mean, p := d.Sites.X[0], 0.0, variance
	for i, y := range d.Y {
		a := math.Exp((times[max(i-1, 0)] - times[i]) / length)
		mean, p = a*mean, a*a*p+(1-a*a)*variance
		s, e := p+noise.Row(i)[0], y-mean
		evidence -= (e*e/s + math.Log(2*math.Pi*s)) / 2
		mean, p = mean+p/s*e, p-p*p/s
	}
	return evidence
}

// The sizes give two ways and four, each with a short last block, and with a gradient a last task that is not full.
func TestLongSeriesMatchTheScalarFilter(t *testing.T) {
	if testing.Short() {
		t.Skip("long series")
	}
	for _, n := range []int{140_001, 270_003} {
		f := newFixture(t, "matern12(variance~2, length~30)", n, 1, 0)
		byRow := &solver.Noise{Q: 1, Blocks: make([]float64, n)}
		for i := range byRow.Blocks {
			byRow.Blocks[i] = 0.05 + 0.01*float64(i%7)
		}
		for _, f.noise = range []*solver.Noise{f.noise, byRow, solver.Identity(1, 1e90)} {
			want := scalarEvidence(f.data, f.noise, 2, 30)
			simdtest.EachPath(t, func(t *testing.T) {
				for _, grad := range []*solver.Gradient{nil, f.gradient()} {
					if got := must(f.objective().Evidence(t.Context(), f.model, f.noise, grad))(t); !(math.Abs(got/want-1) < 1e-10) {
						t.Errorf("%d rows, noise %g: got %v, want %v", n, f.noise.Blocks[0], got, want)
					}
				}
			})
		}
	}
}
