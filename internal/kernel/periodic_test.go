package kernel

import (
	"math"
	"testing"
)

func TestHarmonicsSumToPeriodic(t *testing.T) {
	for _, length := range []float64{0.06, 0.3, 1, 5, 1e3} {
		modes := (&periodic{period: []scalar{fixedScalar(2)}, length: []scalar{{value: length}}}).modes()
		for _, delta := range []float64{0, 0.01, 0.3, 1, 7.7} {
			var got float64
			grad := []float64{0}
			for _, m := range modes {
				wave := math.Cos(2 * math.Pi * m.Rate.Value * delta)
				got += m.Weight.Value * wave
				m.Weight.AddGradient(grad, wave)
			}
			exponent := 2 * math.Pow(math.Sin(math.Pi*delta/2)/length, 2)
			want := math.Exp(-exponent)
			if math.Abs(got-want) > 2e-13 || math.Abs(grad[0]-2*exponent*want) > 1e-10 {
				t.Errorf("length %g at %g: %d harmonics give %g with slope %g, want %g and %g",
					length, delta, len(modes), got, grad[0], want, 2*exponent*want)
			}
		}
	}
}
