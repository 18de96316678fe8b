package kernel

import (
	"math"
	"testing"
)

// Of three outputs, the second repeats the first, and the third has a little variance of its own.
func TestThetaWithBRaisesOnlyWhatTheBoundsRequire(t *testing.T) {
	expr, err := Parse("matern52")
	if err != nil {
		t.Fatal(err)
	}
	m, err := Bind(expr, Setting{
		Space: Space{Inputs: []Input{{Name: "x"}}}, Outputs: []string{"a", "b", "c"}, Unit: 1, Variance: []float64{1, 1, 1}, Sites: randomPoints(newRand(), 5, 1),
	})
	if err != nil {
		t.Fatal(err)
	}
	b := []float64{1, 1, -2, 1, 1, -2, -2, -2, 4.001}
	theta := m.ThetaWithB(b)
	for i, p := range m.Params() {
		if !(p.Lower < theta[i] && theta[i] < p.Upper) {
			t.Errorf("%s has the θ %g", p.Name, theta[i])
		}
	}
	for i, got := range m.With(theta).Summands()[0].B {
		tolerance := 1e-12
		if i == 4 {
			tolerance = 5e-7 // about sinh⁻² of the bound
		}
		if !(math.Abs(got-b[i]) < tolerance) {
			t.Errorf("entry %d of B is %v, not %v", i, got, b[i])
		}
	}
}
