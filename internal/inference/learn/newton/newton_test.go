package newton

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func rosenbrock(x, grad []float64) (float64, error) {
	clear(grad)
	sum := 0.0
	for i := range len(x) - 1 {
		valley, miss := x[i+1]-x[i]*x[i], 1-x[i]
		sum += 100*valley*valley + miss*miss
		grad[i] -= 400*valley*x[i] + 2*miss
		grad[i+1] += 200 * valley
	}
	return sum, nil
}

func box(n int, lower, upper float64) []Variable {
	return slices.Repeat([]Variable{{Lower: lower, Upper: upper, Step: 1, Plateau: true}}, n)
}

func minimum(t *testing.T, f Func, vars []Variable, start ...float64) (*Point, int) {
	t.Helper()
	calls := 0
	counted := func(x, grad []float64) (float64, error) { calls++; return f(x, grad) }
	p, _ := At(counted, start)
	if status, err := Descend(counted, vars, p, Settings{Tolerance: 1e-14, Evaluations: 500, TryBounds: true}); status != Converged || err != nil {
		t.Fatalf("status %d and error %v at %v", status, err, p.X)
	}
	return p, calls
}

func TestFindsKnownMinima(t *testing.T) {
	p, _ := minimum(t, rosenbrock, box(6, -5, 5), 0, 1, -1.2, 1, -1.2, 1)
	if !floats.EqualApprox(p.X, slices.Repeat([]float64{1}, 6), 1e-6) {
		t.Errorf("free minimum at %v", p.X)
	}
	// With x₀ held at its bound of ½, the valley's floor is x₁ = ¼.
	p, _ = minimum(t, rosenbrock, box(2, -2, 0.5), -1.2, 0.5)
	if !floats.EqualApprox(p.X, []float64{0.5, 0.25}, 1e-7) {
		t.Errorf("bounded minimum at %v", p.X)
	}
}

func TestBacksAwayFromWhereTheFunctionDoesNotExist(t *testing.T) {
	barrier := func(x, grad []float64) (float64, error) {
		if x[0] <= 0 {
			return math.Inf(1), nil
		}
		grad[0] = 100 - 1/x[0]
		return 100*x[0] - math.Log(x[0]), nil
	}
	if p, _ := minimum(t, barrier, box(1, -9, 9), 3); math.Abs(p.X[0]-0.01) > 1e-8 {
		t.Errorf("minimum at %v, want 0.01", p.X)
	}
	// A trial at the very edge gives a huge curvature, which must not pass for convergence.
	p, _ := At(barrier, []float64{3})
	if _, err := Descend(barrier, box(1, -9, 9), p, Settings{Tolerance: 1e-3, Evaluations: 200}); err != nil || math.Abs(p.X[0]-0.01) > 1e-3 {
		t.Errorf("rough minimum at %v, want 0.01", p.X)
	}
}

func TestBoundsAreTriedAcrossPlateausButNotOverMinima(t *testing.T) {
	// The first variable levels off for good; the second has a shallow minimum at −log(1e-3).
	f := func(x, grad []float64) (float64, error) {
		a, b := math.Exp(-x[0]), math.Exp(-x[1])
		grad[0], grad[1] = -a, -2*(b-1e-3)*b
		return a + (b-1e-3)*(b-1e-3), nil
	}
	p, calls := minimum(t, f, box(2, -40, 40), 0, 0)
	if p.X[0] < 30 || math.Abs(p.X[1]+math.Log(1e-3)) > 1e-3 || calls > 60 {
		t.Errorf("minimum at %v after %d calls", p.X, calls)
	}
}

func TestHessianMatchesTheFormula(t *testing.T) {
	p, _ := At(rosenbrock, []float64{1, 1})
	h, err := Hessian(rosenbrock, box(2, -1, 1), p, [][]int{{0, 1}})
	if err != nil || !floats.EqualApprox(h, []float64{802, -400, -400, 200}, 1e-3) {
		t.Errorf("Hessian %v, error %v", h, err)
	}
	if got := Positive([]float64{0, 2, 2, 0}, box(2, -1, 1), 0.1); !floats.EqualApprox(got, []float64{2, 0, 0, 2}, 1e-12) {
		t.Errorf("a saddle became %v", got)
	}
}

// The first step is all x₀'s gain, and so looks foreseen. It leaves 0.36 in x₁, of which the function's curvature expects a sixth.
func TestOverstatedCurvatureDoesNotEndADescentEarly(t *testing.T) {
	f := func(x, grad []float64) (float64, error) {
		grad[0], grad[1] = 1e4*x[0], x[1]
		return (1e4*x[0]*x[0] + x[1]*x[1]) / 2, nil
	}
	overstated := []float64{1e4, 0, 0, 6}
	p, _ := At(f, []float64{0.03, 1.02})
	p.Expect(slices.Clone(overstated))
	informed := func(x, grad, curvature []float64) (float64, error) {
		copy(curvature, overstated)
		return f(x, grad)
	}
	if _, err := Descend(f, box(2, -5, 5), p, Settings{Tolerance: 0.1, Evaluations: 20, Informed: informed, Wary: true}); err != nil || p.Value > 0.1 {
		t.Errorf("the descent ends %.2f above the minimum (%v)", p.Value, err)
	}
}
