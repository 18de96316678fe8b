package importance

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// expectation returns the weighted mean of f over the points that stand for a density.
func expectation(t *testing.T, logDensity func(x []float64) float64, modes ...Mode) func(f func(x []float64) float64) float64 {
	t.Helper()
	var asked [][]float64
	points, err := Sample(func(x []float64) (float64, error) {
		asked = append(asked, x)
		return logDensity(x), nil
	}, modes, 144, 24)
	if err != nil || len(points) == 0 || len(points) > 24 {
		t.Fatalf("got %d points, and %v", len(points), err)
	}
	return func(f func([]float64) float64) (sum float64) {
		for _, p := range points {
			sum += p.Weight * f(asked[p.Index])
		}
		return sum
	}
}

func within(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestACorrelatedGaussianIsFoundFromARoughMode(t *testing.T) {
	// x₀ ~ N(1, 4), and x₁ = x₀/2 + N(0, 1).
	mean := expectation(t, func(x []float64) float64 {
		a, b := (x[0]-1)/2, x[1]-x[0]/2
		return -(a*a + b*b) / 2
	}, Mode{[]float64{0, 0}, mat.NewSymDense(2, []float64{2, 0, 0, 2})})
	within(t, "the weight", mean(func([]float64) float64 { return 1 }), 1, 1e-12)
	within(t, "E x₀", mean(func(x []float64) float64 { return x[0] }), 1, 0.15)
	within(t, "Var x₀", mean(func(x []float64) float64 { return (x[0] - 1) * (x[0] - 1) }), 4, 0.5)
	within(t, "Cov", mean(func(x []float64) float64 { return (x[0] - 1) * (x[1] - 0.5) }), 2, 0.3)
}

func TestEachModeGetsItsMass(t *testing.T) {
	unit := mat.NewSymDense(1, []float64{1})
	mean := expectation(t, func(x []float64) float64 {
		return math.Log(0.8*math.Exp(-x[0]*x[0]/2) + 0.2*math.Exp(-(x[0]-20)*(x[0]-20)/2))
	}, Mode{[]float64{0}, unit}, Mode{[]float64{20}, unit})
	within(t, "the far mode's mass", mean(func(x []float64) float64 { return math.Round(x[0] / 20) }), 0.2, 0.03)
}

func TestABoundIsKept(t *testing.T) {
	mean := expectation(t, func(x []float64) float64 {
		if x[0] < 0 {
			return math.Inf(-1)
		}
		return -x[0] * x[0] / 2
	}, Mode{[]float64{0}, mat.NewSymDense(1, []float64{1})})
	within(t, "a half-normal's mean", mean(func(x []float64) float64 { return x[0] }), math.Sqrt(2/math.Pi), 0.05)
}

func TestNoDensityGivesNoPoints(t *testing.T) {
	modes, failure := []Mode{{[]float64{0}, mat.NewSymDense(1, []float64{1})}}, errors.New("stopped")
	for _, want := range []error{nil, failure} {
		if points, err := Sample(func([]float64) (float64, error) { return math.Inf(-1), want }, modes, 12, 4); points != nil || !errors.Is(err, want) {
			t.Errorf("got %v and %v, want none and %v", points, err, want)
		}
	}
}
