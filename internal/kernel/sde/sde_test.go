package sde

import (
	"math"
	"testing"
)

func TestHarmonicsSumToTheirFunction(t *testing.T) {
	for _, z := range []float64{1e-6, 0.04, 1, 11, 280} {
		weights, byZ := Harmonics(z)
		for _, phase := range []float64{0, 0.03, 1, math.Pi} {
			var value, slope float64
			for j, weight := range weights {
				wave := math.Cos(float64(j) * phase)
				value, slope = value+weight*wave, slope+byZ[j]*wave
			}
			want := math.Exp(z * (math.Cos(phase) - 1))
			if math.Abs(value-want) > 2*harmonicTolerance || z*math.Abs(slope-(math.Cos(phase)-1)*want) > 1e-10 {
				t.Errorf("z = %g at %g: got %g with slope %g, want %g", z, phase, value, slope, want)
			}
		}
	}
}

func TestOnlyLearnedQuantitiesHaveGradients(t *testing.T) {
	grad := []float64{1, 1}
	Quantity{Learned: true, Index: 1, Slope: 3}.AddGradient(grad, 2)
	Quantity{Slope: 3}.AddGradient(grad, 2)
	if grad[0] != 1 || grad[1] != 7 {
		t.Errorf("got %v, want [1 7]", grad)
	}
}
