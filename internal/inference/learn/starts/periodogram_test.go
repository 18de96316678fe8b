package starts

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestFindsAPeriodOnATrendAtUnevenTimes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	// The second period is shorter than the mean gap of 0.25.
	for _, period := range []float64{7.3, 0.21} {
		times, y := make([]float64, 400), make([]float64, 400)
		for i := range times {
			u := 100 * rng.Float64()
			times[i], y[i] = 1e6+u, 0.02*u*u+2*math.Sin(2*math.Pi*u/period)+rng.NormFloat64()
		}
		best := findPeaks(times, y, 0.1, 50, 3)[0]
		if math.Abs(1/best.Period-1/period) > 0.001 || math.Abs(best.Variance-2) > 0.5 || best.Contrast < 50 {
			t.Errorf("period %g with variance 2 gave %+v", period, best)
		}
	}
}

func TestNoiseHasNoStrikingPeak(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	times, y := make([]float64, 500), make([]float64, 500)
	for i := range times {
		times[i], y[i] = float64(i), rng.NormFloat64()
	}
	if best := findPeaks(times, y, 2, 200, 1)[0]; best.Contrast > 30 {
		t.Errorf("white noise gave %+v", best)
	}
	if peaks := findPeaks(make([]float64, 500), y, 2, 200, 1); peaks != nil {
		t.Errorf("one repeated time gave %+v", peaks)
	}
}
