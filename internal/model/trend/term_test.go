package trend

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/kernel"
)

func expect(t *testing.T, what string, got []float64, want ...float64) {
	t.Helper()
	if len(got) != len(want) || !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestShapesUnderEveryOperator(t *testing.T) {
	const centre, scale, w = 1.0, 4.0, 2 * math.Pi / 4
	type function func(d float64) float64 // of d = x − centre
	for name, c := range map[string]struct {
		shape              Shape
		integral, f, slope function
	}{
		"linear": {Linear, func(d float64) float64 { return d * d / 8 }, func(d float64) float64 { return d / 4 }, func(float64) float64 { return 0.25 }},
		"quadratic": {Quadratic, func(d float64) float64 { return d * d * d / 48 },
			func(d float64) float64 { return d * d / 16 }, func(d float64) float64 { return d / 8 }},
		"step": {Step, func(d float64) float64 { return max(d, 0) },
			func(d float64) float64 { return (1 + math.Copysign(1, d)) / 2 }, func(float64) float64 { return 0 }},
		"cosine": {Cosine, func(d float64) float64 { return math.Sin(w*d) / w },
			func(d float64) float64 { return math.Cos(w * d) }, func(d float64) float64 { return -w * math.Sin(w*d) }},
		"sine": {Sine, func(d float64) float64 { return -math.Cos(w*d) / w },
			func(d float64) float64 { return math.Sin(w * d) }, func(d float64) float64 { return w * math.Cos(w*d) }},
	} {
		term := Term{Factors: []Factor{{c.shape, 0, centre, scale}}}
		// The intervals lie before, across, from and after the centre.
		for _, ends := range [][2]float64{{-7.3, -2}, {-0.4, 1.9}, {0, 0.5}, {2.2, 11}} {
			a, b := ends[0], ends[1]
			from, to := centre+a, centre+b
			sites := &kernel.Sites{X: [][]float64{{from, from, from, from}}, To: [][]float64{{from, from, to, to}}, Along: []int32{-1, 0, -1, 0}}
			expect(t, name+": value, slope, mean and mean slope", term.Values(sites, nil),
				c.f(a), c.slope(a), (c.integral(b)-c.integral(a))/(b-a), (c.f(b)-c.f(a))/(b-a))
		}
	}
}

func TestProductsAndSumsOfAtoms(t *testing.T) {
	// h = (x/2)·(y/3)², at (4, 6, 9), with its slopes along x, y and z.
	term := Term{Factors: []Factor{{Linear, 0, 0, 2}, {Quadratic, 1, 0, 3}}}
	sites := &kernel.Sites{X: [][]float64{{4, 4, 4, 4}, {6, 6, 6, 6}, {9, 9, 9, 9}}, Along: []int32{-1, 0, 1, 2}}
	expect(t, "the product", term.Values(sites, nil), 8, 2, 8.0/3, 0)
	expect(t, "the constant", Term{}.Values(sites, nil), 1, 0, 0, 0)
	expect(t, "the scale", []float64{term.Scale()}, 18)
	sites.First, sites.Weight = []int32{0, 2, 4}, []float64{1, -2, 3, 5}
	expect(t, "weighted sums", term.Values(sites, nil), 4, 8)
}

func TestCovariates(t *testing.T) {
	sites, columns := &kernel.Sites{X: [][]float64{{0, 1, 2}}, Along: []int32{-1, -1, 0}}, [][]float64{nil, {3, 7, 7}}
	number, indicator := Term{Covariate: &Covariate{1, 4, 2}}, Term{Level: &Level{1, 7}}
	expect(t, "a number", number.Values(sites, columns), -0.5, 1.5, 0)
	expect(t, "an indicator", indicator.Values(sites, columns), 0, 1, 0)
	expect(t, "their scales", []float64{number.Scale(), indicator.Scale()}, 2, 1)
}

func TestSineSampledAtItsZerosIsExactlyZero(t *testing.T) {
	values := Term{Factors: []Factor{{Sine, 0, 0, 0.2}}}.Values(&kernel.Sites{X: [][]float64{{0.1, 0.3, 70.7}}}, nil)
	if floats.Norm(values, 1) != 0 {
		t.Errorf("got %v", values)
	}
}
