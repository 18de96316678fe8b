package newton

import "testing"

// Along an endless slope no step reaches the model's minimum, so only patience ends the descent.
func TestPatienceEndsACrawl(t *testing.T) {
	const slope, patience = 1e-3, 10
	for tolerance, want := range map[float64]Status{1: Converged, slope: Exhausted} {
		evaluations := 0
		f := func(x, grad []float64) (float64, error) {
			evaluations, grad[0] = evaluations+1, -slope
			return -slope * x[0], nil
		}
		p, _ := At(f, []float64{0})
		status, err := Descend(f, []Variable{{Upper: 1e9, Step: 1}}, p, Settings{Tolerance: tolerance, Evaluations: 5 * patience, Patience: patience})
		if err != nil || status != want || evaluations <= patience {
			t.Errorf("with a tolerance of %g: status %d after %d evaluations: %v", tolerance, status, evaluations, err)
		}
	}
}
